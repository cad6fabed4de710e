"""What a spreadsheet displays for a number, given its format code (ECMA-376, 18.8.31). Dates come out in ISO form."""

import math
import operator
import re
from collections.abc import Callable
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from ragctl.extract.structure.tables import Typed

# The codes that a file refers to by number alone. Its locale decides the currency, so none is shown.
BUILT_IN_FORMATS = {
    **dict(enumerate(("General", "0", "0.00", "#,##0", "#,##0.00"))),
    **dict(enumerate(("0%", "0.00%", "0.00E+00", "# ?/?", "# ??/??"), 9)),
    **dict.fromkeys((14, 15, 16, *range(27, 32), 36, *range(50, 59)), "yyyy-mm-dd"),
    **dict.fromkeys((18, 20, 32, 34), "h:mm"),
    **dict.fromkeys((19, 21, 33, 35), "h:mm:ss"),
    **dict.fromkeys((5, 6, 37, 38, 41, 42), "#,##0;(#,##0)"),
    **dict.fromkeys((7, 8, 39, 40, 43, 44), "#,##0.00;(#,##0.00)"),
    17: "mmm-yy",
    22: "yyyy-mm-dd h:mm",
    45: "mm:ss",
    46: "[h]:mm:ss",
    47: "mm:ss",
    48: "0.0E+0",
}
_TOKEN = re.compile(r'(?i)"[^"]*"?|\[[^\]]*\]|[\\_*].|general|am/pm|a/p|e[-+]|y+|m+|d+|h+|s+|.', re.DOTALL)
_CONDITION = re.compile(r"\[([<>=]+) *(-?\d+(?:\.\d+)?)\]")
_COMPARISONS: dict[str, Callable[[float, float], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}
_DIGITS = ("0", "#", "?")
_ROUNDING = Context(prec=400, rounding=ROUND_HALF_UP)  # room for any float


class _Section(NamedTuple):
    tokens: list[str]
    condition: tuple[str, float] | None
    calendar: frozenset[
        str
    ]  # the first letters of its date and time fields; w for a weekday, [ for elapsed time


def displayed(number: float, code: str = "General", *, from_1904: bool = False) -> Typed:
    if not math.isfinite(number):
        return Typed("#NUM!", None)
    if code.lower() in ("general", "@", ""):
        return Typed(_general(number), number)
    section, signed = _section_for(number, _sections(code))
    if section.calendar:
        try:
            return _moment(number, section.calendar, from_1904)
        except OverflowError:
            return Typed(_general(number), number)
    text, shown = _numeral(abs(number), section.tokens)
    text = "-" * bool(number < 0 and shown and signed) + " ".join(text.split())
    stored = float(_general(number * 100 ** section.tokens.count("%")))
    return Typed(text, None if shown is None else stored)


def _general(number: float) -> str:
    return f"{number:.15g}"  # as spreadsheets do: 3 and 0.3, not 3.0 and 0.30000000000000004


@lru_cache(maxsize=1024)
def _sections(code: str) -> list[_Section]:
    parts: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        if token == ";":
            parts.append([])
        else:
            parts[-1].append(token)
    numeric = [tokens for tokens in parts[:3] if "@" not in tokens] or [["General"]]
    return [_Section(tokens, _condition(tokens), _calendar(tokens)) for tokens in numeric]


def _condition(tokens: list[str]) -> tuple[str, float] | None:
    match = next(filter(None, map(_CONDITION.fullmatch, tokens)), None)
    return (match[1], float(match[2])) if match and match[1] in _COMPARISONS else None


def _calendar(tokens: list[str]) -> frozenset[str]:
    if any(re.fullmatch(r"(?i)\[(h+|m+|s+)\]", token) for token in tokens):
        return frozenset("[" + "s" * any(token.strip("[")[:1] in ("s", "S") for token in tokens))
    if "#" in tokens or ("0" in tokens and "." not in tokens):  # an unquoted unit: 0 m
        return frozenset()
    fields = {token.lower() for token in tokens if token[0] in "ymdhsYMDHS"}
    letters = {"w" if field.startswith("ddd") else field[0] for field in fields}
    if "0" in tokens and "s" not in letters:
        return frozenset()
    return frozenset(letters)


def _section_for(number: float, sections: list[_Section]) -> tuple[_Section, bool]:
    """The section that applies, and whether a minus sign must be added to what it shows."""
    if any(section.condition for section in sections):
        for section in sections:
            if not section.condition or _COMPARISONS[section.condition[0]](number, section.condition[1]):
                return section, not {"-", "\\-", "(", "\\("} & set(section.tokens[:3])
    if number < 0 and len(sections) > 1:
        # Red is all that marks some negative numbers, and text has no colour.
        return sections[1], not re.search("[-−–(▼▲]|CR|DR", "".join(map(_literal, sections[1].tokens)))
    return sections[2 if number == 0 and len(sections) > 2 else 0], True


def _moment(days: float, fields: frozenset[str], from_1904: bool) -> Typed:
    seconds = round(days * 86400)
    if "[" in fields:
        minutes, second = divmod(abs(seconds), 60)
        text = f"{'-' * (days < 0)}{minutes // 60}:{minutes % 60:02}"
        return Typed(f"{text}:{second:02}" if "s" in fields else text, None)
    # Excel counts a 29 February 1900, which there never was.
    epoch = datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 30 + (days < 60))
    moment = epoch + timedelta(seconds=seconds)
    day, clock = moment.date().isoformat(), moment.strftime("%H:%M:%S" if "s" in fields else "%H:%M")
    timed = bool(fields & {"h", "s"})
    if timed and not fields & {"y", "d"}:
        return Typed(clock if "h" in fields else clock[3:], None)
    if timed and seconds % 86400:
        return Typed(f"{day} {clock}", moment.isoformat())
    if "d" in fields:
        return Typed(day, day)
    if "y" in fields:
        return Typed(day[:7] if "m" in fields else day[:4], day)
    return Typed(moment.strftime("%B" if "m" in fields else "%A"), day)


