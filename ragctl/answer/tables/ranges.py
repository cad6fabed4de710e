"""Conditions on numbers and dates: "over €500", "between 10 and 20", "since March", "heavier than the AX-20"."""

import calendar
import operator
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ragctl.answer.tables import columns as roles
from ragctl.answer.tables.bands import bands_around
from ragctl.answer.tables.reading import Condition, Reading
from ragctl.answer.tables.terms import Period, Term, UnplacedError, use
from ragctl.answer.tables.values import is_negated, rows_named
from ragctl.answer.tables.vocabulary import COMPARATIVES, CONCEPTS, DEGREES, Degree, lemma, lemmas
from ragctl.contract.tables import NO_YEAR, Among, Column, Comparison, Holds, Operator

_THAN = rf"(?:{COMPARATIVES})(?: (?!than)\S+){{0,4}} than"
_BEFORE: dict[str, Operator] = {
    "at least|(?:a )?minimum(?: of)?|≥|since|starting(?: in| from)?": ">=",
    "at most|up to|upto|(?:a )?maximum(?: of)?|within|until|till": "<=",
    "over|above|exceed|exceeds|exceeded|exceeding|beyond|in excess of|after": ">",
    "under|below|before|prior to|previous to": "<",
}
_AFTER: dict[str, Operator] = {
    "(?:or|and) (?:more|over|above|higher|greater|up|later|after)|onwards?|plus": ">=",
    "(?:or|and) (?:less|fewer|under|below|lower|earlier|before)": "<=",
}
_BOUND_WORDS = {word for pattern in (*_BEFORE, *_AFTER) for word in re.findall("[a-z]+", pattern)} | {
    "onward",
    "≥",
}
_OF_TIME = {"since", "until", "till", "after", "before", "prior", "previous", "later", "earlier", "starting"}
_OPPOSITE: dict[Operator, Operator] = {"<": ">=", "<=": ">", "=": "!=", "!=": "=", ">=": "<", ">": "<="}
_TESTS: dict[Operator, Callable[[Any, Any], bool]] = {
    "<": operator.lt, "<=": operator.le, "=": operator.eq, "!=": operator.ne, ">=": operator.ge, ">": operator.gt
}  # fmt: skip
_OF_NUMBERS = {"<": "under ", "<=": "at most ", "=": "", "!=": "not ", ">=": "at least ", ">": "over "}
_OF_DATES = {"<": "before ", "<=": "up to ", "=": "in ", "!=": "not in ", ">=": "from ", ">": "after "}


class _Bound(NamedTuple):
    operator: Operator
    operand: Term
    words: Sequence[Term] = ()  # that say the operator
    degree: Degree | None = None  # of the adjective among them

    @property
    def is_of_time(self) -> bool:
        return any(word.mark in _OF_TIME for word in self.words)


def place_ranges(reading: Reading) -> None:
    terms = reading.terms
    for words in terms.matches("C (?:to|through) C|between C and C|(?:since|before|after|until) C"):
        if words[-1].columns[0] in roles.periods(reading.columns):  # `by_period` has a row for each
            raise UnplacedError(*words)
    for term in terms.unused("N D V C"):
        if term.used:
            continue
        bounds = _between(reading, term) or [_bound(reading, term)]
        if term.mark in "VC":
            if bounds[0].words:
                (_against_a_row if term.mark == "V" else _against_a_column)(reading, bounds[0])
        elif _is_a_date(reading, bounds[0]):
            _dates(reading, bounds)
        elif not bounds[0].words:
            _bare_number(reading, bounds[0])
        elif not (bounds[0].words[0].mark == "after" and _band(reading, term)):  # after 4 years of service
            _numbers(reading, bounds)


def _bare_number(reading: Reading, bound: _Bound) -> None:
    term = bound.operand
    says_how_many = reading.terms.before(term, "the|all|our") and not term.period and not term.unit
    if says_how_many and any(noun.is_plural for noun in reading.terms.after(term, "[VCT](?: [VCT])?")):
        return  # "the three pumps" is checked once the rows are known
    if term.titles or (not says_how_many and _band(reading, term)):
        return
    beside = [*reading.terms.before(term, "C"), *reading.terms.after(term, "C")]
    if not any(naming.columns[0] in term.cells for naming in beside):
        try:
            _numbers(reading, [bound])
            return
        except UnplacedError:
            if not term.cells:
                raise
    term.mark, term.columns = "V", list(term.cells)  # "invoice 3120" is INV-3120


