"""Finds what `redact` hides in a whole document, where a match may cross chunks, and hides it in each chunk."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, groupby, pairwise

from ragctl.contract.blocks import Cell, ColumnType, Holds, Kind, Record
from ragctl.contract.passages import Chunk
from ragctl.text.guard import MARK, Guard, mark_for, masked, merged
from ragctl.text.spans import Span

_WORD = re.compile(r"[^\W_]+")
_LEVELS = " > "  # between the titles of a context
# Only a word too long for one chunk is ever cut, and each half is longer than this.
_HALF_WORD = 16


class Redaction:
    """It keeps none of the document's text but the words of its hidden titles."""

    def __init__(self, guard: Guard, chunks: Mapping[int, Chunk]) -> None:
        """`chunks` is the whole document in order, by id."""
        self._guard = guard
        ids, ordered = list(chunks), list(chunks.values())
        self._secrets = {ids[at]: spans for at, spans in _secrets_by_chunk(guard, ordered).items()}
        self.hidden_cells: dict[int, frozenset[int]] = {}  # chunk id -> columns
        self._hidden_units: set[str] = set()
        # Later chunks repeat a title in their context, out of reach of the pattern that matched around it.
        self._titles: dict[frozenset[str], set[str]] = defaultdict(set)  # all its words -> the hidden ones
        for record, group in groupby(ids, key=lambda id_: chunks[id_].record):
            run = {id_: chunks[id_].text for id_ in group}
            if record and not self._secrets.keys().isdisjoint(run):
                self._note_row(record, run)
        for id_, secrets in self._secrets.items():
            for part in chunks[id_].parts:
                if part.kind in (Kind.HEADING, Kind.TERM):
                    self._note_title(chunks[id_].text, (part.start, part.end), secrets)
        labels = {label for chunk in ordered for label in _labels(chunk)}
        self.hides_anything = bool(self._secrets) or any(map(guard.secrets, labels))

    def apply(self, id_: int, chunk: Chunk) -> Chunk:
        if not self.hides_anything:
            return chunk
        secrets = self._secrets.get(id_, [])
        # Whatever stands over a chunk that is hidden whole may have stood inside the same secret.
        is_gone = secrets == [(0, len(chunk.text))]

        def label(text: str) -> str:
            return MARK if is_gone and text else self._label(text)

        def moved(offset: int) -> int:
            return offset + sum(
                len(mark_for(chunk.text[start:end])) - (min(offset, end) - start)
                for start, end in secrets
                if start < offset
            )

        record = chunk.record
        if record:
            table, hidden = record.table, self.hidden_cells.get(id_, ())
            record = record._replace(
                table=table._replace(
                    columns=tuple(map(label, table.columns)),
                    caption=label(table.caption),
                    sheet=table.sheet and label(table.sheet),
                    # A column's unit may be that of its hidden cells alone.
                    types=tuple(each._replace(unit=self._unit(each)) for each in table.types),
                ),
                cells=tuple(Cell(MARK) if at in hidden else cell for at, cell in enumerate(record.cells)),
            )
        parts = (part._replace(start=moved(part.start), end=moved(part.end)) for part in chunk.parts)
        return chunk._replace(
            text=masked(chunk.text, secrets),
            heading=chunk.heading and label(chunk.heading),
            context=label(chunk.context),
            parts=tuple(part for part in parts if part.start < part.end),
            record=record,
        )

    def _unit(self, column: ColumnType) -> str:
        return "" if column.holds is Holds.NUMBER and column.unit in self._hidden_units else column.unit

    def _label(self, label: str) -> str:
        secrets = self._guard.secrets(label)
        offset = 0
        for title in label.split(_LEVELS):
            words = set(_WORD.findall(title))
            hidden = set().union(*(some for whole, some in self._titles.items() if words <= whole))
            found = [
                word.span()
                for word in _WORD.finditer(label, offset, offset + len(title))
                if word[0] in hidden
            ]
            if found:
                secrets.append((found[0][0], found[-1][1]))
            offset += len(title) + len(_LEVELS)
        return masked(label, merged(secrets))

    def _note_title(self, text: str, title: Span, secrets: Sequence[Span]) -> None:
        words = list(_WORD.finditer(text, *title))
        if hidden := {word[0] for word in words if _overlaps(word.span(), secrets)}:
            self._titles[frozenset(word[0] for word in words)] |= hidden

    def _note_row(self, record: Record, texts: Mapping[int, str]) -> None:
        row = " ".join(texts.values())
        starts = accumulate((len(text) + 1 for text in texts.values()), initial=0)
        secrets = [
            (offset + start, offset + end)
            for id_, offset in zip(texts, starts, strict=False)
            for start, end in self._secrets.get(id_, ())
        ]
        hidden = frozenset(
            at
            for at, (name, cell) in enumerate(zip(record.table.columns, record.cells, strict=False))
            if cell.text and _is_hidden(name, cell.text, row, secrets)
        )
        self._hidden_units |= {each.unit for at, each in enumerate(record.table.types) if at in hidden} - {
            "CR"
        }
        self.hidden_cells |= dict.fromkeys(texts, hidden)
        if len(texts) > 1:  # a long row's first cell is the title of its later chunks
            self._note_title(row, (0, len(row.partition("; ")[0])), secrets)


