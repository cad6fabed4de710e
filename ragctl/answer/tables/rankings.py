"""Plans that put rows or groups in order: the cheapest, the top three, the site with the most, the first."""

from ragctl.answer.tables import columns as roles
from ragctl.answer.tables.figures import AVERAGE, SUM, by_period, is_called, tally
from ragctl.answer.tables.query import Form, Query
from ragctl.answer.tables.reading import Reading
from ragctl.answer.tables.terms import Term, Terms, UnplacedError, use
from ragctl.answer.tables.values import place_flags
from ragctl.answer.tables.vocabulary import (
    COMPARATIVES,
    DEGREES,
    ORDINALS,
    PEOPLE,
    ROW_NOUNS,
    SUPERLATIVES,
    Degree,
)
from ragctl.contract.tables import Column, Holds, Measure, Operation, Plan

_COMMONEST = "common|commonly|frequent|frequently|often|popular|times"
_MOST_OF_AN_ADJECTIVE = (
    f"(?:most|least|more|less) (?:busy|{'|'.join(w for w in DEGREES if DEGREES[w].concepts)})"
)
_OF_AMOUNT = ("most", "least", "fewest", "more", "less", "fewer", "busiest")
_OF_MERIT = ("best", "better", "worst", "worse", "top", "bottom", "highest", "higher", "lowest", "lower")


def places_wanted(terms: Terms) -> range:
    """Those of "the top 3", "the five largest" and "the second cheapest"."""
    if words := terms.take(f"(?:{'|'.join(ORDINALS)})(?= (?:{SUPERLATIVES}|last))"):
        return range(ORDINALS[words[0].mark] - 1, ORDINALS[words[0].mark])
    before = (
        f"(?:(?<=the )|(?<=our )|(?<=which )|^)N(?=(?: [CTV])? (?:are the )?(?:{SUPERLATIVES}|first|last))"
    )
    for *_, term in (*terms.matches(before), *terms.matches("(?:top|bottom|first|last|latest) N")):
        if term.number and term.number > 0 and term.number % 1 == 0 and not term.period:
            use(term)
            return range(int(term.number) - 1 if term.unit == "th" else 0, int(term.number))
    return range(1)


def ranking(reading: Reading, places: range) -> Query | None:
    terms = reading.terms
    patterns = (
        _MOST_OF_AN_ADJECTIVE,
        f"(?!top)(?:{SUPERLATIVES})",
        SUPERLATIVES,
        *[COMPARATIVES] * bool(reading.choice),
    )
    words = use(*next(filter(None, map(terms.find, patterns)), []))
    if words and terms.find("how many"):
        words[0].used = False  # a count among the highest would take two steps
        return None
    plan = _by_degree(reading, words) if words else _by_order(reading)
    return plan and Query(Form.RANKING, plan, places=places)


def _by_degree(reading: Reading, words: list[Term]) -> Plan:
    terms, cue = reading.terms, words[-1]
    degree = DEGREES[cue.mark]
    if words[1:]:
        degree = degree._replace(high=degree.high == DEGREES[words[0].mark].high)
    terms.take("top")
    averaging, adding = terms.take(AVERAGE), terms.take(SUM)
    group = reading.choice if reading.choice and reading.choice.repeats else _group(reading, cue)
    is_of_amount = cue.mark in _OF_AMOUNT or bool(terms.after(cue, "(?:number|amount) of"))
    noun = next(reversed(terms.after(cue, r"(?:(?:number|amount) of |total |average )?\S+")), None)
    is_of_rows = noun is not None and _names_rows(reading, noun)
    if common := terms.take(_COMMONEST):
        group = group or next((t.columns[0] for t in terms.unused("C") if t.columns[0].repeats), None)
    named = reading.named(cue, Holds.NUMBER)
    is_measured = bool(named and not roles.is_serial(named[1]))
    is_of_size = "size" in degree.concepts and not any(map(roles.is_additive, roles.figures(reading.columns)))
    place_flags(reading, counting=False)
    if group and (common or ((is_of_amount or is_of_size) and (is_of_rows or not (is_measured or adding)))):
        return tally(reading, noun if is_of_rows else None)._replace(group=group, descending=degree.high)
    if is_of_amount and noun and not is_measured and reading.column_of(noun, Holds.TEXT):
        raise UnplacedError(cue, noun, why="it does not say what to count them by")
    measure, high = _ranked_measure(reading, cue, degree)
    adds_up = all(column.holds is Holds.NUMBER and roles.is_additive(column) for column in measure.columns)
    is_of_group = adds_up and _is_vague(degree) and (is_of_amount or not is_of_rows)
    if group and (averaging or adding or is_of_group):
        return Plan(Operation.AVERAGE if averaging else Operation.SUM, (), measure, group, high)
    return Plan(Operation.EACH, (), measure, descending=high)


