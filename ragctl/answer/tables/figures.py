"""Plans that come to a number: a count, a sum, an average, a share or a difference."""

from ragctl.answer.tables import columns as roles
from ragctl.answer.tables.query import Form, Query
from ragctl.answer.tables.ranges import place_ranges
from ragctl.answer.tables.reading import Reading
from ragctl.answer.tables.terms import Term, UnplacedError, use
from ragctl.answer.tables.values import place_flags
from ragctl.answer.tables.vocabulary import DEGREES, PEOPLE, ROW_NOUNS, SUPERLATIVES, lemmas
from ragctl.contract.tables import Column, Holds, Measure, Operation, Plan

SUM = "total|totals|sum|combined|altogether|overall|in all|add up|cumulative"
AVERAGE = r"average|avg|mean(?= [CT]| of)"
_COUNT = (
    "how many|(?:^|(?<=the )|(?<=total )|(?<=what ))(?:number|no|amount) of|count(?: of)?|headcount|how often"
)
_OF_A_NAME = frozenset(lemmas("name id no number code"))


def figure(reading: Reading) -> Query | None:
    terms = reading.terms
    middle, counting, adding = terms.take(f"{AVERAGE}|median"), terms.take(_COUNT), terms.take(SUM)
    group = _each(reading, middle or counting or adding)
    cue = middle or counting or adding
    if not (cue or group):
        return None
    near, subject = cue[-1] if cue else None, reading.subject
    if middle:
        operation = Operation.MEDIAN if middle[0].mark == "median" else Operation.AVERAGE
        plan = Plan(operation, measure=reading.require(reading.measure(near), *cue))
    elif _is_of_a_measure(reading) or not (counting or _is_of_things(reading)):
        plan = Plan(Operation.SUM, measure=reading.require(reading.measure(near, adding=True), *cue or terms))
        reading.doubts["unasked_sum"] += not adding
    else:
        plan = tally(reading, subject)
    place_flags(reading, counting=plan.operation is Operation.COUNT)
    if plan.operation is Operation.DISTINCT and subject and subject.used:  # it was a column of yes and no
        plan = Plan(Operation.COUNT)
    if plan.operation is Operation.COUNT and not group:
        plan = _of_one_row(reading) or plan
    return Query(Form.BREAKDOWN if group else Form.FIGURE, plan._replace(group=group, descending=True))


def tally(reading: Reading, noun: Term | None) -> Plan:
    """How many there are of `noun`: rows, the different texts of a column, or the sum of a Quantity."""
    is_distinct = bool(reading.terms.take("different|distinct|unique|(?:types|kinds|sorts) of"))
    column = reading.column_of(noun, Holds.TEXT, Holds.DATE, Holds.NUMBER)
    if noun and column and not noun.used:
        is_class = column.repeats and not reading.is_filtered(column) and noun.lemma not in ROW_NOUNS | PEOPLE
        if is_distinct or (is_class and is_called(column, noun)):
            return Plan(Operation.DISTINCT, measure=Measure((column,)))
    people = roles.people(reading.columns)
    if noun and noun.lemma in PEOPLE and not reading.is_named and people and all(c.repeats for c in people):
        return Plan(Operation.DISTINCT, measure=Measure((people[0],)))  # one person may have several rows
    quantities = roles.quantities(reading.columns)
    is_of_pieces = noun is not None and noun.mark == "V" and noun.columns[0] not in people
    if quantities and not is_distinct and (is_of_pieces or reading.terms.find("units|pieces")):
        naming = [term for term in reading.terms.unused("C") if {*term.columns} & {*quantities}]
        column = next((c for term in use(*naming) for c in term.columns if c in quantities), quantities[0])
        return Plan(Operation.SUM, measure=Measure((column,)))
    if noun and noun.mark == "V" and not noun.exact and any(map(roles.is_prose, noun.columns)):
        raise UnplacedError(noun)  # "how many connections" is not how many descriptions mention them
    return Plan(Operation.COUNT)


def is_called(column: Column, noun: Term) -> bool:
    """Whether the noun is what the column holds. "Customers" are in Customer name; "vehicles" not in Vehicle type."""
    name = set(roles.name_lemmas(column))
    is_qualifier = bool(name & {*lemmas(noun.text)}) and roles.name_lemmas(column)[-1] not in lemmas(
        noun.text
    )
    if noun.exact or (name - _OF_A_NAME) == {*lemmas(noun.text)}:
        return True
    return (noun.qualifies or not noun.titles) and (not is_qualifier or bool(name & _OF_A_NAME))


