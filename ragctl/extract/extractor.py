"""The way in: checks a file against the limits and sends it to the reader of its format."""

import stat
from collections.abc import Generator
from pathlib import Path
from typing import Self

from ragctl.contract.blocks import Block
from ragctl.extract.formats import HEAD_BYTES, identify
from ragctl.extract.limits import Limits, SkippedError, size_in_words
from ragctl.extract.plain import PARSERS, read_plain
from ragctl.extract.sizing import tidy

_DEFAULT_LIMITS = Limits()


class Extractor:
    """Reads one file at a time."""

    def __init__(self, limits: Limits = _DEFAULT_LIMITS) -> None:
        self.limits = limits

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def blocks(
        self, path: Path, *, ocr: bool = False, encoding: str | None = None
    ) -> Generator[Block, None, None]:
        """Streams a file's blocks. `SkippedError`, `FailedError` or `OSError` may come at any point."""
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):  # opening a FIFO would wait for ever
            raise SkippedError("not a regular file")
        with path.open("rb") as file:
            form = identify(path.name, file.read(HEAD_BYTES))
            if status.st_size > self.limits.max_bytes:
                raise SkippedError(f"larger than the limit of {size_in_words(self.limits.max_bytes)}")
            if form not in PARSERS:
                raise SkippedError(f"no reader for {form}")
            yield from tidy(read_plain(file, form, encoding))
