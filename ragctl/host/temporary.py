"""A private folder that lasts as long as the process."""

import atexit
import shutil
import tempfile
from functools import cache
from pathlib import Path


@cache
def folder() -> Path:
    atexit.register(remove)
    return Path(tempfile.mkdtemp(prefix="ragctl-")).resolve()


def remove() -> None:
    """For a process that will end without its exit handlers."""
    if folder.cache_info().currsize:
        shutil.rmtree(folder(), ignore_errors=True)