def redacted_document(guard: Guard, chunks: Sequence[Chunk]) -> list[Chunk]:
    """A whole document, as it is to be stored."""
    redaction = Redaction(guard, dict(enumerate(chunks)))
    redacted: list[Chunk] = []
    for table, group in groupby(enumerate(chunks), key=lambda item: item[1].record and item[1].record.table):
        run = [redaction.apply(*item) for item in group]
        if table:
            # A row that is hidden whole loses its column names. It must stay in its table, or a sum would miss it.
            tables = [chunk.record.table for chunk in run if chunk.record]
            plainest = min(tables, key=lambda shown: shown.columns.count(MARK))
            run = [
                chunk._replace(record=chunk.record and chunk.record._replace(table=plainest)) for chunk in run
            ]
        redacted += run
    return redacted


def _secrets_by_chunk(guard: Guard, chunks: Sequence[Chunk]) -> dict[int, list[Span]]:
    """Each chunk is matched alone, as `^` and `$` expect, and then the document in each way that it may read."""
    found = defaultdict(list, {at: spans for at, c in enumerate(chunks) if (spans := guard.secrets(c.text))})
    seams = [_seams(before, after) for before, after in pairwise(chunks)]
    for reading in set(zip(*seams, strict=True)):
        pieces = [chunk.text + seam for chunk, seam in zip(chunks, (*reading, ""), strict=True)]
        starts = list(accumulate(map(len, pieces), initial=0))
        for start, end in guard.secrets("".join(pieces)):
            for at in range(bisect_right(starts, start) - 1, bisect_right(starts, end - 1)):
                span = max(start - starts[at], 0), min(end - starts[at], len(chunks[at].text))
                if span[0] < span[1]:
                    found[at].append(span)
    return {at: merged(spans) for at, spans in found.items()}


def _seams(before: Chunk, after: Chunk) -> tuple[str, str, str]:
    """The whitespace between two chunks is not stored. It is one of these, from the widest to the narrowest."""
    last, first = before.parts[-1], after.parts[0]
    if before.record and before.record == after.record:
        wide = narrow = " "
    elif last.lines and first.lines and first.lines[0] > last.lines[1]:
        return ("\n" * min(first.lines[0] - last.lines[1], 3),) * 3
    elif last.kind is first.kind is Kind.ROW and (before.record or after.record):
        return "\n", "\n", "\n"
    elif last.kind is first.kind:
        wide, narrow = "\n", " "
    else:
        return "\n\n", "\n\n", "\n\n"
    around = before.text[-_HALF_WORD:] + after.text[:_HALF_WORD]
    return wide, narrow, "" if around.split() == [around] else narrow


def _is_hidden(name: str, value: str, row: str, secrets: Sequence[Span]) -> bool:
    """A value that cannot be found in its row counts as hidden."""
    field = f"{name}: {value}"
    ends = list(_ends_of(field, row)) or list(_ends_of(value, row))
    return not ends or any(_overlaps((end - len(value), end), secrets) for end in ends)


def _ends_of(piece: str, text: str) -> Iterator[int]:
    at = -1
    while (at := text.find(piece, at + 1)) >= 0:
        yield at + len(piece)


def _overlaps(span: Span, secrets: Sequence[Span]) -> bool:
    return any(start < span[1] and span[0] < end for start, end in secrets)


def _labels(chunk: Chunk) -> tuple[str, ...]:
    labels = chunk.context, chunk.heading or ""
    if chunk.record is None:
        return labels
    table = chunk.record.table
    return *labels, table.caption, table.sheet or "", *table.columns
