"""Word documents, by way of the HTML that mammoth makes of them. Footnotes come last."""

import re
from collections.abc import Iterator
from typing import IO

from ragctl.contract.blocks import Block
from ragctl.extract.formats.webpage import html_blocks
from ragctl.extract.registry import Options, register

_STYLES = """
p[style-name='Title'] => h1:fresh
p[style-name='Source Code'] => pre:separator('\\n')
p[style-name='Code'] => pre:separator('\\n')
p[style-name='HTML Preformatted'] => pre:separator('\\n')
p[style-name^='List Bullet'] => ul > li:fresh
p[style-name^='List Number'] => ol > li:fresh
"""
_BACK_LINK = re.compile(r'<a href="#(?:foot|end)note-ref-\d+">↑</a>')


@register("docx", suffixes="docx docm dotx", container="zip", marker="word/document")
def read_docx(file: IO[bytes], options: Options) -> Iterator[Block]:
    import mammoth

    converted = mammoth.convert_to_html(
        file, style_map=_STYLES, include_embedded_style_map=False, convert_image=lambda _: []
    )
    yield from html_blocks(_BACK_LINK.sub("", converted.value))
