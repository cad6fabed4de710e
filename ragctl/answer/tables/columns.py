"""What part a column plays in its table, as far as its name and its cells show."""

import calendar
import re
from collections.abc import Iterable, Sequence
from itertools import islice, pairwise

from ragctl.answer.tables.amounts import CURRENCIES
from ragctl.answer.tables.vocabulary import CONCEPTS, lemma, lemmas
from ragctl.contract.tables import NO_YEAR, Column, Holds
from ragctl.text.dates import MONTH_NAMES
from ragctl.text.words import STOP_WORDS

YES = frozenset({"yes", "y", "true", "x", "✓", "✔"})
_NO = frozenset({"no", "n", "false", "✗", "✘", ""})
_SAMPLE = 50
_OF_MONEY = ("spending", "income", "salary")
_OF_PEOPLE = ("person", "owner", "manager", "customer", "supplier")
_PARTS_OF_A_NAME = frozenset(lemmas("first last full given family"))
_PROSE_WORDS = 6
_BRACKETED = re.compile(r"[(\[].*?[)\]]")
_SMALL_WORDS = frozenset(map(lemma, STOP_WORDS))
_NAMES_A_SERIAL = re.compile(
    r"(?i)(?:^|[ _])(?:#|№|no\.?|nr\.?|num|number|id|code|ref|ext|extension|zip|phone|floor|room)$"
)
_NAMES_A_RATE = re.compile(
    r"(?i)price|rate|\bper\b|unit[ _]?cost|each|%|percent|average|avg|salary|\bage\b|max|min\b|level|limit|score|"
    r"speed|height|length|weight|time|mileage|temp|rating|discount"
)
_NAMES_A_PERIOD = re.compile(rf"(?i)(?:{MONTH_NAMES}|q[1-4]|h[12]|(?:fy ?)?(?:19|20)\d\d)\b.{{0,10}}")
_NAMES_A_QUANTITY = re.compile(
    r"(?i)(?:\w+[ _])?(?:qty|quantity|stock|on[ _]hand|units|pcs|pieces|count|headcount)\b\.?(?:[ _].*)?|qty_.*"
)
_NAMES_A_THRESHOLD = re.compile(r"(?i)reorder|min|max|safety|target|pack(?!s)|per\b")
_PER = re.compile(r"(?i)(?:price|cost|rate|fee)(?:[ _]per[ _]|/)(\w+)")
_NAMES_A_RECURRENCE = re.compile(r"(?i)daily|weekly|monthly|yearly|annual|(?:per[ _]|/)(?:day|w|month|y)")
_NAMES_A_PERSON = re.compile(r"(?i)(?:ee|\bby|ed to)$|contact")
_NAMES_A_UNIT = re.compile(
    r"[(\[](?!s\))([^\s\d()]{1,7})[)\]]$| in ([A-Za-z]{1,3})$|[ _]((?i:usd|eur|gbp|chf|cad|aud|kg|km))$"
)
_CODE = re.compile(r"\d|\S*\d\S*$")
_PERSON = re.compile(r"[A-Z][^\W\d]*\.?(?:[ ,'’-]+[^\W\d]+\.?){1,3}(?: \(.*\))?")


def name_lemmas(column: Column) -> list[str]:
    """Less its small words and its unit."""
    bare = _BRACKETED.sub("", column.name).strip() or column.name
    return [word for word in lemmas(bare) if word not in _SMALL_WORDS]


def sample(column: Column) -> list[str]:
    return list(islice(filter(None, column.values), _SAMPLE))


def about(concept: str, columns: Iterable[Column]) -> list[Column]:
    """Those whose names are of this concept, the most typical first."""
    words = CONCEPTS[concept]
    places = {c: [words.index(word) for word in name_lemmas(c) if word in words] for c in columns}
    return sorted((column for column in places if places[column]), key=lambda column: min(places[column]))


def units_of(column: Column) -> set[str]:
    """The words and signs in its name and beside its numbers."""
    written = " ".join([column.name, *sample(column)])
    signs = {name for sign, name in CURRENCIES.items() if sign in written}
    return {word for word in lemmas(written) if not word[0].isdigit()} | set(map(lemma, signs))


def named_unit(column: Column) -> str:
    """That of "Weight (kg)", "Memory in GB" or "Cost EUR"."""
    match = _NAMES_A_UNIT.search(column.name) if column.holds is Holds.NUMBER else None
    return next(filter(None, match.groups())) if match else ""


def is_money(column: Column) -> bool:
    currencies = {lemma(name) for name in CURRENCIES.values() if name != "percent"}
    is_named_so = any(about(concept, [column]) for concept in _OF_MONEY)
    is_of_else = about("stock", [column]) or (about("time", [column]) and not about("price", [column]))
    return bool(currencies & units_of(column)) or (is_named_so and not (is_of_else and is_additive(column)))


def is_prose(column: Column) -> bool:
    texts = sample(column)
    return sum(len(text.split()) for text in texts) > _PROSE_WORDS * len(texts)


