"""What a statement must have exactly as its sources do: numbers, identifiers, names, and words that turn a sense."""

import re
import unicodedata

from ragctl.text.dates import MONTHS, WEEKDAYS
from ragctl.text.dictionary import is_english
from ragctl.text.identifiers import identifiers_in
from ragctl.text.words import STOP_WORDS, stems

_CARDINALS = "zero one two three four five six seven eight nine ten eleven twelve"
_ORDINALS = "zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_TEENS = "thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety hundred"
_SPELLED = {word: n for n, word in enumerate(f"{_CARDINALS} {_TEENS}".split())} | {
    word: 10 * n for n, word in enumerate(_TENS.split(), 2)
}
# These are more often a pronoun, a unit or a place in the answer than a number that it asserts.
_LOOSELY_SPELLED = {"one": 1, "a": 1, "an": 1} | {word: n for n, word in enumerate(_ORDINALS.split())}
_STRICTLY, _LOOSELY = _SPELLED | {"one": "one"}, _SPELLED | _LOOSELY_SPELLED
_COMPOUND = re.compile(rf"\b({_TENS.replace(' ', '|')})-({_CARDINALS.replace(' ', '|')})\b", re.IGNORECASE)
_GROUPED = r"[1-9]\d{0,2}(?:(?:,\d{3})+(?:\.\d+)?|(?:[. '’]\d{3})+(?:,\d+)?)(?![\d.,]?\d)"
_NUMBER = re.compile(rf"(?P<sign>(?<![^\s(])-)?(?:(?P<grouped>{_GROUPED})|\d+(?:[.,]\d+)*)")
_AMOUNT = re.compile(rf"[$€£¥]?(?:{_NUMBER.pattern})[$€£¥%]?(?:/[a-z]{{3,}})?")  # as in $20/month
_ON_THE_HOUR = re.compile(r"(?<=\d):00\b")
_SUPERSCRIPT = re.compile("[⁻⁰¹²³⁴-⁹]+")
_LETTERS = re.compile(r"[^\W\d_]+")
_WORD = re.compile(r"[^\W_]+")
_WITHIN_A_SENTENCE = re.compile(r"(?<=[\w,] )[^\W_]{2,}")
_FULL_NAME = re.compile(r"^([A-Z][a-z]+) ([A-Z][a-z]+)")
_NEGATION = re.compile(
    r"\b(?:not|no|never|cannot|without|neither|nor|unless|except|nicht|kein\w{0,2}|ohne|pas|sans|senza)\b"
    r"|\bnon |n['’]t\b",
    re.IGNORECASE,
)
_DIRECTION = re.compile(
    r"\b(?:over|under|above|below|before|after|until|since|within|more|less|fewer|least|most|up to|only|always"
    r"|must|may)\b|[<>≤≥]",
    re.IGNORECASE,
)
_SYMBOL = re.compile(r" ?(°\s?[CF]|[a-zA-Zµ]{1,3}\b)")
_UNITS = stems("second minute hour day week month year inch mile gallon")
_SHORT_UNITS = {"sec": "second", "min": "minute", "hr": "hour", "wk": "week", "yr": "year"}
# Their letter case matters: 5 mW is not 5 MW.
_SYMBOLS = {*"°C °F bar psi kPa mm cm km mg kg ml mA mV kV mW kW MW Hz kHz MHz GHz kB MB GB TB Mb Gb".split()}  # noqa: SIM905
_UNIT_REACH = 3  # words, as in "30 full calendar days"
_CURRENCY = re.compile("[$€£¥]")


def numbers(text: str, *, loosely: bool = False) -> set[str]:
    """Each in one spelling, with its sign: 1,200.50 and 1 200,5 are both "1200.5", and "six" is "6"."""
    return {_spelling(number) for number in _NUMBER.finditer(_in_digits(text, loosely=loosely))}


def words_alone(text: str) -> set[str]:
    """Its stems, less those that are numbers."""
    return {stem for stem in stems(text) if not stem.isdigit()}