def _numeral(number: float, tokens: list[str]) -> tuple[str, float | None]:
    """The text, and the number that it shows. A code or a telephone number shows none."""
    places = [at for at, token in enumerate(tokens) if token in _DIGITS]
    if not places:
        text = "".join(
            _general(number) if token.lower() == "general" else _literal(token) for token in tokens
        )
        return text, number
    start, stop = places[0] - (tokens[places[0] - 1 : places[0]] == ["."]), places[-1] + 1
    while "/" in tokens[start : stop + 1] and stop < len(tokens) and tokens[stop] in "/123456789":
        stop += 1
    before, after = ("".join(map(_literal, part)) for part in (tokens[:start], tokens[stop:]))
    pattern = tokens[start:stop]
    thousands = len(after) - len(after := after.lstrip(","))
    exact = Decimal(_general(number)).scaleb(2 * tokens.count("%") - 3 * thousands)
    if "/" in pattern and "?" in pattern:
        return before + _fraction(exact, "".join(map(_literal, pattern))) + after, float(exact)
    if exponent := next((at for at, token in enumerate(pattern) if token.lower() in ("e+", "e-")), 0):
        decimals = exponent - pattern.index(".") - 1 if "." in pattern else 0
        text = f"{float(exact):.{decimals}E}"
        return before + text + after, float(text)
    text, shown = _positional(exact, pattern)
    return before + text + after, shown


def _positional(number: Decimal, pattern: list[str]) -> tuple[str, float | None]:
    point = pattern.index(".") if pattern.count(".") == 1 else len(pattern)
    whole, decimals = pattern[:point], [token for token in pattern[point:] if token in _DIGITS]
    rounded = number.quantize(Decimal(1).scaleb(-len(decimals)), context=_ROUNDING)
    digits, _, fraction = f"{rounded:f}".partition(".")
    digits = digits.lstrip("0").zfill(whole.count("0"))
    fraction = fraction.rstrip("0").ljust(decimals.count("0"), "0")
    is_code = whole.count("0") > 2 and not decimals and "," not in whole
    if any(token not in _DIGITS and token != "," for token in whole):
        digits = _interleaved(digits, whole)
        is_code = not decimals and (is_code or "-" in digits)  # but # ##0 only groups its digits
    elif "," in whole and digits:
        digits = f"{int(digits):,}"
    return f"{digits}.{fraction}" if fraction else digits, None if is_code else float(rounded)


def _interleaved(digits: str, pattern: list[str]) -> str:
    """Fills 000-0000 from the right. The first place takes the digits that are left over."""
    parts = []
    for token in reversed(pattern[1:]):
        if token in _DIGITS:
            parts.append(digits[-1:])
            digits = digits[:-1]
        elif digits:
            parts.append(_literal(token))
    return digits + "".join(reversed(parts))


def _fraction(number: Decimal, pattern: str) -> str:
    above, _, below = pattern.partition("/")
    if below.isdigit() and int(below):
        numerator, denominator = round(number * int(below)), int(below)
    else:
        numerator, denominator = (
            Fraction(number).limit_denominator(10 ** len(below) - 1 or 1).as_integer_ratio()
        )
    if " " not in above:
        return f"{numerator}/{denominator}"
    whole, numerator = divmod(numerator, denominator)
    return f"{whole or ''} {numerator}/{denominator}".strip() if numerator else str(whole)


def _literal(token: str) -> str:
    if token.startswith("[$"):  # a currency and its locale: [$€-407]
        return token[2:-1].partition("-")[0]
    if token[0] in "[_*":  # a colour, a condition or padding
        return ""
    return token.strip('"') if token[0] == '"' else token.removeprefix("\\")
