"""The roots that are being watched, and what each is owed: which files were saved, and whether more happened."""

import os
import stat
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from ragctl.contract.errors import BusyError
from ragctl.ingest.changes import Changes
from ragctl.ingest.prepare import EXTRACTOR_VERSION
from ragctl.ingest.roots import name_of, resolve
from ragctl.ingest.walk import IGNORE_FILES, Walker
from ragctl.store.records import Root, owner, signature_of
from ragctl.store.scope import lies_in
from ragctl.store.sqlite.reader import Index

# Files are removed once none has vanished for this long, so that the guard sees a mass deletion whole.
_SETTLE_SECONDS, _MAX_SETTLE_SECONDS = 1.5, 60
_MAX_SAVED = 64  # for more files than these, a walk is quicker


@dataclass
class Watched:
    root: Root
    identity: list[object] = field(default_factory=list)
    saved: set[str] = field(default_factory=set)
    is_dirty: bool = True  # more has happened than saves
    is_untidy: bool = False  # saves have left vectors to link or reclaim
    rescan_at: float = 0.0
    gone: set[str] = field(default_factory=set)  # the indexed files that are known to have vanished
    vanishing: tuple[float, float] | None = None  # from when, until when
    error: str | None = None  # the code with which its last run failed

    def note_vanishing(self, paths: Iterable[str] = ()) -> None:
        self.gone.update(paths)
        now = time.monotonic()
        self.is_dirty, self.vanishing = True, (self.vanishing[0] if self.vanishing else now, now)

    def is_settled(self) -> bool:
        if self.vanishing is None:
            return True
        first, last = self.vanishing
        return time.monotonic() >= min(first + _MAX_SETTLE_SECONDS, last + _SETTLE_SECONDS)


class WatchedRoots:
    def __init__(self, index: Index, paths: Sequence[str], own_folders: Sequence[str]) -> None:
        """With no `paths`, every root of the index is watched."""
        self.by_path: dict[str, Watched] = {}  # the outermost
        self.changes = Changes(self._matters)
        self.is_deaf = False  # the watches must be set again
        self._index = index
        self._names = [name_of(path) for path in paths]
        self._own_folders = own_folders
        self._roots: list[Root] = []

    def reload(self) -> None:
        """A run may have followed a link, and another process may have added or forgotten a root."""
        with suppress(BusyError), self._index.snapshot() as snapshot:
            self._roots = snapshot.roots()
        places = [resolve(name) for name in self._names]
        chosen = [
            root
            for root in self._roots
            if not places or set(root.names) & set(self._names) or any(lies_in(root.path, p) for p in places)
        ]
        outermost = [r for r in chosen if owner(r.path, (other for other in chosen if other != r)) is None]
        self.is_deaf |= {root.path for root in outermost} != self.by_path.keys()
        self.by_path = {root.path: self.by_path.get(root.path) or Watched(root) for root in outermost}
        for root in outermost:
            self.by_path[root.path].root = root

    def listen(self) -> None:
        """Watches die with a mount, and know nothing of its return or of a link that is turned."""
        for path, watched in self.by_path.items():
            identity = [_identity(name) for name in (path, *watched.root.names)]
            if identity != watched.identity:
                if None in identity:
                    watched.note_vanishing()
                watched.identity, watched.is_dirty = identity, True
                self.is_deaf |= not os.path.isfile(path)
        if self.is_deaf or self.changes.was_cut_off:
            self.is_deaf = False
            self.changes.follow([path for path in self.by_path if os.path.isdir(path)])
            for watched in self.by_path.values():
                watched.is_dirty = True

    def has_news(self, wait: float = 0) -> bool:
        """Take in the changes reported so far, and say whether any root can be served now."""
        self._sort(self.changes.take(wait))
        return any(w.saved or (w.is_dirty and w.is_settled()) for w in self.by_path.values())

    def _sort(self, paths: set[str]) -> None:
        vanished = []
        for path in paths:
            if (watched := self._at(path)) is None:
                continue
            self.is_deaf |= path == watched.root.path  # deleted and made again, perhaps with the same inode
            if os.path.isdir(path) or os.path.basename(path) in IGNORE_FILES:
                watched.is_dirty = True
            elif not os.path.exists(path):
                vanished.append((path, watched))
            elif len(watched.saved) >= _MAX_SAVED:
                watched.is_dirty = True
            else:  # a folder with a link to it is watched once, and may be reported under either name
                watched.saved.update(filter(self._is_walked, {path, resolve(path)}))
        if vanished:
            with suppress(BusyError), self._index.snapshot() as snapshot:
                for path, watched in vanished:
                    # An editor's scratch file was never indexed, and calls for nothing.
                    if indexed := snapshot.signatures(Root(path), None, EXTRACTOR_VERSION):
                        watched.note_vanishing(indexed)

    def _matters(self, path: str) -> bool:
        """A quick test, for the busiest of what is never indexed."""
        if (watched := self._at(path)) is None:
            return False
        root = watched.root.path
        if any(lies_in(path, own) and not lies_in(root, own) for own in self._own_folders):
            return False
        return not any(
            name[:1] == "." and name not in IGNORE_FILES for name in path[len(root) :].split(os.sep)
        )

    def _is_walked(self, path: str) -> bool:
        root = self._at(path) and owner(path, self._roots)
        return bool(root and not Walker(root, [r.path for r in self._roots], self._own_folders).explain(path))

    def _at(self, path: str) -> Watched | None:
        return next((watched for root, watched in self.by_path.items() if lies_in(path, root)), None)


def _identity(path: str) -> object:
    """A single file has no watch, since a save may replace it. Its signature tells instead."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_dev, status.st_ino, stat.S_ISDIR(status.st_mode) or signature_of(status)
