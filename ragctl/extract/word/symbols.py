"""Symbol fonts, which draw a tick or a Greek letter where the file says "þ" or "m"."""

from ragctl.extract.word.numbering import BULLET

TICKED, UNTICKED = "☒", "☐"
_FONTS = {
    "symbol": dict(
        zip(
            "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz-£¥«¬®°±³´·¸¹º»ÆÒÓÔÖ×åò",
            "ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖαβχδεφγηιϕκλμνοπθρστυϖωξψζ-≤∞↔←→°±≥×•÷≠≡≈∅®©™√·∑∫",
            strict=True,
        )
    ),
    "wingdings": {
        **dict.fromkeys("opqr¨¡", UNTICKED),
        **dict.fromkeys("xýþ", TICKED),
        **dict(zip("üûàèßçJL§Ø(*ln", "✓✗→→←←☺☹▪➢☎✉●■", strict=True)),
    },
    "wingdings 2": {
        **dict.fromkeys("£*\x99", UNTICKED),
        **dict.fromkeys("QRST", TICKED),
        "P": "✓",
        "O": "✗",
    },
    "webdings": {"a": "✓", "r": "✗", "c": UNTICKED},
}
_PRIVATE = range(0xF000, 0xF100)  # where Word keeps a symbol font's characters


def as_drawn(text: str, font: str) -> str:
    drawn = _FONTS.get(font.lower())
    if drawn is None:
        return text
    codes = (chr(ord(char) & 0xFF) if ord(char) in _PRIVATE else char for char in text)
    has_digits = font.lower() == "symbol"  # the others are all pictures
    return "".join(drawn.get(code, code if has_digits or ord(code) > 0xFF else " ") for code in codes)


def bullet(text: str, font: str) -> str:
    """A checklist's boxes say something. Other bullets are all alike."""
    drawn = as_drawn(text, font).strip()
    return f"{BULLET} {drawn}" if drawn in (TICKED, UNTICKED, "☑", "✗") else BULLET


def check_box(ticked: bool) -> str:
    return f" {TICKED if ticked else UNTICKED} "
