"""The words that a run of Markdown shows: no link targets, images, marks or tags."""

import html
import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markdown_it.utils import EnvType

from ragctl.extract.hypertext.flow import markup_blocks
from ragctl.extract.sizing import cut_point

_PIECE_CHARS = 10_000  # the inline parser is quadratic in places
_MARKUP = re.compile(r"[\\`*_~\[<&]")
_EMBEDDED_FILE = re.compile(r"data:[\w+./-]+;base64,[\w+/=]+")
# Converters write "** word **", which they mean as emphasis though CommonMark does not read it so.
_LOOSE_EMPHASIS = re.compile(r"^(\*\*?) ?([^*\n]+?) ?\1(?!\S)", re.MULTILINE)
_SPACES = re.compile(r"[^\S\n]+")
# Any other "tag", such as <filename>, is a placeholder that the author meant to be read.
_TAG = re.compile(
    r"""<[!?]|</?(?:a|abbr|b|big|br|center|cite|code|d[dlt]|del|details|div|em|font|h\d|hr|i|img|ins|kbd|li|mark
    |[ou]l|p|picture|pre|q|s|samp|small|source|span|strike|strong|su[bp]|summary|t[dhrt]|table|u|var|wbr)[\s/>]
    |<[^>]*=|</|<[^>]*/>""",
    re.VERBOSE | re.IGNORECASE,
)


def shown(source: str, parser: MarkdownIt, env: EnvType) -> str:
    """`env` holds the document's link definitions. Line ends are kept."""
    if _MARKUP.search(source):
        pieces = _pieces(_EMBEDDED_FILE.sub("", source))
        source = "".join(_words(parser.inline.parse(piece, parser, env, [])) for piece in pieces)
    return "\n".join(line.strip() for line in _SPACES.sub(" ", source).split("\n"))


def _pieces(source: str) -> Iterator[str]:
    start = 0
    while len(source) - start > _PIECE_CHARS:
        stop = cut_point(source, start, start + _PIECE_CHARS)
        yield source[start:stop]
        start = stop
    yield source[start:]


def _words(tokens: list[Token]) -> str:
    parts: list[tuple[str, bool]] = []  # each with whether it is a tag
    struck = 0
    for token in tokens:
        if token.type in ("softbreak", "hardbreak"):
            parts.append(("\n", False))
        elif token.tag == "s":
            struck += token.nesting
        elif token.type == "footnote_ref":
            parts.append((f"[{token.meta['label']}]", False))
        elif not struck and token.type != "image":
            parts.append((token.content, token.type == "html_inline" and bool(_TAG.match(token.content))))
    if any(is_tag for _, is_tag in parts):
        markup = "".join(
            part if is_tag else html.escape(part).replace("\n", "<br>") for part, is_tag in parts
        )
        text = "\n".join(block.text for block in markup_blocks(markup))
    else:
        text = "".join(part for part, _ in parts)
    is_literal = any(token.markup in ("`", "\\*") and token.content.startswith("*") for token in tokens)
    return text if is_literal else _LOOSE_EMPHASIS.sub(r"\2", text)