def _names_rows(reading: Reading, term: Term) -> bool:
    column = reading.column_of(term, Holds.NUMBER)
    if (
        column
        and not roles.is_serial(column)
        and (term.exact or not (term.titles and roles.is_money(column)))
    ):
        return False
    if column and not term.is_plural:
        return False
    return term.mark in ("C", "V", "T") or term.is_plural or term.lemma in PEOPLE | ROW_NOUNS


def _is_vague(degree: Degree) -> bool:
    return not degree.concepts or "size" in degree.concepts


def _ranked_measure(reading: Reading, cue: Term, degree: Degree) -> tuple[Measure, bool]:
    """And whether the highest comes first."""
    named = reading.named(cue, Holds.NUMBER, Holds.DATE)
    fitting = reading.ranked_by(degree, [named[1]]) if named else None
    is_next = named and named[0].start == cue.end and named[1].holds is Holds.NUMBER and named[0].exact
    if fitting or (not is_next and (fitting := reading.ranked_by(degree))):
        use(*(term for term in reading.terms.unused("C") if fitting[0] in term.columns))
        return Measure((fitting[0],)), fitting[1]
    is_of_text = any(t.exact and t.columns[0].holds is Holds.TEXT for t in reading.terms.after(cue, "C"))
    may_guess = "size" in degree.concepts or (not is_of_text and cue.mark not in ("best", "worst"))
    is_known = named and named[1].holds is Holds.NUMBER
    measure = reading.measure(cue) if is_next or (_is_vague(degree) and (is_known or may_guess)) else None
    ranks = list(filter(roles.is_rank, reading.columns))
    if measure is None and ranks and cue.mark in _OF_MERIT:
        measure = Measure((ranks[0],))
    measure = reading.require(measure, cue)
    # The best place is the first.
    return measure, degree.high != (roles.is_rank(measure.columns[0]) and cue.mark in _OF_MERIT)


def _by_order(reading: Reading) -> Plan | None:
    """First and last: by date if there is one, or else as the table has them."""
    terms = reading.terms
    words = [] if terms.find("how many") else terms.take("first|last|final")
    if not words:
        return None
    dates = [column for column in roles.holding(Holds.DATE, reading.columns) if roles.has_years(column)]
    named = reading.named(words[0], Holds.DATE)
    past = [column for column in dates if not roles.looks_ahead(column)]
    is_by_place = terms.find("listed|list|table|chart|place|row") or roles.is_rank(reading.columns[0])
    column = (
        named[1] if named and named[1] in dates else past[0] if past and not is_by_place else reading.order
    )
    reading.doubts["guessed"] += column is reading.order and not (is_by_place or reading.is_named)
    known = [value for text in column.texts if (value := column.values[text]) is not None]
    if reading.is_named and known == sorted(known):  # then the order of the rows also settles ties
        column = reading.order
    place_flags(reading, counting=False)
    return Plan(Operation.EACH, (), Measure((column,)), descending=words[0].mark != "first")


def _group(reading: Reading, cue: Term) -> Column | None:
    """What is being ranked, if that is a class of rows: a site, a customer or a month."""
    subject = reading.subject
    if subject and (months := by_period(reading, subject)):
        return months
    column = reading.column_of(subject, Holds.TEXT, Holds.DATE)
    if subject and column and not is_called(column, subject):
        return None
    if column is None and reading.terms.find("who"):
        named = reading.named(cue, Holds.TEXT)
        people = roles.people(reading.columns)
        column = named[1] if named and named[1] in people else next(iter(people), None)
    if column is None and reading.terms.find("^where"):
        column = next(iter(roles.about("place", reading.columns)), None)
    if column is None:
        return None
    has_twins = len(column.values.keys() - {""}) < len(column.texts) - column.texts.count("")
    return column if has_twins else None
