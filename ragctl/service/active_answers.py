"""The answers in progress on one generator. Each beyond the first runs on a core that the generator gives up."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from threading import Lock


class ActiveAnswers:
    def __init__(self) -> None:
        self._lock = Lock()
        self._answers = self._ever_joined = 0
        self._loans: list[ExitStack] = []

    @contextmanager
    def joined(self, lend_core: Callable[[], AbstractContextManager[object]]) -> Iterator[Callable[[], bool]]:
        """Gives what tells whether this answer has been alone so far.

        Whichever answer ends gives a core back, so the last one left has them all.
        """
        with self._lock:
            if self._answers:
                loan = ExitStack()
                loan.enter_context(lend_core())
                self._loans.append(loan)
            self._answers += 1
            self._ever_joined += 1
            began_alone, turn = self._answers == 1, self._ever_joined
        try:
            yield lambda: began_alone and self._ever_joined == turn
        finally:
            with self._lock:
                self._answers -= 1
                if self._answers:
                    self._loans.pop().close()
