"""Markdown files, and the settings at their top."""

import re
from collections.abc import Iterator
from typing import IO

from ragctl.contract.blocks import Block, Kind, heading
from ragctl.extract.registry import Options, register
from ragctl.extract.structure.lines import read_file_lines
from ragctl.extract.structure.stated_dates import stated_date

_FIELD = re.compile(r"""["']?([\w-]+)["']?[ \t]*[:=][ \t]*(.*)""")


@register("markdown", suffixes="md markdown mdown mkd mdx qmd rmd")
def read_markdown(file: IO[bytes], options: Options) -> Iterator[Block]:
    at_top, shift = True, False

    def parse(lines: list[str]) -> Iterator[Block]:
        nonlocal at_top, shift
        end, at_top = _end_of_front_matter(lines) if at_top else 0, False
        opening = list(_front_matter(lines[:end])) if end else []
        body = markdown_blocks("\n" * end + "\n".join(lines[end:]))
        # The names in the front matter are of the whole note, so they stand over its own title.
        names = next((block.title for block in opening if block.level), "")
        titles = [block.title for block in body if block.level == 1]
        shift = shift or bool(names and titles and titles != [names])
        yield from opening
        yield from (block._replace(level=block.level and block.level + shift) for block in body)

    return read_file_lines(file, options.encoding, parse)


def markdown_blocks(text: str) -> list[Block]:
    from ragctl.extract.markdown.blocks import parse

    return parse(text.replace("\0", ""))


def _end_of_front_matter(lines: list[str]) -> int:
    """How many lines YAML or TOML settings take, with their fences."""
    fence = lines[0].rstrip()
    if fence not in ("---", "+++"):
        return 0
    end = next((at for at in range(1, len(lines)) if lines[at].rstrip() in (fence, "...")), 0)
    first = next((line for line in lines[1:end] if line.strip() and not line.startswith("#")), "")
    return end + 1 if _FIELD.match(first) else 0


def _front_matter(lines: list[str]) -> Iterator[Block]:
    """The date, the title and the aliases as a heading, and the other settings as they are written."""
    settings = lines[1:-1]
    fields = {
        field[1].lower(): (at, field[2].strip("\"' \t"))
        for at, line in enumerate(settings)
        if (field := _FIELD.match(line))
    }
    yield from stated_date(fields.get("date", (0, ""))[1])
    at, title = fields.get("title", (0, ""))
    names = _aliases(settings)
    if title.strip(">|-"):  # those announce a value on the lines below
        settings[at], names = "", [title, *names]
    if names:
        yield heading(", ".join(dict.fromkeys(names)))._replace(lines=(at + 2, at + 2))
    if filled := [at for at, line in enumerate(settings) if line.strip()]:
        text = "\n".join(settings[filled[0] : filled[-1] + 1])
        yield Block(Kind.CODE, text, (filled[0] + 2, filled[-1] + 2))


def _aliases(settings: list[str]) -> list[str]:
    """The note's other names. To a site generator, an alias is an old address."""
    import yaml

    try:
        fields = yaml.load("\n".join(settings), yaml.BaseLoader)
    except yaml.YAMLError:
        return []
    found = (fields.get("aliases") or fields.get("alias")) if isinstance(fields, dict) else None
    names = found if isinstance(found, list) else [found]
    return [name for name in names if isinstance(name, str) and name and "/" not in name]
