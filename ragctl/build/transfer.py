"""One file's way from the hub to the disk, which goes on from where a kill or a dropped connection left it.

huggingface_hub resumes only within one call: it deletes a partial file, or leaves it under a name that it never
reads again. So it supplies the address, the token and the HTTP client, and the bytes are written here.
"""

import contextlib
import threading
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path

from ragctl.models import file_sha256

CONNECT_SECONDS = 60  # a closed network may drop packets rather than refuse them
SILENCE_SECONDS = 600  # a caching mirror may fetch a whole shard before it sends the first byte
_FRUITLESS_TRIES = 5
_PAUSE_SECONDS = 2.0
_PASSING_REFUSALS = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)


@dataclass(frozen=True)
class Transfer:
    url: str
    path: Path
    size: int | None
    sha256: str | None

    @property
    def received(self) -> int:
        for path in (self._partial, self.path):  # in this order, as one becomes the other
            with contextlib.suppress(FileNotFoundError):
                return path.stat().st_size
        return 0

    def run(self, stop: threading.Event) -> None:
        """The file has its own name only once it is whole."""
        if self.path.exists():
            return
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self._persevere(stop)
        if stop.is_set():
            return
        if self.sha256 and file_sha256(self._partial) != self.sha256:
            self._partial.unlink()
            raise ValueError(f"{self.path.name} arrived damaged")
        self._partial.replace(self.path)

    @property
    def _partial(self) -> Path:
        return self.path.with_name(f"{self.path.name}.partial")

    def _persevere(self, stop: threading.Event) -> None:
        furthest, tries = self.received, 0
        while not stop.is_set():
            try:
                self._receive_the_rest(stop)
                return
            except Exception as error:  # the client's HTTP library varies by release
                tries = 0 if self.received > furthest else tries + 1
                furthest = max(furthest, self.received)
                if tries == _FRUITLESS_TRIES or _is_lasting(error):
                    raise
                stop.wait(_PAUSE_SECONDS * tries)

    def _receive_the_rest(self, stop: threading.Event) -> None:
        import huggingface_hub as hub
        from huggingface_hub.utils import build_hf_headers, hf_raise_for_status  # type: ignore[attr-defined]

        headers = build_hf_headers() | {"Accept-Encoding": "identity"}
        if start := self.received:
            headers["Range"] = f"bytes={start}-"
        timeout = (
            CONNECT_SECONDS,
            SILENCE_SECONDS,
            CONNECT_SECONDS,
            CONNECT_SECONDS,
        )  # connect, read, write, pool
        with hub.get_session().stream("GET", self.url, headers=headers, timeout=timeout) as response:
            if stop.is_set():  # another run may own the file by now
                return
            if response.status_code != HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:  # there is no rest
                hf_raise_for_status(response)
                resumes = response.status_code == HTTPStatus.PARTIAL_CONTENT
                with self._partial.open("ab" if resumes else "wb") as file:
                    for piece in response.iter_bytes():
                        if stop.is_set():
                            return
                        file.write(piece)
                        file.flush()
        if self.size is not None and (received := self.received) != self.size:
            if received > self.size:
                self._partial.unlink()
            raise ConnectionError(
                f"{self.path.name} ended after {received} bytes, and should have {self.size}"
            )


def _is_lasting(error: Exception) -> bool:
    """A refusal by the hub, or a fault of the disk."""
    if (response := getattr(error, "response", None)) is not None:
        return bool(response.is_client_error) and response.status_code not in _PASSING_REFUSALS
    return isinstance(error, OSError) and not isinstance(error, ConnectionError)
