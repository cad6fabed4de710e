"""Decides whether an indexed file may be handed out as it is. In doubt it may not."""

import os

from ragctl.contract.browsing import OriginalResult
from ragctl.contract.errors import RefusedError
from ragctl.contract.handles import require_file_id
from ragctl.extract.kept_out import SECRET, is_private_key, why_kept_out
from ragctl.extract.registry import is_text, read_head
from ragctl.host.charset import open_text
from ragctl.store.records import FileRecord, Root, owner
from ragctl.store.scope import lies_in
from ragctl.store.sqlite.listing import path_of
from ragctl.store.sqlite.reader import Index, Snapshot
from ragctl.text.guard import Guard

_MAX_CHECKED_CHARS = 64 << 20


def original(store: Index, id_: str) -> OriginalResult:
    with store.snapshot() as snapshot:
        file = indexed_file(snapshot, id_)
        if not (os.path.isfile(file.path) and os.access(file.path, os.R_OK)):
            raise RefusedError(
                "file_gone",
                f"{file.path} is gone, or cannot be read.",
                "`ragctl index` drops what has vanished.",
            )
        stale = file.is_stale()
        root = owner(file.path, snapshot.roots()) or Root(file.path)
        if reason := _why_kept_out(file, root, stale=stale):
            raise _withheld(file, reason)
        if store.guard.redacts and (reason := _why_not_unredacted(snapshot, file, store.guard, stale=stale)):
            raise _withheld(file, reason)
    return OriginalResult(file.path, stale)


def indexed_file(snapshot: Snapshot, id_: str) -> FileRecord:
    require_file_id(id_)
    if (path := path_of(snapshot.db, id_)) and (file := snapshot.file(path)):
        return file
    raise RefusedError("not_indexed", "No indexed file has that id.", "List the files again.")


def _why_kept_out(file: FileRecord, root: Root, *, stale: bool) -> str | None:
    """What an index run would keep out, whether or not one has seen the file as it is now."""
    target = os.path.realpath(file.path)
    if stale and target != file.path:
        return "it is a link, and no longer leads to what was indexed"
    if not (root.follow_links or lies_in(target, os.path.realpath(root.path))):
        return "it lies behind a link that leaves its root, which has no --follow-links"
    if root.include_secrets:
        return None
    named_as_secret = why_kept_out(os.path.basename(target), include_secrets=False) == SECRET
    with open(target, "rb") as raw:
        if named_as_secret or SECRET in (file.reason or "") or (stale and is_private_key(raw, "text")):
            return "it holds a key or credentials"
    return None


def _why_not_unredacted(snapshot: Snapshot, file: FileRecord, guard: Guard, *, stale: bool) -> str | None:
    if stale:
        return "it has changed since it was indexed, so `redact` has not been over it"
    if file.reason:
        return "not all of it could be read, so `redact` has not been over all of it"
    if snapshot.is_redacted(file.path):
        return "`redact` hides some of it"
    # A text file holds more than is indexed: comments, front matter, a mail's other headers.
    with open(file.path, "rb") as raw:
        source = open_text(raw, file.encoding).read(_MAX_CHECKED_CHARS) if is_text(read_head(raw)) else ""
    if len(source) == _MAX_CHECKED_CHARS:
        return "it is too long for `redact` to check"
    return "`redact` hides some of it" if guard.secrets(source) else None


def _withheld(file: FileRecord, reason: str) -> RefusedError:
    return RefusedError(
        "file_withheld", f"{file.path} is withheld: {reason}.", "Its passages can still be read."
    )
