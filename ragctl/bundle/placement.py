"""Moves unpacked models and an unpacked index into place, so that a kill leaves nothing half-written in use."""

import shutil
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout

from ragctl.bundle.layout import DATABASES
from ragctl.contract.errors import BusyError, RefusedError
from ragctl.store.location import Location
from ragctl.store.sqlite import database
from ragctl.store.sqlite.transfer import remove_plain_files
from ragctl.store.vectors.graph_storage import GraphFiles, sync_folder

WORKSPACE = ".installing"  # dotted, so that it is not taken for a model


class ModelPlacement:
    """A block that fails puts the old models back. After a kill, the next installation does."""

    def __init__(self, folder: Path, *, wait: bool) -> None:
        self._folder = folder
        self._wait = wait
        self._workspace = folder / WORKSPACE
        self._retired = self._workspace / "old"
        self._lock = FileLock(folder / f"{WORKSPACE}.lock", thread_local=False)
        self._undo = ExitStack()
        self.staging = self._workspace / "new"

    def __enter__(self) -> Self:
        self._folder.mkdir(parents=True, exist_ok=True)
        try:
            self._lock.acquire(blocking=self._wait)
        except Timeout:
            message = f"Another run is installing models in {self._folder}."
            raise BusyError("busy", message, "Try again later, or add --wait.") from None
        self._clear()
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        try:
            if failure:
                self._undo.close()
            self._clear()
        finally:
            self._lock.release()

    def commit(self, names: list[str]) -> None:
        self._retired.mkdir(parents=True, exist_ok=True)
        for name in names:
            if (self._folder / name).exists():  # no system renames onto a folder that has files
                self._move(self._folder / name, self._retired / name)
            self._move(self.staging / name, self._folder / name)
        sync_folder(self._folder)

    def _move(self, source: Path, target: Path) -> None:
        source.rename(target)
        self._undo.callback(target.rename, source)

    def _clear(self) -> None:
        for old in self._retired.glob("*"):
            if not (self._folder / old.name).exists():
                old.rename(self._folder / old.name)
        shutil.rmtree(self._workspace, ignore_errors=True)


class IndexPlacement:
    """Readers see the old index or the new one. The caller holds the writer's lock."""

    def __init__(self, location: Location) -> None:
        self._location = location
        self.staging = location.folder / WORKSPACE

    def __enter__(self) -> Self:
        shutil.rmtree(self.staging, ignore_errors=True)
        self.staging.mkdir(mode=0o700)
        return self

    def __exit__(self, *_: object) -> None:
        shutil.rmtree(self.staging, ignore_errors=True)

    def commit(self) -> None:
        folder, staged = self._location.folder, Location(self.staging)
        is_encrypted, name = staged.is_encrypted, staged.database.name
        self._retire_logs()
        graph = next(self.staging.glob("*.usearch"), None)
        if graph:  # nothing reads it until a database names it
            graph.replace(folder / graph.name)
        staged.database.replace(folder / name)
        # An encrypted database hides a plain one beside it, so either way one step makes the switch.
        if is_encrypted:
            remove_plain_files(folder)
        elif self._location.is_encrypted:
            self._location.database.unlink()
        sync_folder(folder)
        GraphFiles(folder).remove_all_but(graph.name if graph else None)

    def _retire_logs(self) -> None:
        """SQLite would replay the old database's log onto the new one, and so corrupt it."""
        log = Path(f"{self._location.database}-wal")
        if log.exists() and self._location.database.exists():
            with suppress(RefusedError), database.explained(self._location.folder):  # damaged, or no key
                database.open_for_writing(self._location).close()  # the last to close folds the log in
                if log.exists():
                    message = f"Another program is reading the index in {self._location.folder}."
                    raise BusyError("busy", message, "Try again later.")
        for name in DATABASES:
            for suffix in ("-shm", "-wal", "-journal"):
                (self._location.folder / f"{name}{suffix}").unlink(missing_ok=True)
