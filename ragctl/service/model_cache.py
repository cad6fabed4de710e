"""Keeps what has been loaded, from one request to the next."""

import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from typing import Any, TypeVar

_Loaded = TypeVar("_Loaded")


class ModelCache:
    """Loads each thing once, however many threads ask for it at the same time."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._slots: dict[Hashable, tuple[Hashable, Future[Any]]] = {}

    def get(self, key: Hashable, load: Callable[[], _Loaded], version: Hashable = None) -> _Loaded:
        """What `load` returned for this key. Another `version` replaces it, as when a model is built again."""
        with self._lock:
            slot = self._slots.get(key)
            is_mine = slot is None or slot[0] != version
            if slot is None or is_mine:
                slot = self._slots[key] = version, Future()
        if is_mine:
            try:
                slot[1].set_result(load())
            except BaseException as error:
                with self._lock:
                    self._slots.pop(key, None)
                slot[1].set_exception(error)
        loaded: _Loaded = slot[1].result()
        return loaded

    def has(self, key: Hashable) -> bool:
        """Whether it is loaded, or being loaded."""
        return key in self._slots

    def clear(self) -> None:
        with self._lock:
            self._slots.clear()
