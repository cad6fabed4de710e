"""reStructuredText."""

from collections.abc import Iterator
from typing import IO

from ragctl.contract.blocks import Block
from ragctl.extract.registry import Options, register
from ragctl.extract.structure.lines import read_file_lines


@register("rst", suffixes="rst rest")
def read_rst(file: IO[bytes], options: Options) -> Iterator[Block]:
    from ragctl.extract.restructured.blocks import blocks_in
    from ragctl.extract.restructured.sphinx import parse

    return read_file_lines(file, options.encoding, lambda lines: blocks_in(parse("\n".join(lines))))
