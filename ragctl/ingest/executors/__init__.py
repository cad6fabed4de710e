"""Where an index run's pure work is done: reading files into chunks, and embedding them. It commits in order."""

from collections.abc import Callable, Generator, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from ragctl.contract.passages import Chunk
from ragctl.ingest.plan import Visit
from ragctl.ingest.prepare import Facts

# A file's chunks, and what gives its facts once they have all been read.
Reading = tuple[Generator[Chunk, None, None], Callable[[], Facts]]


class Executor(Protocol):
    @property
    def wants_more_files(self) -> bool:
        """Whether to tell it now of one more that will be read."""

    @property
    def batches_in_flight(self) -> int: ...

    def expect(self, visit: Visit) -> None: ...

    def read(self, visit: Visit) -> Reading:
        """`SkippedError`, `FailedError` or `OSError` may come at any point."""

    def forget(self, visit: Visit) -> None:
        """Its turn has passed, whether or not it was read."""

    def next_batch_size(self) -> int: ...

    def embed(self, texts: Sequence[str]) -> Callable[[], NDArray[np.float32]]:
        """Gives what waits for the vectors."""