def _between(reading: Reading, low: Term) -> list[_Bound]:
    terms = reading.terms
    opens = terms.before(low, "between|from") if low.mark in "ND" else []
    joint = "and |to |" if opens and opens[0].mark == "between" else "to |through |until " + "|" * bool(opens)
    rest = terms.after(low, f"(?:(?!and|to)[a-zC]+ )?(?:{joint})[ND]") if low.mark in "ND" else []
    if not rest:
        return []
    high = use(*opens, *rest)[-1]
    if low.period and high.period and low.period.year is None:  # between March and May 2025
        low.period = low.period._replace(year=high.period.year)
    low.unit = low.unit or high.unit
    return [_Bound(">=", low, rest[:-1] or opens), _Bound("<=", high)]


def _bound(reading: Reading, operand: Term) -> _Bound:
    terms = reading.terms
    small = "(?: (?:the|a|an|their|its|in|on|of|year))*" + "(?: C)?" * (operand.mark != "C")
    if words := terms.before(operand, f"{_THAN}{small}"):
        first, second = DEGREES[words[0].mark], DEGREES.get(words[1].mark)
        degree = second._replace(high=second.high == first.high) if second else first  # less expensive
        return _Bound(">" if degree.high else "<", operand, words, degree)
    for pattern, sign in _BEFORE.items():
        if (words := terms.before(operand, f"(?:{pattern}){small}")) and not words[0].used:
            return _Bound(sign, operand, words)
    for pattern, sign in _AFTER.items():
        if operand.mark in "ND" and (words := terms.after(operand, f"(?:[a-zC]+ )?(?:{pattern})")):
            return _Bound(sign, operand, words[-2:])
    return _Bound(">=", operand, [operand]) if operand.text.endswith("+") else _Bound("=", operand)


def _sign(reading: Reading, bound: _Bound, column: Column) -> Operator:
    """Uses up the bound's words. "Older than" is higher in age, and lower in date."""
    sign = bound.operator
    if bound.degree and (found := reading.ranked_by(bound.degree, [column])):
        sign = ">" if found[1] else "<"
    first = min([*bound.words, bound.operand], key=lambda term: term.start)
    use(bound.operand, *(word for word in bound.words if word.mark.islower() and word.mark in _BOUND_WORDS))
    use(*(word for word in bound.words if column in word.columns or word.mark in DEGREES))
    return _OPPOSITE[sign] if is_negated(reading, first) else sign


def _is_a_date(reading: Reading, bound: _Bound) -> bool:
    term = bound.operand
    if term.period is None or not roles.holding(Holds.DATE, reading.columns):
        return False
    counted = (reading.column_of(next_to, Holds.NUMBER) for next_to in reading.terms.after(term, "C"))
    is_by_size = (
        bound.operator in "<>" and not bound.is_of_time and not (bound.degree and bound.degree.concepts)
    )
    return term.mark == "D" or not (
        is_by_size or (any(counted) and not reading.terms.before(term, "in|the|for"))
    )


def _dates(reading: Reading, bounds: Sequence[_Bound]) -> None:
    term = bounds[0].operand
    assert term.period
    dates = roles.holding(Holds.DATE, reading.columns)
    if term.period.months:
        dates = [c for c in dates if any(len(value or "") > len(NO_YEAR) for value in c.values.values())]
    else:
        dates = list(filter(roles.has_years, dates))
    _read_verb_as_column(reading, bounds[0], dates)
    naming = [t for t in reading.terms.nearest(term, "C") if reading.column_of(t, Holds.DATE) in dates]
    unnamed = min(dates, key=roles.looks_ahead, default=None)
    column = reading.column_of(naming[0], Holds.DATE) if naming else unnamed
    if column is None or not (naming or _is_of_its_event(reading, bounds[0], column)):
        if term.titles:
            return
        raise UnplacedError(term, why="no column has such dates")
    use(*(t for t in naming[:1] if t is not reading.subject))
    reading.doubts["ambiguous"] += len(dates) > 1 and not naming
    either = [term]
    while len(bounds) == 1 and (more := reading.terms.after(either[-1], "(?:or |and )(?:in )?[ND]")):
        if not more[-1].period:
            break
        either.append(use(*more)[-1])
    signs = [_sign(reading, bound, column) for bound in bounds]
    periods = [
        [t.period for t in either if t.period],
        *([b.operand.period] for b in bounds[1:] if b.operand.period),
    ]
    if len(periods) < len(bounds) or (len(bounds) > 1 and signs[0] != ">="):
        raise UnplacedError(*(bound.operand for bound in bounds))
    if term.period.year and not roles.has_years(column):
        _year_apart(reading, term)
    tests = list(zip(signs, periods, strict=True))
    texts = frozenset(
        text
        for text, value in column.values.items()
        if value and all(_holds(value, sign, alternatives) for sign, alternatives in tests)
    )
    if texts or not term.titles:
        said = " ".join(_OF_DATES[sign] + " or ".join(map(_spelled, each)) for sign, each in tests)
        reading.conditions.append(Condition((Among(column, texts),), f"{column.name} is {said}"))


