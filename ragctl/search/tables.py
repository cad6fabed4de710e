"""Reads a table whole, given a row that a search found, so that plans can be run over it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from ragctl.contract.passages import Passage
from ragctl.contract.paths import pure_path
from ragctl.contract.tables import Column, Holds, Plan, Result, StoredRow, TooLongError
from ragctl.search.table_columns import typed_column
from ragctl.search.table_periods import repeated, unpivoted
from ragctl.search.table_totals import total_rows
from ragctl.store.interface import Readable, Store
from ragctl.store.sqlite.plans import run_plan
from ragctl.text.guard import MARK

_MOST_CITED = 12


@dataclass(frozen=True)
class IndexedSheet:
    index: Store[Readable]
    columns: list[Column]
    titles: list[str]
    folders: list[str]
    chunk_ids: list[int]  # of each row
    parts: list[int]

    def by_period(self) -> "IndexedSheet | None":
        columns = unpivoted(self.columns)
        if not columns:
            return None
        times = len(columns[0].texts) // len(self.chunk_ids)
        ids, parts = repeated(self.chunk_ids, times), repeated(self.parts, times)
        return replace(self, columns=columns, chunk_ids=ids, parts=parts)

    def extent(self, rows: Sequence[int]) -> tuple[int, int]:
        return len({self.chunk_ids[row] for row in rows}), len({self.parts[row] for row in rows})

    def run(self, plan: Plan) -> list[Result]:
        return run_plan(plan, len(self.chunk_ids))

    def passages(self, rows: Sequence[int]) -> list[Passage]:
        runs = [[row] for row in {self.chunk_ids[row]: row for row in rows}.values()]
        if len(runs) > _MOST_CITED:
            runs = [list(run) for _, run in groupby(sorted(rows), self.parts.__getitem__)]
        ends = [(self.chunk_ids[run[0]], self.chunk_ids[run[-1]]) for run in runs]
        with self.index.snapshot() as snapshot:
            found = snapshot.fetch({id_ for pair in ends for id_ in pair})
        # If the file has been indexed again meanwhile, none is found.
        return [_through(found[first], found[last]) for first, last in ends if first in found]


@dataclass(frozen=True)
class IndexedTables:
    indexes: Sequence[Store[Readable]]  # one for each collection

    def of(self, row: Passage, most_rows: int) -> IndexedSheet | None:
        record = row.chunk.record
        if record is None:
            return None
        index = next(each for each in self.indexes if each.collection == row.collection)
        with index.snapshot() as snapshot:
            if (size := snapshot.table_size(row.id)) > most_rows:
                raise TooLongError(size)
            stored = list(snapshot.table_rows(row.id))
            first_ids = {each.part: each.chunk_id for each in reversed(stored)}
            firsts = snapshot.fetch(first_ids.values())
        places = {part: _place(firsts[id_]) for part, id_ in first_ids.items()}
        totals = total_rows([each.cells for each in stored], [each.part for each in stored])
        stored = [each for at, each in enumerate(stored) if at not in totals]
        if not stored:
            return None
        columns = [_column(name, at, stored) for at, name in enumerate(record.table.columns)]
        shared = [title for title in places[stored[0].part] if all(title in p for p in places.values())]
        own = {part: " > ".join(t for t in place if t not in shared) for part, place in places.items()}
        parts = [each.part for each in stored]
        if any(own.values()):
            name = "Sheet" if record.table.sheet else "Section"
            columns.append(
                Column(name, Holds.TEXT, [own[part] for part in parts], dict.fromkeys(own.values()))
            )
        path = pure_path(row.path)
        folders = [folder.lower() for folder in path.parent.parts]
        return IndexedSheet(
            index, columns, [path.stem, *shared], folders, [each.chunk_id for each in stored], parts
        )


def _place(first_row: Passage) -> list[str]:
    """The headings, sheet and caption over one part of a table."""
    chunk = first_row.chunk
    assert chunk.record
    table = chunk.record.table
    above = [title for title in chunk.context.split(" > ") if not chunk.text.startswith(f"{title}; ")]
    return list(dict.fromkeys(filter(None, [*above, chunk.heading, table.sheet, table.caption])))


def _column(name: str, at: int, rows: Sequence[StoredRow]) -> Column:
    cells = [row.cells[at] for row in rows]
    values = dict(cells)
    if MARK in values:  # a figure over the rest would be wrong, and a count by value would give it away
        return Column(name, Holds.WITHHELD, [""] * len(rows), {"": None})
    return typed_column(name, [text for text, _ in cells], values)


def _through(first: Passage, last: Passage) -> Passage:
    """The first row, numbered as reaching to the last."""
    start, end = first.chunk.record, last.chunk.record
    assert start
    assert end
    return replace(
        first, chunk=first.chunk._replace(record=start._replace(rows=(start.rows[0], end.rows[1])))
    )
