"""A scope as SQL conditions, so that it acts inside each query and before any top-k."""

import json
import os
from collections.abc import Sequence

from sqlite_utils import Database

from ragctl.store.scope import Scope

Condition = tuple[str, tuple[str, ...]]  # SQL, and its parameters

_IN_FILES = "file_id IN (SELECT value FROM json_each(?))"
# `dated` is FileRecord's. A mailbox has its last message's date, so a later file may hold earlier chunks.
_DATED_FILES = """SELECT id, path, dated > :last FROM (
        SELECT *, coalesce(date, date(
            CASE WHEN abs(mtime_ns / 1e18) < 9.2 THEN mtime_ns ELSE ctime_ns END / 1000000000, 'unixepoch'
        )) AS dated FROM files
    ) WHERE dated || '~' >= :first AND (dated <= :last OR date IS NOT NULL)"""


class Selection:
    """Each method puts its condition into `template` at {}, or gives "1" when the scope excludes nothing."""

    def __init__(self, db: Database, scope: Scope, roots: Sequence[str]) -> None:
        self.is_everything = scope == Scope()
        self._scope = scope
        within: list[int] = []
        later: list[int] = []
        if not self.is_everything:
            matches, (first, last) = scope.matcher(roots), scope.period
            for id_, path, is_later in db.execute(_DATED_FILES, {"first": first, "last": last}):
                if not (scope.patterns or scope.within) or matches(os.fsdecode(path)):
                    (later if is_later else within).append(id_)
        self._files, self._candidates = json.dumps(within), json.dumps(within + later)

    def of_files(self, template: str = "{}") -> Condition:
        """For whatever has a `file_id`."""
        return ("1", ()) if self.is_everything else (template.format(_IN_FILES), (self._files,))

    def of_chunks(self, template: str = "{}") -> Condition:
        """For `chunks`. One with a date of its own, such as a message in a mailbox, goes by that."""
        if not self._has_period:
            return self.of_files(template)
        condition = f"{_IN_FILES} AND coalesce(chunks.date BETWEEN ? AND ?, {_IN_FILES})"
        return template.format(condition), (self._candidates, *self._scope.period, self._files)

    @property
    def _has_period(self) -> bool:
        return bool(self._scope.since or self._scope.until)
