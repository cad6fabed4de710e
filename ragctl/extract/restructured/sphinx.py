"""Has docutils parse what was written for Sphinx, whose directives and roles it does not know."""

import re
from typing import ClassVar

from docutils import frontend, nodes, utils
from docutils.parsers.rst import Directive, Parser, directives, languages, roles
from docutils.transforms.references import Substitutions

_DIRECTIVE, _ROLE = re.compile(r"\.\. +([\w:+.-]+?) ?::"), re.compile(r":([\w:+.-]+?):`")
_CODE = re.compile("code|code-block|sourcecode|doctest|testcode|testoutput")
_UNSHOWN = re.compile("toctree|index|highlight|include|literalinclude|raw|contents|(?:current)?module")
_DEFINING = re.compile(
    "(?:cmd)?option|envvar|function|method|class|attribute|data|exception|confval|describe"
)
_OPTION = re.compile(r":[\w-]+:(?: |$)")


class _Foreign(Directive):
    """All that follows its name is content: its argument, its options and its body."""

    has_content: ClassVar[bool] = True

    def run(self) -> list[nodes.Node]:
        name, argument = (
            self.name.rpartition(":")[2].lower(),
            self.block_text.split("\n")[0].partition("::")[2].strip(),
        )
        start = int(bool(argument))
        while start < len(self.content) and _OPTION.match(self.content[start]):
            start += 1
        body, offset = self.content[start:], self.content_offset + start
        if _UNSHOWN.fullmatch(name):
            return []
        if _CODE.fullmatch(name):
            code = nodes.literal_block(text="\n".join(body).strip("\n") or argument)
            code.line = offset + 1 + bool(body and not body[0])
            return [code]
        is_term = _DEFINING.fullmatch(name)
        words = argument if is_term else f"{name.capitalize()}: {argument}"
        title = (nodes.term if is_term else nodes.paragraph)(
            "", "", *self.state.inline_text(words, self.lineno)[0]
        )
        title.line, content = self.lineno, nodes.definition()
        self.state.nested_parse(body, offset, content)
        return [nodes.definition_list_item("", title, content)] if is_term else [title, content]


def parse(source: str) -> nodes.document:
    known = languages.get_language("en")
    for name in set(_DIRECTIVE.findall(source.lower())):
        if (
            name not in known.directives
            or name == "class"
            or _CODE.fullmatch(name)
            or _UNSHOWN.fullmatch(name)
        ):
            directives.register_directive(name, _Foreign)
    for name in set(_ROLE.findall(source.lower())) - known.roles.keys():
        roles.register_generic_role(name, nodes.inline)
    settings = frontend.get_default_settings(Parser)
    settings.report_level = settings.halt_level = 5  # what is malformed stays as text
    settings.file_insertion_enabled = settings.raw_enabled = False
    settings.line_length_limit = max(len(source), settings.line_length_limit)
    document = utils.new_document("", settings)
    Parser().parse(source, document)
    Substitutions(document).apply()
    return document
