"""Printed characters as a person would type them, and lines joined with their broken words mended."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise

from ragctl.extract.structure.scripts import subscript, superscript

UNSPACED = re.compile("[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")
RIGHT_TO_LEFT = re.compile("[\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
SENTENCE_END = re.compile(r"[.!?:。！？][\"'”’)\]]*(?:\[\d+\])?$")
MARKER = r"(?:[•◦▪■●○‣☐☒]|[-–*]|\(?(?:\d{1,2}|[a-z]|[ivx]{2,4})[.)])"
ITEM = re.compile(rf"(?:[•◦▪■●‣]|{MARKER}\s)\s*\S")
OPTION = re.compile(r"[-−]{1,2}[A-Za-z?]|[-−]\d(?:,|$)")

_PRESENTATION_FORMS = re.compile("[\u2f00-\u2fdf\ufb00-\ufdff\ufe70-\ufefc\U0001d400-\U0001d7ff]+")
# The private range has the pieces of tall brackets.
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1f\xad\u200b\uf8e5-\uf8fe\ufeff\ufffe\uffff]")
_LOOSE_ACCENT = re.compile("(?<!\\S)[\u0300-\u036f]+")
_STRUCK_BEFORE = re.compile("(?:\u0338\\s*|/(?=∈))([=<>≤≥≡≈≅∼∈∋⊂⊃⊆⊇∃|∥→⇒⇔])")  # as TeX prints ≠
_TIGHT_MARKER = re.compile(r"^(\d{1,2}\.(?=[A-Z][a-z])|•(?=\w))")  # it fills its item's indent
_ACCENT_BEFORE = re.compile("([¨´])([aeiouAEIOU])")  # as TeX prints an accented letter
_SYMBOL_BULLET = re.compile(
    "^[\uf0a7\uf0b7\uf0d8\uf076]"
)  # Word's bullets, in the private range of its fonts
_TAKES_FOOTNOTE = re.compile(r"(?:^|[^\W\d]{4}\)?|[.,;:!?”’\"])\s*$")  # units and variables are shorter
_NO_SCRIPT = re.compile(r"st|nd|rd|th|e|er|re|o|a|TM|\W+")
_ADDRESS = re.compile(r"(?:://|www\.)\S*$")


def plain(text: str) -> str:
    if not (text.isascii() and text.isprintable()):
        text = text.rstrip()
        text = text[:-1] + "-" if text.endswith(("\xad", "\ufffe", "\u2010")) else text
        text = _PRESENTATION_FORMS.sub(lambda forms: unicodedata.normalize("NFKC", forms[0]), text)
        text = _ACCENT_BEFORE.sub(_accented, text)
        text = _STRUCK_BEFORE.sub(lambda pair: unicodedata.normalize("NFC", pair[1] + "\u0338"), text)
        text = _SYMBOL_BULLET.sub("•", _LOOSE_ACCENT.sub("", _INVISIBLE.sub("", text)))
    text = " ".join(text.split())
    return text if text[:1].isalpha() else _TIGHT_MARKER.sub(r"\1 ", text)


def _accented(pair: re.Match[str]) -> str:
    return unicodedata.normalize("NFC", pair[2] + unicodedata.normalize("NFKD", pair[1]).strip())


def raised_or_lowered(before: str, script: str, *, raised: bool) -> str:
    """`before` and then `script`: 10⁶, H₂O, 10^(x), or a footnote's mark as [1]."""
    if _NO_SCRIPT.fullmatch(script):
        return before + script
    if raised and re.fullmatch(r"\d+(?:,\d+)*,?", script) and _TAKES_FOOTNOTE.search(before):
        return f"{before.rstrip()}[{script}]" + ("" if before else " ")
    return before.rstrip() + (superscript if raised else subscript)(script)


def joined(lines: Sequence[str], context: str = "") -> str:
    """`context` is nearby text in lower case, which shows whether a word has a hyphen of its own."""
    return "".join(_before(above, below, context) for above, below in pairwise(lines)) + "".join(lines[-1:])


def _before(above: str, below: str, context: str) -> str:
    last = above[-1]
    if last in "-/." and _ADDRESS.search(above) and (last == "-" or _continues_address(above, below)):
        return above
    if last in "–—" and above[-2:-1].isalnum():
        return above
    if last == "-" and above[-2:-1].isalnum():
        # The hyphen stays in a name or a number, and where the document spells the word with one.
        head, tail = re.split(r"[^\w-]", above[-40:])[-1], re.split(r"\W", below[:40], maxsplit=1)[0]
        if tail in ("and", "or", "und", "oder") and head[:-1].lower() + tail not in context:
            return above + " "  # pre- and post-flight
        same_case = below[0].islower() or (head.isupper() and tail.isupper() and tail.isalpha())
        broken = above[-2].isalpha() and same_case and (head + tail).lower() not in context
        return above[:-1] if broken else above
    return above if last > "\u2fff" and UNSPACED.match(last) and UNSPACED.match(below) else above + " "


def _continues_address(above: str, below: str) -> bool:
    return below[0].islower() and (
        above.endswith(("www.", "//")) or bool(re.match(r"\S*[/)]|\S+\.\w", below))
    )
