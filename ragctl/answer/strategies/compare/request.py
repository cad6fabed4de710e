"""What a question sets side by side, and in which respect."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto

from ragctl.answer.strategies.compare.scales import COMPARATIVE, Scale, scale_of
from ragctl.text.identifiers import identifiers_in
from ragctl.text.words import content_words

_MAX_SIDES, _SIDE_WORDS = 4, 8
_BE = r"(?:is|are|was|were)"
_DO = r"(?:do|does|did|can|will|would)"
_VERSUS = r"(?:vs\.?|versus|compared (?:to|with)|as opposed to)"
_RESPECT = r"(?:,? (?:in terms of|with respect to|regarding|when it comes to|on) (?P<aspect>.+))?"
_VERB = r"(?:have|get|cost|weigh|use|hold|take|need|draw|pay|earn|last|run|go|make|deliver|produce|give|offer|allow)"
_DEGREE = rf"(?P<degree>(?:an? |the )?{COMPARATIVE}\b.*?)"
_WHICH = r"(?:which|who|what)"
_PREDICATE = rf"(?P<predicate>.*\b{COMPARATIVE}\b[^,:]*?)"
_PAUSE = r"(?:[,:?]| [-–—]) "
_AND = r"(?P<sides>.+ and .+?)"
_OR = r"(?P<sides>.+ or .+?)"
_ANY_LINK = r"(?P<sides>.+ (?:and|with|to|against|vs\.?|versus) .+?)"
_IN = r"(?:of|for|in|at|on|between)"
_COMPARE = r"(?:please |can you )?(?:compare|contrast|comparison of)"


class Asks(Enum):
    CONTRAST = auto()
    WHICH = auto()
    WHETHER = auto()
    HOW_MUCH = auto()


# The first that fits is taken.
_WORDINGS = {
    Asks.HOW_MUCH: [
        rf"how (?:much|many) {_DEGREE} {_BE} (?P<a>.+) (?:than|{_VERSUS}) (?P<b>.+)",
        rf"how (?:much|many) {_DEGREE} {_DO} (?P<a>.+) (?P<verb>\w+) (?:than|{_VERSUS}) (?P<b>.+)",
        rf"what(?:.s| is| was) the difference in (?P<aspect>.+?) (?:between|of) {_AND}",
        rf"what(?:.s| is| was) the (?!main|key|basic|big|real)(?P<aspect>\w+) difference between {_AND}",
    ],
    Asks.WHICH: [
        rf"{_WHICH} {_PREDICATE}{_PAUSE}{_OR}",
        rf"{_OR}{_PAUSE}{_WHICH} {_PREDICATE}",
        rf"(?:between|of|out of) {_AND}, {_WHICH} {_PREDICATE}",
        rf"{_WHICH} (?P<predicate>{_BE} (?:more \w+|less \w+|{COMPARATIVE})) {_OR}",
        rf"{_WHICH} of (?P<sides>.+? (?:and|or) .+?) (?P<predicate>(?:{_BE}|has|{_VERB}s) .*\b{COMPARATIVE}\b.*)",
        rf"(?:{_BE}|{_DO}) (?!.* than )(?P<measure>(?:(?! or ).)*\b{COMPARATIVE}\b.*?) {_IN} {_OR}",
        rf"{_DO} (?!.* than ){_OR} (?P<verb>\w+) {_DEGREE}",
        rf"{_BE} (?!.* than )(?P<sides>\S+(?: \S+){{0,2}} or .+?) {_DEGREE}",
    ],
    Asks.WHETHER: [
        rf"(?:{_BE}|{_DO}) (?P<measure>.*\b{COMPARATIVE}\b.*?) ({_IN}) (?P<a>.+) than \2 (?P<b>.+)",
        rf"{_DO} (?!i |we |you )(?P<a>.+?) (?P<verb>\w+) {_DEGREE} than (?!\W?\d|one\b|two\b)(?P<b>.+)",
        rf"{_BE} (?!there|i |we |you )(?P<a>.+?) {_DEGREE} than (?!\W?\d|one\b|two\b)(?P<b>.+)",
    ],
    Asks.CONTRAST: [
        rf"(?!{_BE} )[^:]*?\b(?:differences?|different|differs|distinction)(?: in (?P<measure>.+))? "
        rf"(?:between|among) {_AND}{_RESPECT}",
        rf"how (?:{_DO}|{_BE}) (?P<aspect>.+) (?:differ|different|compare|vary) (?:for|between|at|in) {_AND}",
        rf"how (?:{_DO}|{_BE}) (?P<aspect>.+?) (?:of|for) (?P<a>.+) (?:differ|different|compare) "
        rf"(?:from|to|with) (?:(?:that|those) )?(?:(?:of|for) )?(?P<b>.+)",
        rf"how (?:{_DO}|{_BE}) (?P<a>.+) (?:differ|different|compared?) (?:from|to|with|than) (?P<b>.+?){_RESPECT}",
        rf"how (?:{_DO}|{_BE}) (?:(?P<measure>.+?) (?:of|for) )?{_AND} (?:differ|different|compare)"
        r"(?: (?:in terms of|in|on) (?P<aspect>.+))?",
        rf"{_COMPARE} (?P<aspect>(?:(?! and | with ).)+?) {_IN} {_ANY_LINK}",
        rf"{_COMPARE} {_ANY_LINK}{_RESPECT}",
        rf"(?:what|how much) {_DO} (?P<a>.+) (?P<verb>{_VERB}) {_VERSUS} (?P<b>.+)",
        rf"how many (?P<measure>.+) {_DO} (?P<a>.+) {_VERB} {_VERSUS} (?P<b>.+)",
        rf"(?:what(?:.s| {_BE}) )?(?P<aspect>.+?)(?::|,| of| for| in) (?P<sides>(?!the .* case).+ {_VERSUS} .+)",
        rf"(?!wh|how |{_BE} |{_DO} )(?P<sides>.+ {_VERSUS} .+?)(?:{_PAUSE}(?P<aspect>.+))?",
    ],
}
_FORMS = [(asks, re.compile(form, re.IGNORECASE)) for asks, forms in _WORDINGS.items() for form in forms]
_LAST_SEPARATOR = [
    re.compile(rf",? {word} ", re.IGNORECASE) for word in (_VERSUS, "or", "and", "(?:with|to|against)")
]
_ARTICLE = re.compile(r"^(?:the|an?) ", re.IGNORECASE)
_NOT_A_RESPECT = re.compile(
    rf"\b(?:{COMPARATIVE}|{_BE}|has|have|had|gets?|go(?:es)?|offers?|there|the|an?|one|of them|what(?:.s)?|differences?"
    r"|comes|came)\b",
    re.IGNORECASE,
)
_OWNS = re.compile(r"['’]s(?: |$)")
_KIND_OF_THING = re.compile(
    rf"^(?:[\w-]+ ){{1,2}}?(?=(?:{_BE}|has|had|came|{_VERB}(?:e?s)?) )", re.IGNORECASE
)


@dataclass(frozen=True)
class Comparison:
    asks: Asks
    sides: tuple[str, ...]
    context: str  # words that go with every side: the "ssh" of "ssh -L vs -R"
    aspect: str  # "flow"; empty if any difference is wanted
    scale: Scale | None = None
    predicate: str = ""  # "has the higher flow"

    def question_about(self, side: str) -> str:
        subject = f"{side} {self.context}".strip()
        if not self.aspect:
            return f"What is {subject}?"
        is_count = (
            self.scale and not self.scale.nouns and re.search(r"(?:[^sui]s|people|staff)$", self.aspect)
        )
        return (
            f"How many {self.aspect} does {subject} have?"
            if is_count
            else f"What is the {self.aspect} of {subject}?"
        )


def comparison_in(question: str, is_written: Callable[[str], bool]) -> Comparison | None:
    """`is_written` says whether the documents have a phrase."""
    text = " ".join(question.split()).rstrip("?.! ")
    if len(text.split()) > 5 * _SIDE_WORDS:
        return None
    asks, match = next(
        ((asks, match) for asks, form in _FORMS if (match := form.fullmatch(text))), (None, None)
    )
    if not (asks and match):
        return None
    found = {name: value for name, value in match.groupdict().items() if value}
    named = _listed(found["sides"]) if "sides" in found else [found["a"], found["b"]]
    owners = [_OWNS.split(_ARTICLE.sub("", side), maxsplit=1) for side in named]  # "the KP-3's motor"
    owned = " ".join(dict.fromkeys(word for owner in owners for word in "".join(owner[1:]).split()))
    sides, before, after = _less_what_they_share([owner[0] for owner in owners], is_written)
    if not (1 < len(set(sides)) == len(sides) <= _MAX_SIDES) or any(
        len(s.split()) > _SIDE_WORDS or not s.strip() for s in sides
    ):
        return None
    predicate = _KIND_OF_THING.sub("", found.get("predicate", ""))
    measure = predicate or found.get("measure") or f"{found.get('verb', '')} {found.get('degree', '')}"
    scale = scale_of(measure)
    aspect = " ".join(_NOT_A_RESPECT.sub(" ", found.get("aspect", measure)).split())
    if scale and scale.nouns and (not content_words(aspect) or aspect.lower() in scale.words):
        aspect = scale.nouns[0]
    return Comparison(
        asks, tuple(sides), f"{before} {after}".strip(), f"{owned} {aspect}".strip(), scale, predicate
    )


def _listed(text: str) -> list[str]:
    separator = next(separator for separator in _LAST_SEPARATOR if separator.search(text))
    return [side for part in separator.split(text) for side in part.split(", ")]


def _less_what_they_share(sides: list[str], is_written: Callable[[str], bool]) -> tuple[list[str], str, str]:
    """The first side may have words before it that go with all, and the last after it: "sick and annual leave"."""
    first, last = sides[0].split(), sides[-1].split()

    def are_alike(one: str, other: str) -> bool:
        return all(identifiers_in(name) or name[:1].isdigit() for name in (one, other))

    def are_names(one: str, other: str, extra: str) -> bool:
        return one[:1].isupper() and other[:1].isupper() and extra.islower()

    if len(first) == 2 and len(last) == 1 and first[0].istitle() and (first[1] + last[0]).isdigit():
        return (
            [sides[0], *(f"{first[0]} {side}" for side in sides[1:])],
            "",
            "",
        )  # "the Stride 500 or the 700"
    before = after = ""
    length = 1 if are_alike("".join(first[-1:]), "".join(last[:1])) else min(len(first), len(last))
    one, other = " ".join(first[-length:]), " ".join(last[:length])
    if (extra := " ".join(first[:-length])) and (are_alike(one, other) or is_written(f"{extra} {other}")):
        before, first = extra, first[-length:]
    if (extra := " ".join(last[length:])) and (
        are_alike(one, other) or are_names(one, other, extra) or is_written(f"{one} {extra}")
    ):
        after, last = extra, last[:length]
    return [" ".join(first), *sides[1:-1], " ".join(last)], before, after
