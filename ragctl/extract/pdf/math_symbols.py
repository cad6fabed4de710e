"""What the glyphs of TeX's mathematical fonts stand for.

Many PDFs do not say, and PDFium then gives a glyph's place in its font: a prime reads as 0, and ≠ as 6=.
"""

import re

NOTHING = "\u200b"  # dropped with the other invisible characters
_UNKNOWN = "\ufffd"
_STRUCK = "\u0338"  # TeX draws it before the sign that it negates


def _run(first: int, symbols: str) -> dict[int, str]:
    return dict(enumerate(symbols, first))


_SYMBOLS = _run(0x30, f"′∞∈∋△▽{_STRUCK}{NOTHING}∀∃¬∅ℜℑ⊤⊥") | _run(0x68, "⟨⟩|‖")
_ITALIC = _run(0x22, "εϑϖϱςφ") | {0x2C: NOTHING, 0x60: "ℓ"}
_LARGE = (
    _run(0x00, "()[]⌊⌋⌈⌉{}⟨⟩|‖/\\()()[]⌊⌋⌈⌉{}⟨⟩/\\()[]⌊⌋⌈⌉{}⟨⟩/\\/\\()[]")
    | _run(0x38, "{}")
    | _run(0x44, "⟨⟩⨆⨆∮∮⨀⨀⨁⨁⨂⨂∑∏∫⋃⋂⨄⋀⋁∑∏∫⋃⋂⨄⋀⋁∐∐")
    | _run(0x68, "[]⌊⌋⌈⌉{}√√√√√")
)
_AMS = _run(0x03, "□■") | _run(0x2E, "≲") | {0x26: "≳", 0x36: "≤", 0x3E: "≥", 0x58: "✓", 0x5C: "∠", 0x5D: "∡"}
_AMS_NEGATED = _run(0x28, "⊊⊋⊈⊉∦∤") | {0x3F: "∅", 0x40: "∄"}

_LARGE_FONT = re.compile("CMEX|MathExtension")
_FONTS = (
    (re.compile("CMB?SY|MathSymbols"), _SYMBOLS),
    (re.compile("CMMI|MathItalic"), _ITALIC),
    (re.compile("MSAM"), _AMS),
    (re.compile("MSBM"), _AMS_NEGATED),
)


def has_large_symbols(font: str) -> bool:
    return _LARGE_FONT.search(font) is not None


def symbol_at(font: str, place: int) -> str | None:
    """None if the font is not one of TeX's."""
    if has_large_symbols(font):
        return _LARGE.get(place, NOTHING)  # the others are accents, and the lengths of tall brackets
    return next((symbols.get(place, _UNKNOWN) for name, symbols in _FONTS if name.search(font)), None)