def by_period(reading: Reading, term: Term) -> Column | None:
    """A column of the months or years of a column of dates."""
    length = {"month": len("2026-01"), "year": len("2026")}.get(term.lemma)
    dates = roles.holding(Holds.DATE, reading.columns)
    if not length or not dates or term.exact:
        return None
    named = reading.named(term, Holds.DATE)
    column = named[1] if named else min(dates, key=roles.looks_ahead)
    if roles.looks_ahead(column) and not named:  # fees are not earned in the year that their contract ends
        return None
    labels = {text: roles.spelled_period((value or "")[:length]) for text, value in column.values.items()}
    use(term)
    return Column(
        term.text, Holds.TEXT, [labels[text] for text in column.texts], dict.fromkeys(labels.values())
    )


def share(reading: Reading) -> Query | None:
    words = reading.terms.find(
        "(?:(?<=what )|(?<=the )|^)(?:percentage|percent|share|proportion|fraction)(?= of)"
    )
    if not words:
        return None
    place_flags(reading, counting=True)
    if not reading.conditions:
        raise UnplacedError(*words)
    use(*words)
    measure = reading.measure(words[0]) if _is_of_a_measure(reading) else None
    return Query(Form.SHARE, Plan(Operation.SUM if measure else Operation.COUNT, measure=measure))


def difference(reading: Reading, cue: Term) -> Query:
    """Between the highest and the lowest, two columns, or two values of one column."""
    terms, sides = reading.terms, reading.choice
    if sides is None and len(years := terms.unused("N D")) == 2:
        raise UnplacedError(*years)
    place_ranges(reading)
    highest, lowest = terms.take(SUPERLATIVES), terms.take(SUPERLATIVES)
    adjective = (highest or [cue])[0].mark
    ranked = reading.ranked_by(DEGREES[adjective]) if adjective in DEGREES else None
    if sides is None and not lowest:
        named = {
            column: term for term in terms.unused("C") if (column := reading.column_of(term, Holds.NUMBER))
        }
        if len(named) != 2:
            raise UnplacedError(cue, why="it does not name two things to compare")
        use(*named.values())
        return Query(Form.FIGURE, Plan(Operation.SUM, measure=Measure(tuple(named), "-")))
    if sides and not (ranked or reading.named(cue, Holds.NUMBER) or not sides.repeats):
        return Query(Form.DIFFERENCE, tally(reading, reading.subject)._replace(group=sides, descending=True))
    measure = reading.require(Measure((ranked[0],)) if ranked else reading.measure(cue), cue)
    if lowest:
        return Query(Form.FIGURE, Plan(Operation.SPREAD, measure=measure))
    return Query(Form.DIFFERENCE, Plan(Operation.SUM, (), measure, sides, descending=True))


def _each(reading: Reading, cue: list[Term]) -> Column | None:
    """The column of "per site" or "for each month". With no cue, "by" may be anything."""
    for words in reading.terms.matches(
        f"(?:per|each|every{'|by' * bool(cue or not reading.conditions)}) (?:C|month|year)"
    ):
        group = not words[1].used and (
            by_period(reading, words[1]) or reading.column_of(words[1], Holds.TEXT, Holds.DATE)
        )
        if group and group.repeats and (cue or words[0].mark in ("per", "by")):
            use(*words)
            return group
    return None


def _is_of_a_measure(reading: Reading) -> bool:
    """Whether what is counted is a column of figures, as hours are."""
    subject = reading.subject
    column = reading.column_of(subject, Holds.NUMBER)
    if not subject or not column or subject.used or roles.is_serial(column):
        return False
    counts = any(term.used and term.mark in ("many", "number", "count") for term in reading.terms)
    return subject.exact or not (subject.titles or (counts and roles.is_money(column)))


def _is_of_things(reading: Reading) -> bool:
    """ "Total tickets" is a count, where there is nothing else to add."""
    subject, figures = reading.subject, roles.figures(reading.columns)
    is_plural = subject is not None and subject.is_plural
    return is_plural and not reading.named(None, Holds.NUMBER) and not any(map(roles.is_money, figures))


def _of_one_row(reading: Reading) -> Plan | None:
    """ "How many people fit in Cedar?" wants a cell of Cedar's row. To count the row would say 1."""
    subject = reading.subject
    named = [c for c in reading.conditions if c.is_band or (c.is_exact and not c.column.repeats)]
    if (
        not named
        or not subject
        or (subject.used and subject.exact)
        or subject.lemma in ROW_NOUNS
        or len(reading.matching()) != 1
    ):
        return None
    if subject.mark == "C" and not (subject.titles or reading.named(subject, Holds.NUMBER)):
        return None
    figures = roles.figures(reading.columns)
    counts = roles.quantities(figures) or [c for c in figures if lemmas(c.name) == ["total"]]
    if not (found := reading.named(subject, Holds.NUMBER)) and len(counts) != 1:
        raise UnplacedError(subject)
    reading.doubts["guessed"] += not found
    measure = reading.measure(subject) if found else Measure((counts[0],))
    return Plan(Operation.SUM, measure=measure)
