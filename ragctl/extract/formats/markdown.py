"""Markdown's block structure, in one pass.

Only the line ranges of top-level blocks are needed, which costs a small part of a full CommonMark parse.
"""

import html
import re
from collections.abc import Generator, Iterator
from typing import IO

from ragctl.contract.blocks import Block, Kind
from ragctl.extract.registry import Options, register
from ragctl.extract.structure.lines import LineRange, end_of_indented, indent_of, next_filled, read_file_lines

_OPENER = re.compile(
    r""" [ ]{0,3} (?:
        (?P<heading> \#{1,6} ) (?: [ \t] | $ )
      | (?P<fence> `{3,}+ (?! .*` ) | ~{3,} )
      | (?P<rule> (?P<mark> [-*_] ) (?: [ \t]*+ (?P=mark) ){2,}+ [ \t]*+ $ )
      | (?P<item> [-*+] | \d{1,9} [.)] ) [ \t]
      | (?P<comment> <!-- )
      | (?P<pre> <pre ) [ >]
    )""",
    re.VERBOSE,
)
_UNDERLINE = re.compile(r" {0,3}(=++|-++)[ \t]*+$")
_TABLE_RULE = re.compile(r"(?=.*\|)[ \t|:]*+-[-|: \t]*+$")
_FIELD = re.compile(r"[\w\"'-]++[ \t]*+[:=]")
_INLINE_MARKUP = re.compile(
    r"""`+([^`]+)`+ | \\(\W|_) | !?\[([^\[\]]*)\](?:\([^()]*\)|\[[^\[\]]*\])
      | (?<!\w)(?:\*{1,3}|_{1,3}|~~)(?=\S)(.+?)(?:\*{1,3}|_{1,3}|~~)(?!\w)
      | </?(?:a|b|i|em|strong|code|span|img|br|sup|sub|small|kbd)\b[^<>]*> | \{\#[^{}]*\}""",
    re.VERBOSE,
)


@register("markdown", suffixes="md markdown mdown mkd mdx qmd rmd", sandboxed=False)
def read_markdown(file: IO[bytes], options: Options) -> Iterator[Block]:
    return read_file_lines(file, options.encoding, markdown)


def markdown(lines: list[str]) -> Iterator[LineRange]:
    at = 0
    for span in _front_matter(lines):
        yield span
        at = span.stop
    while (at := next_filled(lines, at)) < len(lines):
        opener = _OPENER.match(lines[at])
        if opener and opener["rule"]:
            at += 1
        elif not opener and _starts_table(lines, at):
            at = yield from _table(lines, at)
        else:
            span = _opened(lines, at, opener) if opener else _paragraph(lines, at)
            yield span
            at = span.stop


def _front_matter(lines: list[str]) -> Iterator[LineRange]:
    """YAML or TOML settings. A title among them heads the document."""
    fence = lines[0].rstrip()
    if fence not in ("---", "+++"):
        return
    end = next((at for at in range(1, len(lines)) if lines[at].rstrip() in (fence, "...")), 0)
    settings = [at for at in range(1, end) if lines[at].strip() and not lines[at].startswith("#")]
    if not settings or not _FIELD.match(lines[settings[0]]):
        return
    for at in settings:
        title = re.match(r"title\s*[:=]\s*[\"']?([^\s>|\"'].*)", lines[at])
        if title:
            if at > 1:
                yield LineRange(Kind.CODE, 0, at)
            yield LineRange(Kind.HEADING, at, at + 1, 1, title[1].rstrip("\"' \t"))
            yield LineRange(Kind.CODE, at + 1, end + 1)
            return
    yield LineRange(Kind.CODE, 0, end + 1)


def _opened(lines: list[str], at: int, opener: re.Match[str]) -> LineRange:
    if hashes := opener["heading"]:
        words = lines[at][opener.end() :].strip()
        if (unclosed := words.rstrip("#")).endswith(" "):
            words = unclosed
        return LineRange(Kind.HEADING, at, at + 1, len(hashes), _bare(words))
    if opener["fence"]:
        return LineRange(Kind.CODE, at, _end_of_fence(lines, at, opener["fence"]))
    if opener["item"]:
        return LineRange(Kind.LIST, at, _end_of_list(lines, at))
    kind, closer = (Kind.CODE, "</pre>") if opener["pre"] else (Kind.PROSE, "-->")
    return LineRange(kind, at, next((i + 1 for i in range(at, len(lines)) if closer in lines[i]), len(lines)))


def _end_of_fence(lines: list[str], start: int, fence: str) -> int:
    stop = start + 1
    for at in range(start + 1, len(lines)):
        if line := lines[at].strip():
            stop = at + 1
            if line.startswith(fence) and not line.strip(fence[0]) and indent_of(lines[at]) < 4:
                break
    return stop


def _end_of_list(lines: list[str], start: int) -> int:
    depth = indent_of(lines[start]) + 2
    stop = start + 1
    while (at := next_filled(lines, stop := end_of_indented(lines, stop, depth))) < len(lines):
        opener = _OPENER.match(lines[at])
        if not (opener["item"] if opener else at == stop):  # neither an item nor an item's wrapped line
            break
        stop = at + 1
    return stop


def _paragraph(lines: list[str], start: int) -> LineRange:
    if indent_of(lines[start]) >= 4:
        return LineRange(Kind.CODE, start, end_of_indented(lines, start, 4))
    at = start + 1
    while at < len(lines) and lines[at].strip():
        if underline := _UNDERLINE.match(lines[at]):
            level = 1 if "=" in underline[1] else 2
            return LineRange(Kind.HEADING, start, at + 1, level, _bare(" ".join(lines[start:at])))
        opener = _OPENER.match(lines[at])
        # A sentence may wrap just before "1998. ", so only a first item interrupts it.
        if (opener and (opener["item"] or "-")[:-1] in ("", "1")) or _starts_table(lines, at):
            break
        at += 1
    return LineRange(Kind.PROSE, start, at)


def _starts_table(lines: list[str], at: int) -> bool:
    return "|" in lines[at] and at + 1 < len(lines) and _TABLE_RULE.match(lines[at + 1]) is not None


def _table(lines: list[str], header: int) -> Generator[LineRange, None, int]:
    yield LineRange(Kind.ROW, header, header + 1)
    at = header + 2
    while at < len(lines) and "|" in lines[at]:
        yield LineRange(Kind.ROW, at, at + 1)
        at += 1
    return at


def _bare(words: str) -> str:
    # The pattern backtracks, so it is given no more than a title's worth.
    return " ".join(html.unescape(_INLINE_MARKUP.sub(_unmarked, words[:300])).split())


def _unmarked(markup: re.Match[str]) -> str:
    return markup[1] or markup[2] or _bare(markup[3] or markup[4] or "")
