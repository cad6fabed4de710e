"""A scope as SQL conditions, so that it acts inside each query and before any top-k."""

import json
import os
from collections.abc import Sequence

from sqlite_utils import Database

from ragctl.store.records import FileRecord
from ragctl.store.scope import Scope

Condition = tuple[str, tuple[str, ...]]  # SQL, and its parameters

_IN_FILES = "file_id IN (SELECT value FROM json_each(?))"


class Selection:
    """Each method puts its condition into `template` at {}, or gives "1" when the scope excludes nothing."""

    def __init__(self, db: Database, scope: Scope, roots: Sequence[str]) -> None:
        self.is_everything = scope == Scope()
        self._scope = scope
        within, later = [], []
        if not self.is_everything:
            matches = scope.matcher(roots)
            for id_, path, modified, own in db.execute("SELECT id, path, mtime_ns, date FROM files"):
                if not matches(os.fsdecode(path)):
                    continue
                if not self._has_period or scope.covers(FileRecord("", (0, modified, 0), date=own).dated):
                    within.append(id_)
                elif own and own > scope.period[1]:
                    later.append(id_)  # a mailbox has its last message's date, and may hold earlier ones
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
