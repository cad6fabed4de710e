"""Rich Text Format: a block for each paragraph."""

from collections.abc import Iterator
from itertools import groupby
from typing import IO

from ragctl.contract.blocks import Block, Kind
from ragctl.extract.charset import decode
from ragctl.extract.limits import FailedError
from ragctl.extract.registry import Options, register
from ragctl.extract.structure.tables import Row, table_blocks


@register("rtf", signature=rb"(?:\xef\xbb\xbf)?\s*\{\\rtf")
def read_rtf(file: IO[bytes], options: Options) -> Iterator[Block]:
    from striprtf.striprtf import rtf_to_text

    source = decode(file.read(), options.encoding)
    if not source.rstrip("\0\x1a \t\n").endswith("}"):
        raise FailedError("truncated")
    text = rtf_to_text(source, errors="replace")  # type: ignore[no-untyped-call]
    # RTF spells an emoji as two UTF-16 halves, which arrive as separate characters.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    # striprtf ends each table cell with a bar.
    for in_table, lines in groupby(text.split("\n"), key=lambda line: line.endswith("|")):
        if in_table:
            yield from table_blocks(Row(line.split("|")) for line in lines)
        else:
            yield from (Block(Kind.PROSE, " ".join(line.split())) for line in lines)
