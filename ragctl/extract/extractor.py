"""The way in: checks a file against the limits and sends it to the reader of its format."""

import stat
from collections.abc import Generator
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Self

from ragctl.contract.blocks import Block, unread_scan
from ragctl.contract.errors import missing_extra
from ragctl.extract.kept_out import SECRET, KeptOutError, is_private_key
from ragctl.extract.limits import Limits, SkippedError, size_in_words
from ragctl.extract.questions import with_questions
from ragctl.extract.registry import Format, Options, identify, read_head
from ragctl.extract.sizing import sized
from ragctl.host.charset import require_encoding

if TYPE_CHECKING:
    from ragctl.extract.sandbox.supervisor import Worker

_DEFAULT_LIMITS = Limits()


def require_ocr() -> None:
    if find_spec("rapidocr") is None:
        raise missing_extra("ocr", "Reading scans and images")


class Extractor:
    """Reads files for one thread. Leaving the context ends its worker process."""

    def __init__(self, limits: Limits = _DEFAULT_LIMITS) -> None:
        self.limits = limits
        self._workers: list[Worker] = []  # more than one only while several iterators are open

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        while self._workers:
            self._workers.pop().stop()

    def blocks(
        self, path: Path, *, ocr: bool = False, encoding: str | None = None, include_secrets: bool = False
    ) -> Generator[Block, None, None]:
        """Streams a file's blocks. `SkippedError`, `FailedError` or `OSError` may come at any point.

        `encoding` is for text that is not in Unicode.
        """
        if encoding is not None:
            require_encoding(encoding)
        options = Options(ocr, encoding, self.limits.max_inflated_bytes, include_secrets)
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):  # opening a FIFO would wait for ever
            raise SkippedError("not a regular file")
        with path.open("rb") as file:
            form = identify(path.name, read_head(file))
            if status.st_size > self.limits.max_bytes:
                raise SkippedError(f"larger than the limit of {size_in_words(self.limits.max_bytes)}")
            if not include_secrets and is_private_key(file, form.name):
                raise KeptOutError(SECRET)
            if not form.sandboxed:
                yield from with_questions(sized(form.read(file, options)))
                return
        if form.name == "image" and not ocr:
            yield unread_scan(1)
            return
        if ocr:
            require_ocr()
        with closing(self._in_worker(path, form, options)) as blocks:
            yield from with_questions(blocks)

    def _in_worker(self, path: Path, form: Format, options: Options) -> Generator[Block, None, None]:
        from ragctl.extract.sandbox.supervisor import Worker

        for ended in [worker for worker in self._workers if not (worker.busy or worker.alive)]:
            self._workers.remove(ended)
            ended.stop()
        worker = next((worker for worker in self._workers if not worker.busy), None)
        if worker is None:
            self._workers.append(worker := Worker(self.limits))
        return worker.read(path, form, options)
