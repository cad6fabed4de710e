"""Remembers what `redact` hides in each file, since finding it takes a pass over the whole file."""

from collections.abc import Callable, Hashable, Mapping

from ragctl.contract.passages import Chunk
from ragctl.contract.tables import StoredRows
from ragctl.text.guard import MARK, Guard
from ragctl.text.redaction import Redaction

_MAX_REMEMBERED_FILES = 4096


class Redactions:
    def __init__(self, guard: Guard) -> None:
        self.guard = guard
        self._known: dict[Hashable, Redaction] = {}

    def of(self, version: Hashable, read: Callable[[], Mapping[int, Chunk]]) -> Redaction:
        """`version` changes whenever the file's chunks do."""
        redaction = self._known.get(version)
        if redaction is None:
            if len(self._known) >= _MAX_REMEMBERED_FILES:
                self._known.clear()
            redaction = self._known[version] = Redaction(self.guard, read())
        return redaction


def without_hidden_cells(rows: StoredRows, redaction: Redaction) -> StoredRows:
    for row, chunk_id in enumerate(rows.chunk_ids):
        for column in redaction.hidden_cells.get(chunk_id, ()):
            rows.texts[column][row], rows.values[column][row] = MARK, None
    return rows
