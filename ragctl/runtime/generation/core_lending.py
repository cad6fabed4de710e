"""Takes threads away from a running onnxruntime session for a while, so that other work has their cores.

A worker that is left to share a core stalls every operator that it joins. A session's thread count is fixed,
but an asynchronous run calls back on a worker, and the other threads take over the share of one that is busy.
"""

import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Lock

import numpy as np

from ragctl.runtime.library import ort


class CoreLender:
    def __init__(self, session: ort.InferenceSession, threads: int) -> None:
        self._session = session
        self._workers = threads - 1  # the caller of a run is one of its threads
        self._lock = Lock()
        self._borrowers = 0
        self._recalls: list[Event] = []  # one for each parked worker
        self._returns: list[Event] = []
        # A program may end in mid-answer, and a worker that is still in Python then crashes the interpreter.
        weakref.finalize(self, _recall_all, self._recalls, self._returns)

    @contextmanager
    def lend(self) -> Iterator[None]:
        """Each borrower parks a worker, as long as one is left."""
        with self._lock:
            if self._borrowers < self._workers:
                self._park()
            self._borrowers += 1
        try:
            yield
        finally:
            with self._lock:
                self._borrowers -= 1
                if self._borrowers < self._workers:
                    self._recalls.pop().set()
                if not self._borrowers:  # any sooner, a callback might be queued behind a parked worker
                    _recall_all(self._recalls, self._returns)

    def _park(self) -> None:
        recall, is_back = Event(), Event()

        def stay(*_: object) -> None:
            recall.wait()
            is_back.set()

        refused = ort.RunOptions()
        refused.terminate = True  # only the callback matters
        inputs = {node.name: np.zeros(1) for node in self._session.get_inputs()}
        # Older runtimes, such as DirectML's, keep only the callback and its argument alive until the run is over.
        in_use = (inputs, refused)
        self._session.run_async([self._session.get_outputs()[0].name], inputs, stay, in_use, refused)
        self._recalls.append(recall)
        self._returns[:] = [*(event for event in self._returns if not event.is_set()), is_back]


def _recall_all(recalls: list[Event], returns: list[Event]) -> None:
    for recall in recalls:
        recall.set()
    for is_back in returns:
        is_back.wait()
