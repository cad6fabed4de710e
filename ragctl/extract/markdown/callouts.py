"""Jekyll's notes and warnings, whose words are the arguments of a tag: `{% include note.html content="..." %}`."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock

_ARGUMENT = re.compile(r"""\s+([\w-]+)=("(?:[^"\\]|\\.)*"|'[^']*'|[\w.]+)""")
_INCLUDE = re.compile(
    rf"\{{%-?\s*include\s+(?P<file>[\w./-]+)(?P<arguments>(?:{_ARGUMENT.pattern})+)\s*-?%\}}[ \t]*$",
    re.MULTILINE,
)
_GRAVE = re.compile(r"warning|danger|caution|important", re.IGNORECASE)


def callout_plugin(parser: MarkdownIt) -> None:
    """Gives a `callout` token, whose content is Markdown."""
    parser.block.ruler.before("paragraph", "callout", _callout, {"alt": ["paragraph"]})


def _callout(state: StateBlock, line: int, _end: int, silent: bool) -> bool:
    tag = _INCLUDE.match(state.src, state.bMarks[line] + state.tShift[line])
    if not (tag and (text := _words(tag))):
        return False
    if not silent:
        state.line = line + tag[0].count("\n") + 1
        token = state.push("callout", "", 0)
        token.content, token.map = text, [line, state.line]
    return True


def _words(tag: re.Match[str]) -> str:
    """Empty for any other kind of include. A warning opens with that word, which keeps it with its procedure."""
    quoted = ((name, value) for name, value in _ARGUMENT.findall(tag["arguments"]) if value[0] in "\"'")
    given = {name: value[1:-1].replace('\\"', '"').strip() for name, value in quoted}
    if not (content := given.get("content") or given.get("text")):
        return ""
    grave = _GRAVE.search(f"{tag['file']} {given.get('type', '')}")
    labels = filter(None, [grave and grave[0].title(), given.get("title")])
    return " ".join([*(label + ":" * label[-1].isalnum() for label in labels), content])
