"""Reports what an index holds, and why one file is or is not in it."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ragctl.contract.results import FileStatus, IndexStatus, RootStatus
from ragctl.ingest.outcomes import list_problem
from ragctl.ingest.roots import resolve
from ragctl.ingest.walk import Walker
from ragctl.store.location import Location
from ragctl.store.records import Root, State, owner
from ragctl.store.sqlite.inventory import Inventory


def index_status(inventory: Inventory, location: Location) -> IndexStatus:
    embedder = inventory.embedder()
    status = IndexStatus(
        index=str(location.folder),
        format=inventory.format(),
        embedder=embedder.name if embedder else None,
        files=inventory.count_files(),
        chunks=inventory.count_chunks(),
        pending=inventory.count_pending(),
        bytes=_size_of(location.folder),
        indexed_at=inventory.indexed_at(),
        roots=list(map(root_status, inventory.roots())),
        failed=[],
        skipped=[],
        encrypted=location.is_encrypted,
    )
    for record in inventory.troubled_files():
        list_problem(record, status)
    return status


def root_status(root: Root) -> RootStatus:
    options = root.ocr, root.encoding, bool(root.follow_links), root.include_secrets
    return RootStatus(root.path, root.include, root.exclude, *options)


def file_status(inventory: Inventory, file: str, own_folders: Sequence[Path]) -> FileStatus:
    roots = inventory.roots()
    # A file reached through a followed symlink is recorded under the link's name.
    path = os.path.abspath(os.path.expanduser(file))
    if not owner(path, roots):
        path = resolve(path)
    if record := inventory.file(path):
        chunks, pending = inventory.count_file_chunks(path)
        indexed = record.state is State.INDEXED or chunks > 0
        reason = record.read_error or record.reason
        return FileStatus(path, indexed, reason, chunks, pending, stale=indexed and record.is_stale())
    root = owner(path, roots)
    if not os.path.lexists(path):
        reason = "it does not exist"
    elif root is None:
        reason = "it is outside every root; add it with `ragctl index PATH`"
    elif os.path.isdir(path):
        reason = "it is a folder; name a file in it"
    else:
        walker = Walker(root, [root.path for root in roots], [resolve(str(folder)) for folder in own_folders])
        reason = walker.explain(path) or "no run has reached it yet; run `ragctl index`"
    return FileStatus(path, indexed=False, reason=reason)


def _size_of(folder: Path) -> int:
    size = 0
    for path in folder.iterdir():
        with suppress(FileNotFoundError):  # a writer may be replacing the graph
            size += path.stat().st_size
    return size
