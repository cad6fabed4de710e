"""The second pass of an index run: embeds the chunks that have no vector. It can stop anywhere and resume."""

from collections import deque
from collections.abc import Callable, Generator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ragctl.contract.events import Progress
from ragctl.ingest.executors import Executor
from ragctl.store.sqlite.writer import Writer


class _Batch(NamedTuple):
    chunks: int
    input_hashes: list[bytes]
    vectors: Callable[[], NDArray[np.float32]]


def embed_pending(
    writer: Writer, executor: Executor, total: int, is_due: Callable[[], bool]
) -> Generator[Progress, None, None]:
    """Embed at least one batch, and go on until no chunk is pending or time is up."""
    done, after = 0, 0
    in_flight, unanswered = deque[_Batch](), set[bytes]()
    yield Progress("embedding", 0, total, "chunks")
    while True:
        while len(in_flight) < executor.batches_in_flight and (
            pending := writer.pending(after, executor.next_batch_size())
        ):
            after = pending[-1][0]
            if inputs := {key: text for _, key, text in pending if key not in unanswered}:
                in_flight.append(_Batch(len(pending), list(inputs), executor.embed(list(inputs.values()))))
                unanswered.update(inputs)
        if not in_flight:
            break
        batch = in_flight.popleft()
        writer.put_vectors(batch.input_hashes, batch.vectors())
        unanswered.difference_update(batch.input_hashes)
        done += batch.chunks
        yield Progress("embedding", done, total, "chunks")
        if is_due():
            return
    yield Progress("embedding", total, total, "chunks")
