"""Raised and lowered text, written so that 10⁶ never reads as 106."""

import re

_RAISED = dict(zip("0123456789+-−–=()ni", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾ⁿⁱ", strict=True))
_LOWERED = dict(zip("0123456789+-−–=()", "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎", strict=True))
# Ordinals, trade marks and footnote marks mean the same on the line.
_READS_AS_IT_IS = re.compile(r"st|nd|rd|th|er|re|ème|TM|\[.*\]|[®©™°ºª*†‡¹²³]+")


def superscript(text: str) -> str:
    return text if _READS_AS_IT_IS.fullmatch(text) else _shifted(text, _RAISED, "^")


def subscript(text: str) -> str:
    return _shifted(text, _LOWERED, "_")


def _shifted(text: str, forms: dict[str, str], sign: str) -> str:
    return "".join(forms[char] for char in text) if set(text) <= forms.keys() else f"{sign}({text})"