def is_flag(column: Column) -> bool:
    return (
        len(column.values) < 7
        and {text.lower() for text in column.values} <= YES | _NO
        and bool(sample(column))
    )


def recurs(column: Column) -> bool:
    """Whether it is so much a week or a year, and so no length of time."""
    return bool(_NAMES_A_RECURRENCE.search(column.name))


def is_rank(column: Column) -> bool:
    return column.holds is Holds.NUMBER and bool(about("rank", [column]))


def is_serial(column: Column) -> bool:
    """Whether its numbers only name or order the rows."""
    numbers = [column.values[text] for text in column.texts[:_SAMPLE]]
    counts_up = len(numbers) > 3 and all(isinstance(a, float) and b == a + 1 for a, b in pairwise(numbers))
    return counts_up or is_rank(column) or bool(_NAMES_A_SERIAL.search(column.name))


def is_additive(column: Column) -> bool:
    """Whether a total of it means something unasked: sales do, and prices do not."""
    return not (_NAMES_A_RATE.search(column.name) or is_serial(column) or "percent" in units_of(column))


def has_years(column: Column) -> bool:
    return not any(value and value.startswith(NO_YEAR) for value in column.values.values())


def looks_ahead(column: Column) -> bool:
    """Whether its dates are of what is to come, and so say nothing of when a thing was bought or done."""
    return bool(about("end", [column]))


def holding(holds: Holds, columns: Iterable[Column]) -> list[Column]:
    return [column for column in columns if column.holds is holds]


def figures(columns: Iterable[Column]) -> list[Column]:
    return [column for column in holding(Holds.NUMBER, columns) if not is_serial(column)]


def periods(columns: Iterable[Column]) -> list[Column]:
    """Those of a table that has a column for each month, quarter or year."""
    return [column for column in holding(Holds.NUMBER, columns) if _NAMES_A_PERIOD.fullmatch(column.name)]


def quantities(columns: Sequence[Column]) -> list[Column]:
    """Those that say how many of a thing a row stands for: a Quantity, or Seats beside a Cost per seat."""
    per = [lemmas(match[1]) for column in columns if (match := _PER.search(column.name))]
    return [
        column
        for column in holding(Holds.NUMBER, columns)
        if (_NAMES_A_QUANTITY.fullmatch(column.name) and not _NAMES_A_THRESHOLD.search(column.name))
        or name_lemmas(column)[:1] in per
    ]


def classes(columns: Iterable[Column]) -> list[Column]:
    """Those that say what sort of thing each row is."""
    texts = [column for column in holding(Holds.TEXT, columns) if column.repeats]
    return [column for concept in ("class", "role", "product") for column in about(concept, texts)]


def people(columns: Sequence[Column]) -> list[Column]:
    """Those that could say who, the likeliest first."""
    texts = [column for column in holding(Holds.TEXT, columns) if not is_prose(column)]
    texts = [column for column in texts if not (about("product", [column]) or _names_a_thing(column))]
    named = [c for c in texts if _NAMES_A_PERSON.search(c.name) or any(about(of, [c]) for of in _OF_PEOPLE)]
    shaped = [c for c in texts if 2 * sum(bool(_PERSON.fullmatch(t)) for t in sample(c)) > len(sample(c))]
    doers = [column for column in shaped if column in named or re.search(r"(?i)(?:er|or|ant)$", column.name)]
    return doers or named or shaped


def _names_a_thing(column: Column) -> bool:
    """As a Boat name does, and a Customer name or a Last name does not."""
    *whose, last = name_lemmas(column) or [""]
    of_people = {word for concept in _OF_PEOPLE for word in CONCEPTS[concept]}
    is_full = 2 * sum(bool(_PERSON.fullmatch(text)) for text in sample(column)) > len(sample(column))
    return last == "name" and bool(whose) and not (is_full or {*whose} & (of_people | _PARTS_OF_A_NAME))


def keys(columns: Sequence[Column]) -> list[Column]:
    """Those that tell the rows apart: a name, a code, or both."""
    filled = [c for c in columns if 2 * c.texts.count("") < len(c.texts) and not is_flag(c)]
    texts = [column for column in holding(Holds.TEXT, filled) if not is_prose(column)] or holding(
        Holds.TEXT, filled
    )
    unique = [column for column in texts if not column.repeats]
    codes = [c for c in filled[:1] if not c.repeats and (c in unique or _NAMES_A_SERIAL.search(c.name))]
    codes = [column for column in codes if all(re.search(r"\d", text) for text in sample(column))]
    names = [column for column in unique if column not in codes and not all(map(_CODE.match, sample(column)))]
    return [*names[:1], *codes] or sorted(texts, key=lambda column: -len(column.values))[:1] or filled[:1]


def in_order(size: int) -> Column:
    """The rows' places, as a column."""
    texts = list(map(str, range(size)))
    return Column("", Holds.NUMBER, texts, dict(zip(texts, range(size), strict=True)))


def spelled_period(iso: str) -> str:
    """2026-03 as March 2026."""
    year, _, month = iso.partition("-")
    return f"{calendar.month_name[int(month or 0)]} {year.removeprefix(NO_YEAR)}".strip()
