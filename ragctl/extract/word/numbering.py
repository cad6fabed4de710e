"""List and clause numbers. A file stores only their patterns, so they are counted as a word processor does."""

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from ragctl.extract.word.elements import Item

BULLET = "-"
_MAX_SPELLED = 3999  # past this, letters and Roman numerals would only grow long
_ROMAN = [
    *zip(
        (1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1),
        ("m", "cm", "d", "cd", "c", "xc", "l", "xl", "x", "ix", "v", "iv", "i"),
        strict=True,
    )
]


class Level(NamedTuple):
    pattern: str = BULLET  # %1 stands for the count at the top level, %2 for the next
    style: str = "bullet"  # by its name in DOCX: decimal, lowerLetter, upperRoman
    start: int = 1
    legal: bool = False  # shows every level in decimal: section 2.1 of article II
    restarts_within: int = 9  # how many of the top levels start its count again


class Counter:
    def __init__(self) -> None:
        self._counts: dict[str, dict[int, int]] = defaultdict(dict)

    def restart(self, series: str, level: int) -> None:
        self._counts[series].pop(level, None)

    def next(self, series: str, levels: Mapping[int, Level], level: int) -> Item:
        counts, own = self._counts[series], levels.get(level, Level())
        resumes = level in counts and own.style != "bullet"
        counts[level] = counts.get(level, own.start - 1) + 1
        for deeper in [at for at in counts if at > level]:
            if level < levels.get(deeper, Level()).restarts_within:
                del counts[deeper]

        def number(placeholder: re.Match[str]) -> str:
            at = int(placeholder[1]) - 1
            of = levels.get(at, Level())
            return _spelled(counts.setdefault(at, of.start), "decimal" if own.legal else of.style)

        label = own.pattern if own.style == "bullet" else re.sub(r"%([1-9])", number, own.pattern)
        return Item(label.strip(), level, series, resumes)


def _spelled(number: int, style: str) -> str:
    if style in ("none", "bullet"):
        return ""
    if style == "decimalZero":
        return f"{number:02}"
    if not 0 < number <= _MAX_SPELLED or not style.endswith(("Letter", "Roman")):
        return str(number)
    if style.endswith("Letter"):  # z, aa, bb
        repeats, letter = divmod(number - 1, 26)
        text = chr(ord("a") + letter) * (repeats + 1)
    else:
        text = ""
        for value, digits in _ROMAN:
            repeats, number = divmod(number, value)
            text += digits * repeats
    return text.upper() if style.startswith("upper") else text
