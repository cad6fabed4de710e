"""The writer's lock. The operating system holds it, so it dies with its process and never goes stale."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from ragctl.contract.errors import BusyError
from ragctl.store.sqlite.database import explained


@contextmanager
def writer_lock(folder: Path, *, wait: bool) -> Iterator[None]:
    """Hold the index for writing, first creating its folder, private to this user, if there is none."""
    with explained(folder):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not any(folder.iterdir()):  # a folder that holds other things is not ours to close
            with suppress(PermissionError):
                folder.chmod(0o700)
        lock = FileLock(folder / "writer.lock", mode=0o600, thread_local=False)
        try:
            lock.acquire(blocking=wait)
        except Timeout:
            raise BusyError(
                "busy", f"Another run is writing the index in {folder}.", "Try again later, or add --wait."
            ) from None
    try:
        yield
    finally:
        lock.release()
