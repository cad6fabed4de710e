"""Roff's backslash escapes, as the characters that they print."""

import html.entities
import re
import unicodedata
from collections.abc import Mapping

JOIN = "\0"  # stands for \c: the next line goes on with no space

_NAME = r"(?:\(..|\[[^\]]*\]|.)"
_ESCAPE = re.compile(
    rf"""\\(?: (?P<glyph> \(.. | \[[^\]]*\] | C'[^']*' )
             | \*(?P<string> {_NAME} )
             | N'(?P<code> \d{{1,3}} )'
             | h'(?P<motion> [^']* )'
             | [fFgkmMVY]{_NAME} | n[-+]?{_NAME} | s[-+]?(?:\(\d\d|\[[^\]]*\]|'[^']*'|[1-3]\d|\d)
             | [AbBDHlLoRSvwxXZ](?P<quote>.).*?(?P=quote)
             | (?P<single> . ) )""",
    re.VERBOSE,
)
_SINGLES = {"e": "\\", "E": "\\", "c": JOIN, "t": "\t", **dict.fromkeys("~0", " ")}
_SINGLES |= dict.fromkeys("&%|^:/,)adprzu{}", "")
_GLYPH_LIST = """
    em — en – hy - mi - pl + eq = bu • aq ' dq " lq “ rq ” oq ‘ cq ’ Bq „ bq ‚ Fo « Fc » fo ‹ fc › ga ` aa ´
    ha ^ ti ~ a^ ^ a~ ~ rs \\ sl / ba | br | or | bv | ul _ ru _ at @ sh # Do $ lB [ rB ] lC { rC } la < ra >
    co © rg ® tm ™ de ° sc § ps ¶ dg † dd ‡ ct ¢ Po £ Eu € eu € Ye ¥ mu × di ÷ +- ± <= ≤ >= ≥ != ≠ == ≡ ~= ≈
    ~~ ≈ ap ~ -> → <- ← <> ↔ rA ⇒ lA ⇐ ua ↑ da ↓ if ∞ sr √ no ¬ ** * fm ′ sd ″ pc · md · mc µ 12 ½ 14 ¼ 34 ¾
    S1 ¹ S2 ² S3 ³ ss ß ae æ AE Æ oe œ OE Œ /o ø /O Ø /l ł /L Ł r! ¡ r? ¿ OK ✓ sq □ ci ○ ff ff fi fi fl fl
    *a α *b β *g γ *d δ *e ε *h θ *l λ *m μ *p π *s σ *t τ *w ω *D Δ *S Σ *W Ω""".split()  # noqa: SIM905
_GLYPHS = dict(zip(_GLYPH_LIST[::2], _GLYPH_LIST[1::2], strict=True))
_ACCENTS = {":": "uml", "'": "acute", "`": "grave", "^": "circ", "~": "tilde", ",": "cedil", "o": "ring"}
_CODE_POINTS = re.compile(r"u(?:[0-9A-F]{4}|[1-9A-F][0-9A-F]{4})(?:_[0-9A-F]{4})*")
PREDEFINED = {"lq": "“", "rq": "”", "Lq": "“", "Rq": "”", "q": '"', "R": "®", "Tm": "™", "Ba": "|", "Am": "&"}
PREDEFINED |= {"Lt": "<", "Gt": ">", "Le": "≤", "Ge": "≥", "Ne": "≠", "Pm": "±"}


def printed(text: str, strings: Mapping[str, str]) -> str:
    """`strings` are those that the page has defined, with their own escapes already printed."""

    def replace(escape: re.Match[str]) -> str:
        if name := escape["glyph"]:
            return _glyph(name[2:-1] if name[0] == "C" else _bare(name))
        if name := escape["string"]:
            return strings.get(_bare(name), "")
        if escape["code"]:
            return chr(int(escape["code"]))
        if escape["motion"]:
            return "" if escape["motion"].startswith("-") else " "
        return _SINGLES.get(escape["single"], escape["single"] or "")

    return _ESCAPE.sub(replace, text) if "\\" in text else text


def _bare(name: str) -> str:
    return name[1:] if name[0] == "(" else name[1:-1] if name[0] == "[" else name


def _glyph(name: str) -> str:
    if name in _GLYPHS:
        return _GLYPHS[name]
    if _CODE_POINTS.fullmatch(name):
        return unicodedata.normalize("NFC", "".join(chr(int(point, 16)) for point in name[1:].split("_")))
    if re.fullmatch(r"char\d{1,3}", name):
        return chr(int(name[4:]))
    if len(name) == 2 and name[0] in _ACCENTS:
        return html.entities.html5.get(f"{name[1]}{_ACCENTS[name[0]]};", name[1])
    return ""
