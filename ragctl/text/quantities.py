"""The one reader of amounts as documents write them: 1.234,50 €, (200.00), 200.00-, 16 bar, 7:30."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import NamedTuple

_MAX_DIGITS = 15  # more do not fit a float, and are an account or card number
_LOCALES = {".": ("en_US", "en_IN"), ",": ("de_DE",)}  # by their decimal mark
_SCALES = {"k": 1e3, "thousand": 1e3, "million": 1e6, "billion": 1e9, "bn": 1e9}
_MONEY_SCALES = _SCALES | {"m": 1e6, "b": 1e9}
_CODES = {"$": "USD", "US$": "USD", "€": "EUR", "£": "GBP", "¥": "JPY", "₹": "INR"}
_MINUS, _SYMBOL = "[-−–—‐‑]", "[$£€¥₹₩₽₺₪฿]"
_QUANTITY = re.compile(
    rf"""'?(?P<opening>\(|(?:\+|{_MINUS})\ ?)?
    (?:(?P<currency>[A-Z]{{0,2}}{_SYMBOL}|[A-Z]{{3}}|kr\.?|Fr\.|Rs\.?)\ ?)?
    (?P<late_opening>\(|{_MINUS}\ ?)?
    (?P<digits>[0-9]+(?:[.,][0-9]+|['’\ ][0-9]{{3}})*|\.[0-9]+)(?P<exponent>[eE][-+][0-9]{{1,2}})?
    (?:[.,]{_MINUS}{{1,2}}|st|nd|rd|th)?  # 200,- is two hundred exactly
    (?P<closing>\)|\ ?{_MINUS})?
    (?:(?P<space>\ ?)(?!(?i:CR|DR)\b|[⁰-⁹¹²³¼-¾⅐-⅞])
       (?P<unit>[%‰"]|{_SYMBOL}|°\ ?[CF]?|[^\W\d_]{{1,10}}(?:[/·][^\W\d_]{{1,6}})?))?
    (?P<late_closing>\)|{_MINUS})?
    (?:\ ?(?P<side>(?i:CR|DR))\.?)?""",
    re.VERBOSE,
)
_MONEY = rf"[A-Z]{{0,2}}{_SYMBOL}|\b[A-Z]{{3}}\b"
_IN_A_TEXT = re.compile(
    rf"""(?<![^\W_])(?<![0-9][-.,/:'’])(?P<opening>\(|[-−](?=\S))?(?:(?P<leading>{_MONEY})\s?)?(?P<late_opening>[-−])?
    (?P<digits>[0-9]+(?:[.,'’][0-9]+|[\ \xa0\u202f][0-9]{{3}}(?![0-9]))*)(?![-/:]?[0-9])
    (?:\s(?P<scale>thousand|million|billion)\b)?(?:\s?(?P<trailing>%|{_MONEY})(?!\s?[0-9]))?(?P<closing>\))?""",
    re.VERBOSE,
)
_DURATION = re.compile(rf"({_MINUS})?(?:(\d{{1,5}}):)?(\d{{1,5}}):([0-5]\d(?:\.\d+)?)(?: ?h)?", re.ASCII)
_SPELLED_DURATION = re.compile(r"(\d+) ?h(?:ours?|rs?)?(?: ?([0-5]?\d) ?(?:m|mins?|minutes?)?)?", re.ASCII)


class Quantity(NamedTuple):
    values: dict[str, float]  # under each decimal mark that allows its digits
    unit: str = ""
    unit_leads: bool = False
    side: str = ""  # CR or DR


class Duration(NamedTuple):
    value: float  # in the unit of its first field, so 7:30 is 7.5
    fields: int


def quantity(text: str) -> Quantity | None:
    if not (match := _QUANTITY.fullmatch(text)):
        return None
    digits, unit, currency = match["digits"], match["unit"] or "", match["currency"] or ""
    marks = "".join(match[name] or "" for name in ("opening", "late_opening", "closing", "late_closing"))
    marks = marks.replace(" ", "").lstrip("+")
    is_code = re.match("0[0-9]", digits) or (digits.isdigit() and len(digits) > _MAX_DIGITS)
    is_seat = (
        len(unit) == 1 and unit.isupper() and unit not in "VW" and not (match["space"] or currency)
    )  # 12A
    is_model = len(currency) == 3 and currency.isalpha() and not is_currency(currency)
    if is_code or is_seat or is_model or unit.lower() in ("am", "pm"):
        return None
    if not re.fullmatch(rf"\(\)|{_MINUS}?", marks) or (
        match["closing"] and unit.isalpha() and not match["space"]
    ):
        return None
    scale = (_MONEY_SCALES if currency else _SCALES).get(unit.lower())
    factor = (-1 if marks else 1) * (scale or 1) * float(f"1{match['exponent'] or ''}")
    values = {point: float(f"{number * factor:.15g}") for point, number in _numbers(digits).items()}
    unit = currency or ("" if scale else unit)
    return Quantity(values, unit, bool(currency), (match["side"] or "").upper()) if values else None


def amounts_in(text: str) -> Iterator[tuple[tuple[int, int], Quantity]]:
    """Each number of a running text, with its place. 2 100.00 may be a count beside a price, so it gives all three."""
    for match in _IN_A_TEXT.finditer(text):
        units = {
            name: unit
            for name in ("leading", "trailing")
            if (unit := match[name]) and (unit == "%" or is_currency(unit))
        }
        # "two (2) years" is no debt.
        is_bracketed = (
            match["opening"] == "(" and match["closing"] and not match["digits"].isdigit() and not units
        )
        is_negative = is_bracketed or match["late_opening"] or (match["opening"] or "(") != "("
        start = match.start() if is_negative else match.start("leading" if "leading" in units else "digits")
        end = (
            match.end()
            if is_bracketed
            else max(match.end("digits"), match.end("scale"), match.end("trailing") * ("trailing" in units))
        )
        digits = re.sub(r"\s", " ", match["digits"])
        if found := quantity("-" * bool(is_negative) + f"{digits} {match['scale'] or ''}".strip()):
            yield (start, end), found._replace(unit=next(iter(units.values()), ""))
        for part in re.finditer(r"\S+", digits) if " " in digits else ():
            if found := quantity(part[0]):
                yield (match.start("digits") + part.start(), match.start("digits") + part.end()), found


def duration(text: str) -> Duration | None:
    if match := _DURATION.fullmatch(text):
        fields = [float(field) for field in match.groups()[1:] if field]
        value = sum(field / 60**place for place, field in enumerate(fields))
        return Duration(-value if match[1] else value, len(fields))
    match = _SPELLED_DURATION.fullmatch(text)
    return Duration(int(match[1]) + int(match[2] or 0) / 60, 2) if match else None


def plain_unit(unit: str) -> str:
    """The same for € and EUR, for kg and KG, and for day and days."""
    unit = _CODES.get(unit, unit)
    return unit.lower().removesuffix("s") if len(unit) > 1 else unit


def is_currency(text: str) -> bool:
    return text in _currencies() or bool(re.fullmatch(f"[A-Z]{{0,2}}{_SYMBOL}", text))


def _numbers(digits: str) -> dict[str, float]:
    digits = re.sub("['’ ]", "", digits)  # these can only group
    if digits.isdigit():
        return dict.fromkeys(_LOCALES, float(digits))
    if single := re.fullmatch(r"\d*([.,])(?:\d\d?|\d{4,})|0?([.,])\d+", digits):  # spares Babel the commonest
        return {single[1] or single[2]: float(digits.replace(",", "."))}
    from babel.numbers import NumberFormatError, parse_decimal

    found = {}
    for point, locales in _LOCALES.items():
        whole, _, fraction = digits.partition(point)
        for locale in locales if fraction.isdigit() or not fraction else ():
            with suppress(NumberFormatError):
                found[point] = float(f"{parse_decimal(whole, locale, strict=True)}.{fraction}")
                break
    return found


@cache
def _currencies() -> frozenset[str]:
    from babel.numbers import list_currencies

    return frozenset(list_currencies())
