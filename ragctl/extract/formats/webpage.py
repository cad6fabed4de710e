"""HTML pages, and the HTML inside other formats."""

from collections.abc import Iterator
from typing import IO

from ragctl.contract.blocks import Block, Kind, heading
from ragctl.extract.registry import Options, register
from ragctl.extract.structure.stated_dates import stated_date
from ragctl.host.charset import decode

_OPENING = rb"(?i)(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html)"
_DATE_NAMES = {
    Kind.DATE: "article:published_time datepublished date dc.date dcterms.date dcterms.issued dcterms.created",
    Kind.MODIFIED: "article:modified_time datemodified dcterms.modified last-modified",
}


@register("html", suffixes="html htm xhtml", resembles=_OPENING)
def read_html(file: IO[bytes], options: Options) -> Iterator[Block]:
    from ragctl.extract.hypertext.content import content, parse
    from ragctl.extract.hypertext.flow import blocks_in

    tree = parse(decode(file.read(), options.encoding))
    metadata = {
        (meta.get("name") or meta.get("property") or meta.get("itemprop") or "").lower(): meta.get("content")
        for meta in (node.attributes for node in tree.css("meta"))
    }
    for kind, names in _DATE_NAMES.items():
        yield from [date for name in names.split() for date in stated_date(metadata.get(name) or "", kind)][
            :1
        ]
    blocks = blocks_in(root) if (root := content(tree)) else []
    title = tree.css_first("head > title")
    if title and not any(block.level == 1 for block in blocks):
        named = heading(title.text())
        if not blocks or blocks[0].title != named.title:
            yield named
    yield from blocks


def html_blocks(markup: str) -> list[Block]:
    from ragctl.extract.hypertext.flow import markup_blocks

    return markup_blocks(markup)
