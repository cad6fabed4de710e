"""A Word 97-2003 file's styles, fonts and list definitions, by their names in [MS-DOC]."""

import re
from typing import NamedTuple

from ragctl.extract.word.doc_file import DocFile, Sprms, number, sprms, wide_text
from ragctl.extract.word.elements import Item, Role, role_of
from ragctl.extract.word.numbering import Counter, Level
from ragctl.extract.word.symbols import bullet

FONT = 0x4A4F
_ILVL, _ILFO = 0x260A, 0x460B
# Built-in styles are known by number, since their names are translated.
_ROLES = {62: Role.TITLE, 34: Role.CAPTION, **dict.fromkeys(range(19, 28), Role.CONTENTS)}
_HEADINGS = range(1, 10)
_PARAGRAPH_STYLE = 1
_NUMBER_STYLES = {
    1: "upperRoman",
    2: "lowerRoman",
    3: "upperLetter",
    4: "lowerLetter",
    22: "decimalZero",
    23: "bullet",
    255: "none",
}
_LSTF_BYTES, _LVLF_BYTES, _LFO_BYTES = 28, 28, 16


class Style(NamedTuple):
    paragraph: Sprms
    character: Sprms
    role: Role = Role.BODY
    outline: int = 0


PLAIN = Style({}, {})


def read_styles(file: DocFile) -> dict[int, Style]:
    sheet = file.table("Stshf")
    name_at, at = number(sheet, 4), 2 + number(sheet)
    own = {}
    for index in range(number(sheet, 2)):
        std = sheet[at + 2 : at + 2 + number(sheet, at)]
        at += 2 + len(std)
        if std:
            own[index] = number(std, 2) >> 4, _style(std, name_at)
    styles = {}
    for index, (parent, style) in own.items():
        seen = {index}
        while parent in own and parent not in seen:
            seen.add(parent)
            parent, base = own[parent]
            style = style._replace(
                paragraph=base.paragraph | style.paragraph, character=base.character | style.character
            )
        styles[index] = style
    return styles


def _style(std: bytes, at: int) -> Style:
    name, built_in = wide_text(std, at), number(std) & 0xFFF
    at += 4 + 2 * number(std, at)
    paragraph = {}
    if number(std, 2) & 0xF == _PARAGRAPH_STYLE:
        size = number(std, at)
        paragraph = sprms(std[at + 4 : at + 2 + size])
        at += 2 + size + size % 2
    character = sprms(std[at + 2 : at + 2 + number(std, at)])
    return Style(
        paragraph, character, _ROLES.get(built_in, role_of(name)), built_in * (built_in in _HEADINGS)
    )


def read_fonts(file: DocFile) -> dict[int, str]:
    table, at, fonts = file.table("SttbfFfn"), 4, {}
    for index in range(number(table)):
        end = at + 1 + number(table, at, 1)
        fonts[index] = table[at + 40 : end].decode("utf-16-le", "replace").partition("\0")[0]
        at = end
    return fonts


class Lists:
    def __init__(self, file: DocFile, fonts: dict[int, str]) -> None:
        self._fonts, self._counter = fonts, Counter()
        self._lists: dict[int, tuple[str, dict[int, Level]]] = {}
        self._restarts: set[tuple[int, int]] = set()
        self._read_overrides(file.table("PlfLfo"), self._definitions(file.table("PlfLst", to_end=True)))

    def next(self, paragraph: Sprms) -> Item | None:
        key, level = number(paragraph.get(_ILFO, b"")), min(number(paragraph.get(_ILVL, b"")), 8)
        if key not in self._lists:
            return None
        series, levels = self._lists[key]
        if (key, level) in self._restarts:
            self._restarts.remove((key, level))
            self._counter.restart(series, level)
        item = self._counter.next(series, levels, level)
        return item if item.label else None

    def _definitions(self, table: bytes) -> dict[int, dict[int, Level]]:
        definitions: dict[int, dict[int, Level]] = {}
        at = 2 + _LSTF_BYTES * number(table)
        for lstf in range(2, min(at, len(table)), _LSTF_BYTES):
            levels = definitions[number(table, lstf, 4)] = {}
            for level in range(1 if number(table, lstf + 26, 1) & 1 else 9):
                levels[level], at = self._level(table, at)
        return definitions

    def _read_overrides(self, table: bytes, definitions: dict[int, dict[int, Level]]) -> None:
        at = 4 + _LFO_BYTES * number(table, size=4)
        for key, lfo in enumerate(range(4, min(at, len(table)), _LFO_BYTES), 1):
            series = number(table, lfo, 4)
            levels = dict(definitions.get(series, {}))
            at += 4
            for _ in range(number(table, lfo + 12, 1)):
                start, flags = number(table, at, 4), number(table, at + 4, 1)
                level, restarts, reformats, at = flags & 0xF, flags & 0x10, flags & 0x20, at + 8
                if reformats:
                    levels[level], at = self._level(table, at)
                elif restarts and level in levels:
                    levels[level] = levels[level]._replace(start=start)
                if restarts:
                    self._restarts.add((key, level))
            self._lists[key] = str(series), levels

    def _level(self, table: bytes, at: int) -> tuple[Level, int]:
        """And where the next one starts."""
        style, flags = _NUMBER_STYLES.get(number(table, at + 4, 1), "decimal"), number(table, at + 5, 1)
        chpx_at = at + _LVLF_BYTES + number(table, at + 25, 1)
        text_at = chpx_at + number(table, at + 24, 1)
        pattern = re.sub("[\0-\x08]", lambda level: f"%{ord(level[0]) + 1}", wide_text(table, text_at))
        if style == "bullet":
            font = number(sprms(table[chpx_at:text_at]).get(FONT, b""))
            pattern = bullet(pattern, self._fonts.get(font, ""))
        restarts_within = number(table, at + 26, 1) if flags & 8 else 9
        level = Level(pattern, style, number(table, at, 4), bool(flags & 4), restarts_within)
        return level, text_at + 2 + 2 * number(table, text_at)
