"""Names that must match as they are written: flags, part numbers, paths, versions and the like."""

import re
from itertools import pairwise
from typing import NamedTuple

# A flag, a name joined by :: or _, a dotted name or version, a path, a call, or C++ and its like.
_IDENTIFIER = re.compile(
    r"^--?[^\W\d]|\w(?:::|_|->)\w|\d\.\d+\.\d|[a-z]{2}\.[a-z]{2}|^[/~$]\w|\w\(\)|\w(?:\+\+|#)$"
)


_CODE = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[A-Za-z\d]+(?:[-./][A-Za-z\d]+)*")  # KT-4471, E04, x86
_QUANTITY = re.compile(r"[\d.,/-]+-?[A-Za-z]+(?:-[A-Z]?[a-z]+)*")  # 12th, 10mm, 4-hour, 3-year-old
_CAMEL_CASE = re.compile(r"[A-Za-z\d]*[a-z]{2}[A-Z][a-z][A-Za-z\d]*")
_CODE_PART = re.compile(r"[A-Za-z]+|\d+(?:\.\d+)*")


class Literal(NamedTuple):
    text: str
    decisive: bool  # the user asked for exactly this, so a passage that has it comes before all that do not

    @property
    def spellings(self) -> list[str]:
        """A part number is the same with or without its hyphens."""
        parts = _CODE_PART.findall(self.text) if _is_code(self.text) else []
        # Run together, two numbers would make another number.
        gaps = ["-", " "] + [""] * all(a[-1].isdigit() != b[0].isdigit() for a, b in pairwise(parts))
        return list(dict.fromkeys([self.text, *(gap.join(parts) for gap in gaps if parts)]))

    def match(self, passage: str) -> float:
        """1 if `passage` has it as written, a half if in another case or spelling, 0 if only inside a longer name."""
        before = r"(?<![\w-])(?<!\d\.)" if self.text[0].isalnum() or self.text[0] == "-" else ""
        after = r"(?!\w|[-.]\w)" if self.text[-1].isalnum() else ""
        if not re.search(
            f"{before}(?:{'|'.join(map(re.escape, self.spellings))}){after}", passage, re.IGNORECASE
        ):
            return 0
        return 1 if re.search(before + re.escape(self.text) + after, passage) else 0.5


def identifiers_in(text: str) -> list[str]:
    bare = (token.lstrip("([\"'‘“`").rstrip("?!,;:.]\"'’”`") for token in text.split())
    whole = (token if "(" in token else token.rstrip(")") for token in bare)
    names = (token.removesuffix("'s").removesuffix("’s") for token in whole)
    return list(dict.fromkeys(filter(_is_identifier, names)))


def is_exact_name(identifier: str) -> bool:
    """Whether its author had it from somewhere. One such as ww2, node.js or $20 is a way of speaking."""
    return not re.fullmatch(r"[a-z\d.+#]+|[$~]\d.*", identifier)


def _is_identifier(token: str) -> bool:
    return bool(_IDENTIFIER.search(token) or _is_code(token) or _CAMEL_CASE.fullmatch(token))


def _is_code(token: str) -> bool:
    return bool(_CODE.fullmatch(token)) and not _QUANTITY.fullmatch(token)
