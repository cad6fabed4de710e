"""PDF files. The work is in `extract/pdf`."""

from collections.abc import Iterator
from typing import IO

from ragctl.contract.blocks import Block
from ragctl.extract.registry import Options, register


@register("pdf", suffixes="pdf", signature=rb"\s*%PDF-\d")
def read_pdf(file: IO[bytes], options: Options) -> Iterator[Block]:
    from ragctl.extract.pdf.pages import read_pages

    return read_pages(file, options)
