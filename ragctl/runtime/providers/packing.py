"""Has onnxruntime copy a large model's weights into its kernels' layout on every core, at no cost in memory.

That copy is most of a load. Made in parallel, it would keep each original resident until the last is done. So the
file is mapped here, where the pages that have been read can be handed back meanwhile.
"""

import mmap
import sys
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Event, Thread

from ragctl.runtime.library import ort

_LEAST_BYTES = 100_000_000  # a smaller model packs in no time
_RELEASE_SECONDS = 0.05
_SETTINGS = (
    "session.prepack.enable_parallel",
    "session.use_device_allocator_for_initializers",
    "session.use_external_initializer_file_buffers_directly",
)


@contextmanager
def packing_on_every_core(file: Path, options: ort.SessionOptions) -> Iterator[mmap.mmap | None]:
    """Open the session within this, and keep the mapping for as long as it lives."""
    if sys.platform != "linux" or not file.is_file() or file.stat().st_size < _LEAST_BYTES:
        yield None
        return
    with file.open("rb") as opened:
        weights = mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ)
    options.add_external_initializers_from_files_in_memory([file.name], [weights], [len(weights)])
    weakref.finalize(options, id, weights)  # a load that Ctrl-C has abandoned still reads them for a moment
    for setting in _SETTINGS:
        options.add_session_config_entry(setting, "1")
    loaded = Event()

    def release() -> None:
        is_last = False
        while not is_last:
            is_last = loaded.wait(_RELEASE_SECONDS)
            weights.madvise(mmap.MADV_DONTNEED)

    Thread(target=release, name="ragctl-release", daemon=True).start()
    try:
        yield weights
    finally:
        loaded.set()
