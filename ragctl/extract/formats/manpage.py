"""Man pages as roff source. Their content tells them, since app.log.1 has a man page's suffix."""

from collections.abc import Iterator
from itertools import chain
from typing import IO

from ragctl.contract.blocks import Block
from ragctl.extract.registry import Options, register
from ragctl.extract.structure.lines import without_codes
from ragctl.host.charset import open_text

# Requests, up to a title or a comment. A long preamble may put the title past all that is looked at.
_OPENING = (
    rb"(?:\xef\xbb\xbf)?(?:(?:[.'\\][^\n]*|[ \t\r]*)\n)*?"
    rb"(?:\.[ \t]*(?:TH|Dd|Dt|SH)[ \t]+\S|[.']+[ \t]*\\\")"
)


@register("man", resembles=_OPENING)
def read_manpage(file: IO[bytes], options: Options) -> Iterator[Block]:
    from ragctl.extract.roff.man import MACROS, read_man
    from ragctl.extract.roff.mdoc import read_mdoc
    from ragctl.extract.roff.source import Source

    with open_text(file, options.encoding) as stream:
        lines = Source(MACROS).lines(map(without_codes, stream))
        preamble = []
        for line in lines:
            preamble.append(line)
            if line.macro in ("TH", "SH", "Dd", "Dt", "Sh"):
                break
        read = read_mdoc if preamble and preamble[-1].macro in ("Dd", "Dt", "Sh") else read_man
        yield from read(chain(preamble, lines))
