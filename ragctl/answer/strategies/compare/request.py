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
_DO = r"(?:do|does|did|can|will)"
_VERSUS = r"(?:vs\.?|versus|compared (?:to|with))"
_RESPECT = r"(?:,? (?:in terms of|with respect to|regarding|when it comes to|on|by) (?P<aspect>.+))?"
_VERB = (
    r"(?:have|get|cost|weigh|use|hold|take|need|draw|pay|earn|last|run|make|deliver|produce|give|offer|allow)"
)
_DEGREE = rf"(?P<degree>(?:an? |the )?{COMPARATIVE}\b.*?)"


class Asks(Enum):
    CONTRAST = auto()
    WHICH = auto()
    WHETHER = auto()
    HOW_MUCH = auto()


_FORMS = [
    (asks, re.compile(form, re.IGNORECASE))
    for asks, form in [
        (Asks.HOW_MUCH, rf"how (?:much|many) {_DEGREE} {_BE} (?P<a>.+) (?:than|{_VERSUS}) (?P<b>.+)"),
        (
            Asks.HOW_MUCH,
            rf"how (?:much|many) {_DEGREE} {_DO} (?P<a>.+) (?P<verb>{_VERB}) (?:than|{_VERSUS}) (?P<b>.+)",
        ),
        (
            Asks.HOW_MUCH,
            r"(?:what.s|what is) the (?:difference in (?P<aspect>.+?)) (?:between|of) (?P<sides>.+ and .+)",
        ),
        (
            Asks.HOW_MUCH,
            r"(?:what.s|what is) the (?!main|key|basic|big|real)(?P<aspect>\w+) difference between (?P<sides>.+ and .+)",
        ),
        (
            Asks.WHICH,
            rf"(?:which|who|what) (?P<predicate>.*\b{COMPARATIVE}\b[^,:]*?)(?:[,:?]| [-–—]) (?P<sides>.+ or .+)",
        ),
        (
            Asks.WHICH,
            rf"(?:which|who|what) (?P<predicate>{_BE} (?:more \w+|less \w+|{COMPARATIVE})) (?P<sides>.+ or .+)",
        ),
        (
            Asks.WHICH,
            rf"(?:which|who) of (?P<sides>.+? (?:and|or) .+?) (?P<predicate>(?:{_BE}|has|{_VERB}s) .*\b{COMPARATIVE}\b.*)",
        ),
        (
            Asks.WHICH,
            rf"(?:between|of|out of) (?P<sides>.+ and .+), (?:which|who) (?P<predicate>.*\b{COMPARATIVE}\b.*)",
        ),
        (Asks.WHICH, rf"(?:{_BE}|{_DO}) (?!.* than )(?P<sides>.+ or .+?) (?:(?P<verb>{_VERB}) )?{_DEGREE}"),
        (
            Asks.WHETHER,
            rf"(?:{_BE}|{_DO}) (?!there|i |we |you )(?P<a>.+?) (?:(?P<verb>{_VERB}) )?{_DEGREE} than (?!\W?\d|one\b|two\b)(?P<b>.+)",
        ),
        (
            Asks.CONTRAST,
            rf"(?!{_BE} )(?:.* )?(?:differences?|different|differs|distinction) (?:between|among) (?P<sides>.+ and .+?){_RESPECT}",
        ),
        (
            Asks.CONTRAST,
            rf"how (?:{_DO}|{_BE}) (?P<a>.+) (?:differ|different|compare|compared) (?:from|to|with|than) (?P<b>.+?){_RESPECT}",
        ),
        (
            Asks.CONTRAST,
            rf"how (?:{_DO}|{_BE}) (?P<sides>.+ and .+) (?:differ|different|compare)(?: (?:in|on) (?P<aspect>.+))?",
        ),
        (
            Asks.CONTRAST,
            r"(?:please |can you )?compare (?P<aspect>.+?) (?:of|for|in|at|between) (?P<sides>.+ (?:and|with|to|vs\.?|versus) .+)",
        ),
        (
            Asks.CONTRAST,
            rf"(?:please |can you )?(?:compare|contrast|comparison of) (?P<sides>.+ (?:and|with|to|against|vs\.?|versus) .+?){_RESPECT}",
        ),
        (
            Asks.CONTRAST,
            rf"(?:what(?:.s| {_BE}) )?(?P<aspect>.+?)(?::|,| of| for| in) (?P<sides>(?!the .* case).+ {_VERSUS} .+)",
        ),
        (Asks.CONTRAST, rf"(?!wh|how |{_BE} |{_DO} )(?P<sides>.+ {_VERSUS} .+?)(?:[:,] (?P<aspect>.+))?"),
    ]
]
_LAST_SEPARATOR = [
    re.compile(rf",? {word} ", re.IGNORECASE) for word in (_VERSUS, "or", "and", "(?:with|to|against)")
]
_ARTICLE = re.compile(r"^(?:the|an?) ", re.IGNORECASE)
_NOT_A_RESPECT = re.compile(
    rf"\b(?:{COMPARATIVE}|{_BE}|has|have|had|gets?|the|an?|one|of them|what.s|differences?|comes|came)\b",
    re.IGNORECASE,
)
_KIND_OF_THING = re.compile(rf"^(?:[\w-]+ ){{1,2}}?(?=(?:{_BE}|has|had|came|{_VERB}s?) )", re.IGNORECASE)


@dataclass(frozen=True)
class Comparison:
    asks: Asks
    sides: tuple[str, ...]
    context: str  # words that go with every side: the "ssh" of "ssh -L vs -R"
    aspect: str  # "flow"; empty if any difference is wanted
    scale: Scale | None = None
    predicate: str = ""  # "has the higher flow"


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
    sides, before, after = _less_what_they_share([_ARTICLE.sub("", side) for side in named], is_written)
    if not (1 < len(set(sides)) == len(sides) <= _MAX_SIDES) or any(
        len(s.split()) > _SIDE_WORDS or not s.strip() for s in sides
    ):
        return None
    predicate = _KIND_OF_THING.sub("", found.get("predicate", ""))
    measure = predicate or f"{found.get('verb', '')} {found.get('degree', '')}"
    scale = scale_of(measure)
    aspect = " ".join(_NOT_A_RESPECT.sub(" ", found.get("aspect", measure)).split())
    if scale and scale.nouns and (not content_words(aspect) or aspect.lower() in scale.words):
        aspect = scale.nouns[0]
    return Comparison(asks, tuple(sides), f"{before} {after}".strip(), aspect, scale, predicate)


def _listed(text: str) -> list[str]:
    separator = next(separator for separator in _LAST_SEPARATOR if separator.search(text))
    return [side for part in separator.split(text) for side in part.split(", ")]


def _less_what_they_share(sides: list[str], is_written: Callable[[str], bool]) -> tuple[list[str], str, str]:
    """The first side may have words before it that go with all, and the last after it: "sick and annual leave"."""
    first, last = sides[0].split(), sides[-1].split()

    def are_alike(one: str, other: str) -> bool:
        return all(identifiers_in(name) or name[:1].isdigit() for name in (one, other))

    before = after = ""
    length = 1 if are_alike("".join(first[-1:]), "".join(last[:1])) else min(len(first), len(last))
    one, other = " ".join(first[-length:]), " ".join(last[:length])
    if (extra := " ".join(first[:-length])) and (are_alike(one, other) or is_written(f"{extra} {other}")):
        before, first = extra, first[-length:]
    if (extra := " ".join(last[length:])) and (are_alike(one, other) or is_written(f"{one} {extra}")):
        after, last = extra, last[:length]
    return [" ".join(first), *sides[1:-1], " ".join(last)], before, after
