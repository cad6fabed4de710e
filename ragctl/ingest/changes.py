"""Collects, on a thread of its own, the paths at which the operating system reports a change."""

import threading
from collections.abc import Callable, Sequence

# A burst is handed over once it pauses for a step, or has lasted as long as the debounce.
_STEP_MS, _DEBOUNCE_MS = 50, 300


class Changes:
    def __init__(self, matters: Callable[[str], bool]) -> None:
        self.failure: Exception | None = None  # why it cannot follow the folders at all
        self.was_cut_off = False  # it did follow them, but has stopped and may have missed something
        self._matters = matters
        self._paths: set[str] = set()
        self._arrived = threading.Condition()
        self._stop = threading.Event()
        self._thread: threading.Thread | None = None

    def follow(self, folders: Sequence[str]) -> None:
        """Start over with these. No change after it returns is missed."""
        self.close()
        self.failure, self.was_cut_off = None, False
        if folders:
            ready = threading.Event()
            self._stop.clear()
            self._thread = threading.Thread(target=self._collect, args=(folders, ready), daemon=True)
            self._thread.start()
            ready.wait()

    def take(self, timeout: float) -> set[str]:
        with self._arrived:
            self._arrived.wait_for(lambda: self._paths, timeout)
            paths, self._paths = self._paths, set()
        return paths

    def close(self) -> None:
        if self._thread:
            self._stop.set()
            self._thread.join()
            self._thread = None

    def _collect(self, folders: Sequence[str], ready: threading.Event) -> None:
        try:
            import watchfiles

            for batch in watchfiles.watch(
                *folders,
                watch_filter=lambda _change, path: self._matters(path),
                step=_STEP_MS,
                debounce=_DEBOUNCE_MS,
                rust_timeout=2 * _STEP_MS,
                yield_on_timeout=True,  # the first yield says that the watches are set
                stop_event=self._stop,
                ignore_permission_denied=True,
            ):
                ready.set()
                if batch:
                    with self._arrived:
                        self._paths.update(path for _change, path in batch)
                        self._arrived.notify()
        except Exception as error:  # too many watches, a folder that has gone, a name that is not Unicode
            if ready.is_set():
                self.was_cut_off = True
            else:
                self.failure = error
        finally:
            ready.set()
