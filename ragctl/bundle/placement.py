"""Moves unpacked models and an unpacked index into place, so that a kill leaves nothing half-written in use."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from ragctl.bundle.layout import DATABASES
from ragctl.contract.errors import BusyError, RefusedError
from ragctl.store.location import Location
from ragctl.store.sqlite import database
from ragctl.store.sqlite.transfer import remove_plain_files
from ragctl.store.vectors.graph_storage import GraphFiles, sync_folder

WORKSPACE = ".installing"  # dotted, so that it is not taken for a model
_RETIRED = Path(WORKSPACE, "old")


@contextmanager
def staging_models(folder: Path, *, wait: bool) -> Iterator[Path]:
    """Lock the models folder, and give a place to unpack into."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        locked = FileLock(folder / f"{WORKSPACE}.lock", thread_local=False).acquire(blocking=wait)
    except Timeout:
        message = f"Another run is installing models in {folder}."
        raise BusyError("busy", message, "Try again later, or add --wait.") from None
    with locked:
        _recover(folder)
        try:
            yield folder / WORKSPACE / "new"
        finally:
            _recover(folder)


@contextmanager
def committing_models(staging: Path, folder: Path, names: list[str]) -> Iterator[None]:
    """A block that fails puts the old models back. After a kill, the next installation does."""
    (folder / _RETIRED).mkdir(parents=True, exist_ok=True)
    with ExitStack() as undo:
        for name in names:
            if (folder / name).exists():  # no system renames onto a folder that has files
                retired = (folder / name).rename(folder / _RETIRED / name)
                undo.callback(retired.rename, folder / name)
            placed = (staging / name).rename(folder / name)
            undo.callback(placed.rename, staging / name)
        sync_folder(folder)
        yield
        undo.pop_all()


def _recover(folder: Path) -> None:
    for old in (folder / _RETIRED).glob("*"):
        if not (folder / old.name).exists():
            old.rename(folder / old.name)
    shutil.rmtree(folder / WORKSPACE, ignore_errors=True)


@contextmanager
def staging_index(folder: Path) -> Iterator[Path]:
    staging = folder / WORKSPACE
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir(mode=0o700)
    try:
        yield staging
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def commit_index(staging: Path, location: Location) -> None:
    """Readers see the old index or the new one. The caller holds the writer's lock."""
    folder, staged = location.folder, Location(staging)
    is_encrypted, name = staged.is_encrypted, staged.database.name
    _retire_logs(location)
    graph = next(staging.glob("*.usearch"), None)
    if graph:  # nothing reads it until a database names it
        graph.replace(folder / graph.name)
    staged.database.replace(folder / name)
    # An encrypted database hides a plain one beside it, so either way one step makes the switch.
    if is_encrypted:
        remove_plain_files(folder)
    elif location.is_encrypted:
        location.database.unlink()
    sync_folder(folder)
    GraphFiles(folder).remove_all_but(graph.name if graph else None)


def _retire_logs(location: Location) -> None:
    """SQLite would replay the old database's log onto the new one, and so corrupt it."""
    log = Path(f"{location.database}-wal")
    if log.exists() and location.database.exists():
        with suppress(RefusedError), database.explained(location.folder):  # damaged, or no key
            database.open_for_writing(location).close()  # the last to close folds the log in
            if log.exists():
                message = f"Another program is reading the index in {location.folder}."
                raise BusyError("busy", message, "Try again later.")
    for name in DATABASES:
        for suffix in ("-shm", "-wal", "-journal"):
            (location.folder / f"{name}{suffix}").unlink(missing_ok=True)