def _is_of_its_event(reading: Reading, bound: _Bound, column: Column) -> bool:
    """Whether a date may be put to a column that is not named. "Closed in May" is not Opened in May."""
    if roles.looks_ahead(column):
        return bool(reading.terms.find("out|up|due"))
    is_plain = set(roles.name_lemmas(column)) <= {*CONCEPTS["date"], *lemmas(" ".join(reading.sheet.titles))}
    return is_plain or not any(verb.text.endswith(("ed", "paid")) for verb in _verbs(reading, bound))


def _read_verb_as_column(reading: Reading, bound: _Bound, dates: Sequence[Column]) -> None:
    """In "closed in May" it is the date Closed, though it is also a State."""
    for verb in _verbs(reading, bound):
        if named := [column for column in dates if verb.lemma in roles.name_lemmas(column)]:
            verb.mark, verb.columns = "C", named


def _verbs(reading: Reading, bound: _Bound) -> list[Term]:
    first = min([*bound.words, bound.operand], key=lambda term: term.start)
    return reading.terms.before(first, "V(?: (?:in|on|during))?")[:1]


def _year_apart(reading: Reading, term: Term) -> None:
    """The months are in one column, so the year must be in another or in the title."""
    assert term.period
    year = str(term.period.year)
    if years := next(filter(roles.has_years, roles.holding(Holds.DATE, reading.columns)), None):
        texts = frozenset(text for text, value in years.values.items() if value and value.startswith(year))
        reading.conditions.append(Condition((Among(years, texts),), f"{years.name} is {year}"))
    elif year not in lemmas(" ".join(reading.sheet.titles)):
        raise UnplacedError(term)


def _holds(value: str, sign: Operator, periods: Sequence[Period]) -> bool:
    tests = (_TESTS[sign](_side(value, period), 0) for period in periods)
    return all(tests) if sign == "!=" else any(tests)


def _side(value: str, period: Period) -> int:
    """-1 if the date is before the period, 0 within it and 1 after, by the parts that both of them have."""
    parts = [int(part) for part in value[:10].split("-")]
    limits = [period.year and (period.year,) * 2, period.months, period.day and (period.day,) * 2]
    for part, limit in zip(parts, limits, strict=False):
        if part and limit and not limit[0] <= part <= limit[1]:
            return -1 if part < limit[0] else 1
    return 0


def _spelled(period: Period) -> str:
    months = "–".join(calendar.month_name[month] for month in dict.fromkeys(period.months or ()))
    return " ".join(str(part) for part in (period.day, months, period.year) if part)


def _band(reading: Reading, term: Term) -> bool:
    assert term.number is not None
    beside = [*reading.terms.after(term, "C"), *reading.terms.before(term, "C(?: of| is)?")[:1]]
    found = list(bands_around(term.number, reading.columns))
    banded = [condition for condition in found if any(condition.column in t.columns for t in beside)]
    if not banded and any(t.exact and t is not reading.subject for t in beside):
        return False
    if not (condition := next(iter(banded or found), None)):
        return False
    _use_unit(reading, term, condition.column)
    use(
        term,
        *(t for t in reading.terms.unused("C") if condition.column in t.columns and t is not reading.subject),
    )
    use(*reading.terms.before(term, "after"), *reading.terms.after(term, "units?|items?|pieces?"))
    reading.conditions.append(condition._replace(is_band=True))
    return True


def _numbers(reading: Reading, bounds: Sequence[_Bound]) -> None:
    first, last = bounds[0], bounds[-1].operand
    column = _column_for(reading, first, last)
    _use_unit(reading, last, column)
    signs = [_sign(reading, bound, column) for bound in bounds]
    if len(bounds) > 1 and signs[0] != ">=":
        raise UnplacedError(first.operand, last)
    tests = [(sign, bound.operand.number or 0.0) for sign, bound in zip(signs, bounds, strict=True)]
    said = " and ".join(f"{_OF_NUMBERS[sign]}{number:,.12g}" for sign, number in tests)
    filters = tuple(Comparison(column, sign, number) for sign, number in tests)
    reading.conditions.append(Condition(filters, f"{column.name} is {said}"))


