"""The second pass of an index run: embeds the chunks that have no vector. It can stop anywhere and resume."""

import time
from collections.abc import Callable, Generator, Sequence

import numpy as np
from numpy.typing import NDArray

from ragctl.contract.events import Progress
from ragctl.store.sqlite.writer import Writer

Embed = Callable[[Sequence[str]], NDArray[np.float32]]

# Batches are sized to take about this long, which bounds both what a kill loses and how late a deadline is met.
_BATCH_SECONDS = 0.75
_FIRST_BATCH = 8


def embed_pending(
    writer: Writer, embed: Embed, total: int, is_due: Callable[[], bool]
) -> Generator[Progress, None, None]:
    """Embed at least one batch, and go on until no chunk is pending or time is up."""
    done, after, size = 0, 0, _FIRST_BATCH
    yield Progress("embedding", 0, total, "chunks")
    while batch := writer.pending(after, size):
        started = time.monotonic()
        inputs = {input_hash: text for _, input_hash, text in batch}
        writer.put_vectors(list(inputs), embed(list(inputs.values())))
        done, after = done + len(batch), batch[-1][0]
        yield Progress("embedding", done, total, "chunks")
        if is_due():
            return
        now = time.monotonic()
        size = max(_FIRST_BATCH, min(2 * size, 256, int(size * _BATCH_SECONDS / (now - started + 1e-6))))
    yield Progress("embedding", total, total, "chunks")
