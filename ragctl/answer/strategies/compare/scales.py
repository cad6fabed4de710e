"""What English comparatives measure, and which way: "cheaper" is a lower price. And the amounts that they compare."""

import re
from decimal import Decimal
from typing import NamedTuple

from ragctl.text.identifiers import identifiers_in
from ragctl.text.words import STOP_WORDS

# The nouns that name each measure, then the words for more of it, and for less.
_MEASURES = [
    ("price cost fee rate", "dearer pricier expensive costly", "cheaper cheapest"),
    ("weight mass weighs", "heavier heaviest weigh", "lighter lightest"),
    ("noise sound", "louder loudest noisier noisiest noisy", "quieter quietest"),
    ("temperature", "hotter hottest warmer", "colder coldest cooler"),
    ("power motor output", "powerful stronger", "weaker"),
    ("efficiency", "efficient", ""),
    ("height", "taller tallest", ""),
    ("width", "wider widest", "narrower"),
    ("depth", "deeper deepest", "shallower"),
    ("length duration", "longer longest", "shorter shortest"),
    ("size capacity volume area", "bigger biggest larger largest", "smaller smallest"),
    ("speed", "faster fastest quicker", "slower slowest"),
    ("date year", "later newer newest younger last", "earlier earliest older oldest sooner first"),
    ("", "more most higher highest greater greatest steeper", "less least fewer fewest lower lowest"),
]
COMPARATIVE = "(?:{}|better|best|worse)".format(
    "|".join(
        word
        for _, *ends in _MEASURES
        for word in " ".join(ends).split()
        if word.endswith(("er", "st", "more", "less"))
    )
)
MEASURE_NOUNS = " ".join(nouns for nouns, *_ in _MEASURES)
# What may follow a number: its unit, and what that is counted by.
UNIT = (
    r"(?: ?(?P<unit>%|° ?[CF]?|(?!(?:per|an?) )[^\W\d_][\w²³/]*))?"
    r"(?: (?:per |an? (?=hour|day|night|week|month|year))(?P<per>[a-z]+))?"
)
_AMOUNT = re.compile(
    r"(?<![\w.])(?P<sign>[-−])?(?P<currency>[$€£¥])? ?(?P<number>\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d+(?:\.\d+)?)"
    + UNIT
)
_MULTIPLE = re.compile(r"k|m|bn|thousand|[mb]illion|/\w+", re.IGNORECASE)
_DURATION = re.compile(
    r"\b(?:m?s|sec|second|min|minute|h|hour|day|week|month|year)s?\b(?<!/h)(?<!/s)(?<!/min)", re.I
)


class Amount(NamedTuple):
    value: Decimal
    currency: str
    unit: str
    per: str = ""  # a price a month is not a price a year

    @property
    def measure(self) -> str:
        """Only amounts with the same are compared: no unit is converted."""
        return self.currency + self.unit.replace(" ", "").removesuffix("s") + self.per

    def __str__(self) -> str:
        unit = f"{' ' * self.unit[:1].isalpha()}{self.unit}"
        return f"{self.currency}{self.value:,}{unit}{f' per {self.per}' * bool(self.per)}"


class Scale(NamedTuple):
    nouns: tuple[str, ...]
    words: frozenset[str]
    direction: int  # 1 if the greater amount is wanted, -1 if the lesser, and 0 if it cannot be told

    def direction_for(self, amount: Amount, described: str) -> int:
        if "speed" in self.nouns and _DURATION.search(described):
            return -self.direction  # the faster takes less time
        is_year = not amount.currency and 1000 <= amount.value <= 2200
        return self.direction if "date" not in self.nouns or is_year else 0


def scale_of(phrase: str) -> Scale | None:
    """Of "is more expensive", "has the lower flow" or "weighs less"."""
    words = re.findall(r"\w+", phrase.lower())
    found = [
        Scale(
            tuple(nouns.split()),
            frozenset(f"{nouns} {more} {less}".split()),
            1 if word in more.split() else -1,
        )
        for nouns, more, less in _MEASURES
        for word in words
        if word in f"{more} {less}".split()
    ]
    if not found:
        return None
    specific, plain = found[0], found[-1]
    if specific.nouns:
        return specific._replace(direction=specific.direction * (1 if plain.nouns else plain.direction))
    # No amount says which "is more reliable".
    is_a_quality = re.search(
        r"^\s*(?:(?:is|are|was|were) )?(?:the )?(?:more|most|less|least) \w+$", phrase.lower()
    )
    named = next(
        (
            row[0].split()
            for row in _MEASURES
            if {w.removesuffix("s") for w in words} & set(row[0].split()[:2])
        ),
        (),
    )
    return Scale(tuple(named), frozenset(named), 0 if is_a_quality else plain.direction)


def amount_in(text: str) -> Amount | None:
    """Its only one. A range, a date or a size such as 3 x 4 has several."""
    for identifier in identifiers_in(text):
        if identifier[0].isalpha():
            text = text.replace(identifier, " ")
    if len(found := list(_AMOUNT.finditer(text))) != 1 or re.search(r"\d,\d{1,2}\b|\d[-–/:]\d", text):
        return None
    match = found[0]
    value = Decimal(match["number"].replace(",", "")) * (-1 if match["sign"] else 1)
    unit = match["unit"] or ""
    if (unit in STOP_WORDS and len(unit) > 1) or (match["currency"] and not _MULTIPLE.fullmatch(unit)):
        unit = ""
    return Amount(value, match["currency"] or "", unit, match["per"] or "")
