"""OpenDocument texts and presentations."""

from collections.abc import Iterator
from typing import IO
from zipfile import ZipFile

from ragctl.contract.blocks import Block
from ragctl.extract.registry import Options, register


@register("opendocument", suffixes="odt odp", container="zip", marker=r".*opendocument\.(text|presentation)")
def read_opendocument(file: IO[bytes], options: Options) -> Iterator[Block]:
    from ragctl.extract.word.odf import odf_blocks

    return odf_blocks(ZipFile(file))
