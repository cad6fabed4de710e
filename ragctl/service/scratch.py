"""Owns the scratch indexes, which hold paths that were asked about but not indexed: their place, key and end.

They lie outside the collections, so nothing lists, serves, publishes or bundles them. Any may be deleted.
"""

import hashlib
import os
import secrets
import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from ragctl.config import Settings, collection_names
from ragctl.contract.errors import RagctlError
from ragctl.contract.events import drain
from ragctl.host import temporary
from ragctl.store.location import ENCRYPTED_NAME, Location
from ragctl.store.lock import writer_lock
from ragctl.store.sqlite.erasure import erase
from ragctl.store.sqlite.reader import Index
from ragctl.store.sqlite.writer import writing

MOST_KEPT = 32
KEPT_SECONDS = 7 * 24 * 3600  # since its last use
_PASSING_KEY = secrets.token_hex()  # it ends with the process


def must_encrypt(settings: Settings) -> bool:
    """Whether the user encrypts. Any collection counts, since the paths may be those that it holds."""
    folders = [settings.index, *(settings.collections_folder / name for name in collection_names(settings))]
    has_key = bool(settings.key and find_spec("sqlcipher3"))
    return has_key or any(os.path.exists(folder / ENCRYPTED_NAME) for folder in folders)


def settings_for(settings: Settings, paths: Sequence[str]) -> Settings:
    """These settings, turned to the scratch index of `paths`. It has a key if it must be encrypted."""
    shelf, key = _shelf(settings), settings.key
    is_secret = must_encrypt(settings)
    if (is_secret and not key) or not _can_keep(shelf):
        shelf, key = temporary.folder(), _PASSING_KEY
    # Each index has filters and an embedder of its own, which its scratch indexes follow.
    name = f"{digest(str(settings.index), *sorted(paths))}-{digest(*settings.redact)}"
    # As for a piped document, a server keeps nothing of it in memory.
    return replace(settings.at(shelf / name), key=key if is_secret else None, is_piped=True)


def sweep(settings: Settings, *, in_use: Path | None = None) -> None:
    """Erase what may no longer be kept. The index `in_use` is left to its own run, unless it must go whole."""
    is_secret, redacted = must_encrypt(settings), digest(*settings.redact)
    kept = _latest_first(settings)
    latest = [folder for _, folder in kept if folder != in_use][: MOST_KEPT - bool(in_use)]
    for used_at, folder in kept:
        location = Location(folder, settings.key)
        is_exposed = is_secret and not location.is_encrypted
        is_old = folder != in_use and (folder not in latest or time.time() - used_at > KEPT_SECONDS)
        if is_exposed or is_old or not folder.name.endswith(redacted):
            discard(folder)
        # Unlocking is slow by design, so a question leaves the encrypted ones to `index`.
        elif folder != in_use and not (in_use and location.is_encrypted):
            with suppress(RagctlError):  # being written, or under another key
                _erase_stale_files(location, settings.threads)


def note_use(folder: Path) -> None:
    (folder / "used").touch(0o600)


def clear(settings: Settings) -> None:
    for _, folder in _latest_first(settings):
        discard(folder)


def discard(folder: Path) -> None:
    """One that is being written is left for the next sweep."""
    with suppress(RagctlError, OSError):
        with writer_lock(folder, wait=False):
            shutil.rmtree(folder, ignore_errors=True)
        folder.rmdir()  # Windows keeps it while the lock is open


def _erase_stale_files(location: Location, threads: int) -> None:
    with Index(location).snapshot() as snapshot:
        files = [snapshot.file(listed.path) for listed in snapshot.listed_files()]
    stale = [file.path for file in files if file and file.is_stale()]
    if stale and len(stale) == len(files):
        discard(location.folder)
    elif stale:
        with writer_lock(location.folder, wait=False), writing(location) as writer:
            for path in filter(writer.file, stale):
                writer.remove_file(path)
            drain(erase(writer, threads, float("inf"), after_changes=True))


def _latest_first(settings: Settings) -> list[tuple[float, Path]]:
    found = []
    for folder in _shelf(settings).glob("*/"):
        with suppress(OSError):  # just discarded, or another user's
            mark = folder / "used"  # the folder's own time changes whenever a sweep reads it
            found.append(((mark if mark.exists() else folder).stat().st_mtime, folder))
    return sorted(found, reverse=True)


def _shelf(settings: Settings) -> Path:
    return settings.home / "scratch"


def _can_keep(shelf: Path) -> bool:
    with suppress(OSError):
        shelf.mkdir(mode=0o700, parents=True, exist_ok=True)
    return os.path.isdir(shelf) and os.access(shelf, os.W_OK)


def digest(*parts: str) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]