def _column_for(reading: Reading, bound: _Bound, last: Term) -> Column:
    terms, term = reading.terms, bound.operand
    numeric = roles.holding(Holds.NUMBER, reading.columns)
    following = terms.after(last, "(?:or [a-z]+ )?(?:of |in )?C")[-1:]
    inside = [word for word in bound.words if word.mark == "C"]
    start = min([*bound.words, term], key=lambda word: word.start)
    preceding = terms.before(start, "C(?: (?:of|is|was|were|are|a|an|not|no|number|only|exactly|at))*")[:1]
    for naming in [*inside, *(t for t in following if t.start == last.end), *preceding, *following]:
        if column := reading.column_of(naming, Holds.NUMBER):
            use(*(t for t in (*inside, *following, *preceding) if column in t.columns))
            return column
    unit = lemma(term.unit or next((word.mark for word in terms.after(last, "[a-z]+")), ""))
    if term.unit == "th":
        fitting = list(filter(roles.is_rank, numeric)) or [c for c in numeric if unit in roles.units_of(c)]
    else:
        fitting = [column for column in numeric if unit in roles.units_of(column)]
        fitting = fitting or (list(filter(roles.is_money, numeric)) if term.unit else [])
    if bound.degree and (ranked := reading.ranked_by(bound.degree, fitting)):
        return ranked[0]
    named = reading.named(term, Holds.NUMBER)
    if named and (named[1] in fitting or (bound.words and not fitting)):
        use(named[0])
        return named[1]
    if not bound.words:
        fitting = [column for column in fitting or numeric if term.number in column.values.values()]
    elif not fitting and not (bound.degree and bound.degree.concepts) and not bound.is_of_time:
        fitting = roles.figures(numeric)
    if len(fitting) != 1:
        raise UnplacedError(*sorted({*bound.words, term, last}, key=lambda word: word.start))
    reading.doubts["guessed"] += unit not in roles.units_of(fitting[0])
    return fitting[0]


def _use_unit(reading: Reading, number: Term, column: Column) -> None:
    """Any other unit is left over, since nothing is converted."""
    units = roles.units_of(column)
    currencies = {lemma(name) for name in ("usd", "gbp", "eur", "jpy", "inr")}
    if lemma(number.unit) in currencies and units & currencies and lemma(number.unit) not in units:
        raise UnplacedError(number, why=f"{column.name} is in another currency")
    for term in reading.terms[reading.terms.index(number) + 1 :]:
        if not units.issuperset(lemmas(term.text)) or term.mark in "ND":
            break
        use(term)


def _against_a_column(reading: Reading, bound: _Bound) -> None:
    """As "over budget" and "below their reorder level" are."""
    term = bound.operand
    other = reading.column_of(term, Holds.NUMBER)
    if not other or reading.terms.after(term, "N|of N"):
        return
    rest = [column for column in roles.figures(reading.columns) if column is not other]
    alike = roles.about("spending", rest) if lemma("budget") in roles.name_lemmas(other) else []
    alike = alike or [column for column in rest if roles.is_money(column) == roles.is_money(other)] or rest
    named = reading.named(term, Holds.NUMBER)
    if named and named[1] is not other:
        alike = [named[1]]
        use(named[0])
    alike = alike if len(alike) == 1 else roles.quantities(alike)
    if len(alike) != 1:
        raise UnplacedError(*bound.words, term, why="it does not say which column to compare")
    sign = _sign(reading, bound, alike[0])
    said = f"{alike[0].name} is {_OF_NUMBERS[sign]}{other.name}"
    reading.conditions.append(Condition((Comparison(alike[0], sign, other),), said))


def _against_a_row(reading: Reading, bound: _Bound) -> None:
    """As "heavier than the AX-20" is. "After Dundee" is left, being about the order of the rows."""
    term = bound.operand
    if not bound.degree:
        return
    column = next(filter(None, (reading.column_of(word, Holds.NUMBER) for word in bound.words)), None)
    if not column and (ranked := reading.ranked_by(bound.degree)):
        column = ranked[0]
    if not column and (named := reading.named(term, Holds.NUMBER)):
        use(named[0])
        column = named[1]
    if not column:
        raise UnplacedError(*bound.words, term)
    cell = column.texts[rows_named(reading, term)[0]]
    if column.values[cell] is None:
        raise UnplacedError(term, why=f"it has no {column.name}")
    sign = _sign(reading, bound, column)
    said = f"{column.name} is {(_OF_DATES if column.holds is Holds.DATE else _OF_NUMBERS)[sign]}{cell}"
    reading.conditions.append(Condition((Comparison(column, sign, column.values[cell]),), said))
