"""Rich Text Format."""

from collections.abc import Iterator
from typing import IO

from ragctl.contract.blocks import Block
from ragctl.extract.limits import FailedError
from ragctl.extract.registry import Options, register
from ragctl.host.charset import decode


@register("rtf", signature=rb"(?:\xef\xbb\xbf)?\s*\{\\rtf")
def read_rtf(file: IO[bytes], options: Options) -> Iterator[Block]:
    from ragctl.extract.word.rtf import rtf_blocks

    source = decode(file.read(), options.encoding)
    if not source.rstrip("\0\x1a \t\n").endswith("}"):
        raise FailedError("truncated")
    return rtf_blocks(source)
