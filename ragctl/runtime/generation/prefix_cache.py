"""The keys and values of fixed prompt prefixes, kept in memory and, if given a folder, between processes.

Files are not encrypted: a prefix holds instructions, never a user's documents or question.
"""

import contextlib
import hashlib
import os
import threading
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ragctl.models import Model
from ragctl.runtime.library import ort

_IN_MEMORY = 8
ON_DISK = 16  # more than ragctl has prompts, for each takes up to half a minute to read again
_CHECKSUM_BYTES = 4


class PrefixCache:
    def __init__(self, model: Model, runs_on: str, folder: Path | None) -> None:
        self._folder = folder
        # Another build, runtime or provider rounds differently, and warm answers must equal cold ones.
        self._identity = (sorted(model.manifest.files.items()), ort.__version__, runs_on)
        self._recent: dict[str, NDArray[np.float32]] = {}
        self._lock = threading.Lock()

    def get(self, prefix: Sequence[int], shape: tuple[int, ...]) -> NDArray[np.float32] | None:
        key = self._key(prefix)
        state = self._recent.get(key)
        if state is None and self._folder:
            with contextlib.suppress(OSError, ValueError):
                self._remember(key, state := _mapped(self._folder / f"{key}.kv", shape))
        return state if state is not None and state.shape == shape else None

    def put(self, prefix: Sequence[int], state: NDArray[np.float32]) -> None:
        key = self._key(prefix)
        self._remember(key, state)
        if self._folder:
            with contextlib.suppress(OSError):  # a full or read-only disk costs only speed
                _save(self._folder / f"{key}.kv", state)

    def _key(self, prefix: Sequence[int]) -> str:
        identity = repr((self._identity, [int(token) for token in prefix]))
        return hashlib.sha256(identity.encode()).hexdigest()[:32]

    def _remember(self, key: str, state: NDArray[np.float32]) -> None:
        with self._lock:
            self._recent[key] = state
            if len(self._recent) > _IN_MEMORY:
                del self._recent[next(iter(self._recent))]


def _mapped(path: Path, shape: tuple[int, ...]) -> NDArray[np.float32]:
    """Mapped, since it may be a tenth of a gigabyte. It ends in a checksum, so a torn or damaged file is a miss."""
    stored = np.memmap(path, np.uint8, "r")
    if zlib.crc32(stored[:-_CHECKSUM_BYTES].data) != int.from_bytes(stored[-_CHECKSUM_BYTES:].tobytes()):
        raise ValueError("damaged")
    return stored[:-_CHECKSUM_BYTES].view(np.float32).reshape(shape)


def _save(path: Path, state: NDArray[np.float32]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(f".{os.getpid()}-{threading.get_ident()}.kv")
    with draft.open("wb") as file:
        file.write(state.data)
        file.write(zlib.crc32(state.data).to_bytes(_CHECKSUM_BYTES))
    draft.replace(path)
    for stale in sorted(path.parent.glob("*.kv"), key=lambda other: other.stat().st_mtime)[:-ON_DISK]:
        stale.unlink()
