"""What a claim must have exactly as its source does: figures, identifiers, names, and words that turn a sense."""

import re
import unicodedata

from ragctl.text.identifiers import identifiers_in
from ragctl.text.words import STOP_WORDS, stems

_NUMBER_WORDS = "zero one two three four five six seven eight nine ten eleven twelve"
# "One" is more often a pronoun.
_SMALL_NUMBERS = {word: str(number) for number, word in enumerate(_NUMBER_WORDS.split()) if word != "one"}
_LARGE_NUMBER = (
    r"[a-z]+teen|twenty|thirty|forty|fifty|(?:six|seven|eigh|nine)ty|hundred|thousand|[a-z]+illion"
)
_BOUND = (
    r"over|under|above|below|before|after|until|since|within|(?:more|less|fewer) than|at (?:least|most)|up to"
)
_FIGURE = re.compile(
    rf"""(?:\b(?P<bound>{_BOUND.replace(" ", "[ ]")})[ ]|(?P<sign_of_bound>[<>≤≥])[ ]?)?
    (?P<number>(?:(?<![\w.])[-+±])?[$€£¥]?(?:\d+(?:[.,:/^]\d+)*|\b(?:{_LARGE_NUMBER})\b))
    [ -]?(?P<unit>%|°[ ]?[CF]?|[^\W\d_]+(?:/[^\W\d_]+)?)?""",
    re.VERBOSE,
)
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}\b)")
_SUPERSCRIPT = re.compile("[⁻⁰¹²³⁴-⁹]+")
_LETTERS = re.compile(r"[^\W\d_]+")
_NEGATION = re.compile(
    r"\b(?:not|no|never|cannot|without|neither|nor|unless|except)\b|n['’]t\b", re.IGNORECASE
)
_DIRECTION = re.compile(rf"\b(?:{_BOUND}|more|less|only|always|must|may)\b", re.IGNORECASE)


def mismatches(claim: str, source: str, known: str = "") -> set[str]:
    """What `claim` has and `source` lacks. A name or an identifier may also come from `known`, such as a label."""
    around = f"{known}\n{source}"
    names = {
        word for word in _LETTERS.findall(claim) if word != word.lower() and not stems(word) <= stems(around)
    }
    identifiers = set(identifiers_in(claim)) - set(identifiers_in(around))
    directions = {*_DIRECTION.findall(claim.lower())} - {*_DIRECTION.findall(source.lower())}
    negation = {"not"} if bool(_NEGATION.search(claim)) != bool(_NEGATION.search(source)) else set()
    return names | identifiers | directions | negation | (figures(claim) - figures(source) - figures(known))


def figures(text: str) -> set[str]:
    """Each number with its bound, sign and unit, in one spelling: "over -20 °C", "3 day"."""
    for identifier in identifiers_in(text):
        text = text.replace(identifier, " , ")
    text = _SUPERSCRIPT.sub(r"^\g<0>", text)
    text = _THOUSANDS.sub("", unicodedata.normalize("NFKC", " ".join(text.split())).replace("−", "-"))
    text = _LETTERS.sub(lambda word: _SMALL_NUMBERS.get(word[0].lower(), word[0]), text)
    text = _DIRECTION.sub(lambda word: word[0].lower(), text)
    found = set()
    for figure in _FIGURE.finditer(text):
        unit = (figure["unit"] or "").replace(" ", "")
        unit = (
            "" if unit in STOP_WORDS and len(unit) > 1 else unit.removesuffix("s") if len(unit) > 3 else unit
        )
        found.add(
            " ".join(filter(None, [figure["bound"] or figure["sign_of_bound"], figure["number"], unit]))
        )
    return found
