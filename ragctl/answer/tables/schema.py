"""The tables as the generator is shown them: short, with the values that the question names as the samples."""

from collections.abc import Iterator
from datetime import date
from itertools import groupby, islice

from ragctl.answer.tables.grammar import FEW
from ragctl.answer.tables.mentions import FILLER
from ragctl.answer.tables.sheet import Column, Sheet, folded, quoted
from ragctl.answer.tables.terms import SPEAKS_OF_NOW, Terms
from ragctl.contract.blocks import Holds

_MOST_COLUMNS = 20
_SAMPLE_CHARS, _NAMED_CHARS = 20, 60


def shown_columns(terms: Terms, sheet: Sheet) -> list[Column]:
    """Of a wide table, those that the question touches and then the first."""
    filled = [column for column in sheet.columns if column.counts or column.is_withheld]
    kept = sorted(filled, key=lambda column: not _is_touched(terms, column))[:_MOST_COLUMNS]
    return [column for column in filled if column in kept]


def described(terms: Terms, today: date) -> str:
    lines = [line for sheet in terms.sheets for line in _table(terms, sheet)]
    lines += [f"Today: {today}"] * bool(SPEAKS_OF_NOW.search(terms.question))
    return "\n".join([*lines, f"Question: {_by_its_key(terms)}"])


def _by_its_key(terms: Terms) -> str:
    """The question, with the key in place of the title. Of words that it cannot place, it makes a condition."""
    sheet, words = terms.sheets[0], terms.question.split()
    title = set(folded(" ".join(sheet.titles))) - terms.named_cells
    runs = [list(run) for _, run in groupby(words, lambda word: set(folded(word)) <= title)]
    named = max((run for run in runs if set(folded(" ".join(run))) <= title), key=len, default=[])
    telling = set(folded(" ".join(named))) - FILLER
    if len(telling) < 2 or telling <= set(folded(sheet.key)).union(
        *(column.words for column in sheet.columns)
    ):
        return " ".join(words)
    return " ".join(
        sheet.key + ":" * run[-1].endswith(":") if run is named else " ".join(run) for run in runs
    )


def _table(terms: Terms, sheet: Sheet) -> Iterator[str]:
    yield f"Table {sheet.key}"
    for column in shown_columns(terms, sheet):
        # Each token takes a fiftieth of a second to read, and most columns of four tables are beside the point.
        is_sampled = len(terms.sheets) == 1 or _is_touched(terms, column)
        yield f"{column.key}: {_values(terms, column) if is_sampled and column.holds is Holds.TEXT else _kind(column)}"


def _is_touched(terms: Terms, column: Column) -> bool:
    return bool(terms.cells(column) or set(terms.words) & set(column.words) - terms.titles)


def _kind(column: Column) -> str:
    if column.holds is Holds.DURATION:
        return "hours" if column.type.unit == "h" else "minutes"
    if column.holds is Holds.CODE:
        return column.type.unit or "id"
    if column.holds is Holds.NUMBER and set(islice(column.counts, 3)) == {0, 1}:
        return "0 or 1"
    return column.holds + f" in {column.type.unit}" * bool(column.type.unit and not column.units)


def _values(terms: Terms, column: Column) -> str:
    named = terms.cells(column)[:3]
    count = FEW if len(column.counts) <= FEW and not column.is_unique else 1
    others = [
        str(value)
        for value in islice(column.counts, count)
        if value not in named and (count > 1 or not named)
    ]
    samples = [_literal(text, _NAMED_CHARS) for text in named] + [
        _literal(text, _SAMPLE_CHARS) for text in others
    ]
    return ", ".join(samples) or "text"


def _literal(value: str, most: int) -> str:
    return quoted(" ".join(value[:most].split()) + "…" * (len(value) > most))
