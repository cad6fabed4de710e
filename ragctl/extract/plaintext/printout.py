"""What printing adds to a text: overstrike for bold and underline, and a man page's running lines."""

import re

_OVERSTRIKE = re.compile("[^\b]?\b")
_PAGE_NAME = r"[^\s()]+(?: [^\s()]+)? ?\(\d\w*\)"
_HEADER = re.compile(rf"\s*({_PAGE_NAME})(?:.*\1|  .*)$")
_GAP = re.compile(r"\S {2,}\S")


def as_shown(line: str) -> str:
    if "\b" in line:
        line = _OVERSTRIKE.sub("", line.replace("+\bo", "•"))
    return line.lstrip("\f").replace("\xa0", " ").expandtabs().rstrip()


def page_name(header: str) -> str:
    """LS(1), if that is what the line says at the top of a man page."""
    found = _HEADER.match(header[:300])
    return found[1] if found else ""


def blank_running_lines(lines: list[str], name: str) -> None:
    """A running line spreads from the left margin to the right, with the page's name or a date in it."""
    last = next((at for at in range(len(lines) - 1, -1, -1) if lines[at]), 0)
    is_footer = lines[last].endswith(name) or len(re.findall(r"\S {3,}(?=\S)", lines[last])) == 2
    footer = lines[last].split()[:-1] if is_footer and not lines[last - 1] else None
    for at, line in enumerate(lines):
        is_named = line.endswith(name) and (line.startswith(name) or (line[0] != " " and _GAP.search(line)))
        if is_named or (footer and line.split()[:-1] == footer):
            lines[at] = ""
