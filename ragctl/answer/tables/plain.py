"""The query for a question in which every word is accounted for. Any other is left to the generator."""

import re
from collections.abc import Sequence

from ragctl.answer.tables.mentions import Mention, is_the_same, mentions, title_words
from ragctl.answer.tables.sheet import Column, Sheet, folded, quoted
from ragctl.text.quantities import is_currency
from ragctl.text.words import content_words

_OPERATIONS = {
    "COUNT": "many number count",
    "DISTINCT": "different distinct unique",
    "SUM": "total sum altogether",
    "AVG": "average avg mean",
    "MEDIAN": "median",
    "MAX": "highest maximum",
    "MIN": "lowest minimum",
}
OPERATIONS = {word: operation for operation, words in _OPERATIONS.items() for word in words.split()}
# "to", "from", "and" and "when" are missing on purpose: each can change which rows are meant.
_IDLE = frozenset(
    folded("what who how s is are was were do does the a an of in at for there we our have has all row")
)
_QUANTITIES = re.compile(r"(?i)qty|quantit|stock|hand|units|count|number|total|menge|anzahl")


def plain_query(question: str, sheet: Sheet) -> str | None:
    if re.search(r"[^\w\s?.,:'’()/–-]", question):
        return None
    words: list[str | None] = list(folded(question))
    filters = _filters(words, [mention for mention in mentions(question, sheet) if mention.is_whole], sheet)
    if filters is None:
        return None
    counted = words[words.index("many") + 1] if "many" in words[:-1] else None
    named = [column for column in _columns(words, sheet) if column not in filters]
    for at, word in enumerate(words):
        if word == "number" and at and words[at - 1] is None:  # a phone number is no count
            words[at] = None
        elif word == "number" and words[at + 1 : at + 2] != ["of"]:  # nor is the number that a row goes by
            return None
    asked = [word for word in words if word in OPERATIONS]
    # In "the average total" of a column called Total, that word is the column's. In "the total", it is both.
    beside = [word for word in asked if word == "many" or not any(word in column.words for column in named)]
    operations = {OPERATIONS[word] for word in beside or asked}
    if set(words) - {None} - _IDLE - OPERATIONS.keys() - title_words([sheet]):
        return None
    is_of_rows = filters or named or "row" in words or _is_named_for_its_rows(question, sheet)
    if "COUNT" in operations and not is_of_rows:
        return None
    output = _output(operations, named, counted, sheet) or (not operations and _looked_up(named, filters))
    where = " AND ".join(f"{column.key} = {quoted(text)}" for column, text in filters.items())
    return f"SELECT {output} FROM {sheet.key}" + f" WHERE {where}" * bool(where) if output else None


def _is_named_for_its_rows(question: str, sheet: Sheet) -> bool:
    """The rows of invoices.csv are invoices. Those of invoice-12.pdf are not."""
    return any(
        word.endswith("s") and word in content_words(question)
        for word in content_words(" ".join(sheet.titles))
    )


def _filters(words: list[str | None], named: Sequence[Mention], sheet: Sheet) -> dict[Column, str] | None:
    """Strikes out their words. None where a word has two meanings, or a column two values."""
    filters: dict[Column, str] = {}
    others = title_words([sheet]).union(OPERATIONS, *(column.words for column in sheet.columns))
    for column, text, places, _ in named:
        if column in filters and is_the_same(filters[column], text):
            continue
        own = {words[at] for at in places}
        if column in filters or None in own or own <= others:
            return None
        filters[column] = text
        words[places.start : places.stop] = [None] * len(places)
    return filters


def _columns(words: list[str | None], sheet: Sheet) -> list[Column]:
    """Strikes out their words, the longest names first. A column called Total yields to any other figure."""
    names = {column: _name(column) for column in sheet.columns}
    found: list[Column] = []
    for column, name in sorted(names.items(), key=lambda item: (-len(item[1]), item[1] <= OPERATIONS.keys())):
        is_an_operation = name <= OPERATIONS.keys()
        if name and name <= set(words) and not (is_an_operation and any(each.is_measure for each in found)):
            found += [other for other, same in names.items() if same == name]
            words[:] = [None if word in column.words and not is_an_operation else word for word in words]
    return found


def _name(column: Column) -> set[str]:
    units = " ".join([*re.findall(r"\(.*\)", column.name), *filter(is_currency, column.name.split())])
    return set(column.words) - set(folded(units)) - _IDLE


def _output(operations: set[str], named: Sequence[Column], counted: str | None, sheet: Sheet) -> str | None:
    measures = [column for column in named if column.is_measure]
    if operations == {"COUNT", "DISTINCT"}:
        return f"COUNT(DISTINCT {named[0].key})" if len(named) == 1 else None
    if any(not (column.is_measure or column.is_unique) for column in named) or measures[1:]:
        return None
    if "COUNT" in operations and operations <= {"COUNT", "SUM"}:
        if measures:  # how many seats, of a column that has the seats of each room
            return f"SUM({measures[0].key})" if counted in measures[0].words else None
        # How many laptops may be a number of rows, or the sum of a quantity.
        has_quantities = any(_QUANTITIES.search(column.name) for column in sheet.columns if column.is_measure)
        return "COUNT(*)" if counted == "row" or not has_quantities else None
    if len(operations) == 1 and measures and (operation := min(operations)) != "DISTINCT":
        return f"{operation}({measures[0].key})"
    return None


def _looked_up(named: Sequence[Column], filters: dict[Column, str]) -> str | None:
    is_of_one_row = any(column.counts[text] == 1 for column, text in filters.items())
    return named[0].key if len(named) == 1 and is_of_one_row else None