def unknown_months(statement: str, known: str) -> set[str]:
    """Those that `known` has neither by name nor in a date."""
    words = _WITHIN_A_SENTENCE.findall(statement)
    return {
        month
        for n, month in enumerate(MONTHS, 1)
        if month in words
        and not re.search(rf"\b{month[:3]}|(?<!\d)0?{n}[-/.]\d|\d[-/.]0?{n}(?!\d)", known, re.IGNORECASE)
    }


def unknown_names(statement: str, known: str, *, by_capitals: bool) -> set[str]:
    """Its identifiers that `known` lacks, and with `by_capitals` its names. A date's words may be worked out."""
    identifiers = (name for name in identifiers_in(statement) if not _AMOUNT.fullmatch(name))
    missing = {
        name for name in identifiers if not re.search(rf"{re.escape(name)}(?!-?\w)", known, re.IGNORECASE)
    }
    words = stems(f"{known} {' '.join(MONTHS + WEEKDAYS)} am pm")
    within = _WITHIN_A_SENTENCE.findall(statement)
    # An opening word is a name too, where it takes the place of someone's first name.
    within += [
        first for first, last in _FULL_NAME.findall(statement) if re.search(rf"[A-Z]\w+ {last}", known)
    ]
    strange = (word for word in _WORD.findall(statement) if word[0].isupper() and not stems(word) <= words)
    return missing | {
        word for word in strange if by_capitals and (word in within or not is_english(word.lower()))
    }


def unturned(text: str) -> str:
    """Less the words that `is_turned` compares."""
    return _DIRECTION.sub(" ", re.sub(rf"\w*n['’]t\b|{_NEGATION.pattern}", " ", text, flags=re.IGNORECASE))


def amounts(text: str) -> set[str]:
    """Its numbers that have a unit or a currency."""
    return {number for number, units in _units(text).items() if units}


def has_other_units(statement: str, source: str) -> bool:
    """Whether a number of both has a unit or a currency in the statement, and only others in the source."""
    theirs = _units(source)
    return any(units and theirs.get(n) and not units & theirs[n] for n, units in _units(statement).items())


def is_negated(text: str) -> bool:
    return _NEGATION.search(text) is not None


def is_turned(copy: str, sentence: str) -> bool:
    """Whether a near copy of a sentence differs from it in a negation, a bound or a word such as "must"."""
    said, meant = (_DIRECTION.findall(text.lower()) for text in (copy, sentence))
    return is_negated(copy) != is_negated(sentence) or said != meant


def _in_digits(text: str, *, loosely: bool = False) -> str:
    text = unicodedata.normalize("NFKC", _SUPERSCRIPT.sub(r"^\g<0>", text)).replace("−", "-")
    text = _COMPOUND.sub(lambda words: str(sum(_SPELLED[word.lower()] for word in words.groups())), text)
    spelled = _LOOSELY if loosely else _STRICTLY
    return _ON_THE_HOUR.sub("", _LETTERS.sub(lambda word: str(spelled.get(word[0].lower(), word[0])), text))


def _spelling(number: re.Match[str]) -> str:
    digits = number[0].removeprefix("-")
    if number["grouped"]:
        digits = digits.replace(next(char for char in digits if not char.isdigit()), "")
    whole, _, fraction = digits.replace(",", ".").partition(".")
    if "." not in fraction:  # or it is a version or an address
        whole, fraction = whole.lstrip("0") or "0", fraction.rstrip("0")
    return (number["sign"] or "") + whole + f".{fraction}" * bool(fraction)


def _units(text: str) -> dict[str, set[str]]:
    text, found = _in_digits(text), dict[str, set[str]]()
    for number in _NUMBER.finditer(text):
        following = _LETTERS.findall(re.split(r"[\d.,;]", text[number.end() :], maxsplit=1)[0])[:_UNIT_REACH]
        following = [_SHORT_UNITS.get(word.lower().removesuffix("s"), word) for word in following]
        units = [stem for word in following if word not in STOP_WORDS for stem in stems(word) & _UNITS]
        signs = _CURRENCY.findall(text[max(number.start() - 1, 0) : number.end() + 2])
        symbol = _SYMBOL.match(text, number.end())
        symbols = {symbol[1].replace(" ", "")} & _SYMBOLS if symbol else set()
        found.setdefault(_spelling(number), set()).update(symbols or units[:1], signs)
    return found
