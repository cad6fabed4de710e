"""What the wording of a question says: its language, the kind of answer it invites, and what it names."""

import re
import unicodedata
from dataclasses import dataclass, replace
from functools import cached_property

from ragctl.text.identifiers import Literal, identifiers_in, is_exact_name
from ragctl.text.words import STOP_WORDS, all_words, stems

_QUANTITY = "many|much|long|old|far|often|large|big|high|tall|fast|deep|wide|heavy|hot|cold|low|small|soon"
_AUXILIARY = "is|are|was|were|am|do|does|did|can|could|may|must|has|have|had|will|would|should"
# It may follow a sentence that sets the scene. "Can you tell me how" is a request, and "A or B" a choice.
_YES_OR_NO = re.compile(
    rf"(?:^|[.,;:] )\W*(?:{_AUXILIARY})(?:n['’]?t)?\b(?! you (?:please )?(?:tell|explain|show|list|give))",
    re.I,
)
_OPEN = re.compile(r"(?:^|[.,;:?] |\band )\W*(?:\w+ )?(?:who|what|which|when|where|why|how)\b", re.IGNORECASE)
_CHOICE = re.compile(
    r"\b(?:a|an|the|on|in) \w+ or (?:a|an|the|on|in)(?: the)? \w+\W*$|\w+er or \w+er\b", re.IGNORECASE
)
_NUMBERED_NAME = re.compile(r"(?:(?<= )[A-Z][a-z]+|level|version|model|type|code|step|order) (\d+)\b")
_ASKING = re.compile(rf"who|whom|whose|what|which|when|where|why|how|{_AUXILIARY}")
_MOST_KEYWORDS = 6
_LONGEST_FLAG = 2
_KNOWN_SHARE = 0.3
# Signs of how long an answer is wanted. Their weights are fitted.
CUES = {
    name: re.compile(pattern, re.IGNORECASE)
    for name, pattern in {
        "method": rf"\bhow\b(?! (?:{_QUANTITY}|did)\b)|\b(?:steps|procedure|way to|i want to|i do)\b",
        "reason": r"\bwhy\b|\bwhat (?:happen|cause)|\b(?:purpose|reason|difference|role|mean(?:s|ing)?)\b",
        "command": r"^\W*(?:find|check|show|see|make|stop|set|run|change|get|keep|turn|add|remove|use)\b",
        "request": r"^(?:describe|list|compare)\b|\b(?:explain|summari[sz]e|tell me|vs)\b|\bwhat do(?:es)? .* do\W*$",
        "several": r"\b(?:what|which) are\b|^\W*(?:what|which) (?:\w+ ){0,2}\w+[^s\W]s (?:are|can|do|does)\b",
        "quantity": rf"\bhow (?:{_QUANTITY})\b|\b(?:default|max(?:imum)?|min(?:imum)?|number|limit)\b",
        "place": r"\bwhere\b",
        "name": r"\b(?:who|whom|whose|when|year|name|called)\b",
    }.items()
}
# Question words and articles of the commonest other languages in Latin script, less those that English has.
_FOREIGN_WORDS = frozenset(
    """wie wer wann warum welche welcher welches wo ist sind der das den dem ein eine ich und nicht kann wird
    quel quelle quels quelles combien pourquoi quand qui que quoi est sont le les du une je des dans cual cuando
    como donde quien cuanto es el los las una por para del se qual quale quanto quando dove perche che il della
    di gli onde quem um uma da hoe wat waar waarom wanneer welke het een ik hur vad hvad hvor hva hvordan jag jeg
    jak jaki jakie czy jest ile kiedy gdzie nedir kac apa berapa bagaimana yang""".split()  # noqa: SIM905
)


@dataclass(frozen=True)
class Question:
    text: str
    weights: dict[str, float]  # for each stem of its words, its share of their rarity in the index
    absent: float = 0.0  # the share that goes to words which are in no document

    @cached_property
    def identifiers(self) -> list[Literal]:
        return [Literal(name, decisive=False) for name in identifiers_in(self.text)]

    @property
    def exact_names(self) -> list[Literal]:
        return [name for name in self.identifiers if is_exact_name(name.text)]

    @property
    def is_yes_or_no(self) -> bool:
        return bool(_YES_OR_NO.search(self.text)) and not (
            _OPEN.search(self.text) or _CHOICE.search(self.text)
        )

    @property
    def is_open(self) -> bool:
        """No part of it can be answered with yes or no."""
        return bool(_OPEN.search(self.text)) and not _YES_OR_NO.search(self.text)

    @property
    def is_keywords(self) -> bool:
        """A few words with no question among them, such as "pump shows E04"."""
        words = all_words(self.text)
        return len(words) <= _MOST_KEYWORDS and not any(map(_ASKING.fullmatch, words))

    @property
    def punctuated(self) -> str:
        """As the judge saw questions in training."""
        text = " ".join(self.text.split())
        return text if text.endswith(("?", ".")) else f"{text}?"

    def is_named_in(self, text: str) -> bool:
        """Whether `text` has each of the question's identifiers, and each number that follows a name."""
        return all(name.match(text) for name in self.identifiers) and {
            *_NUMBERED_NAME.findall(self.text)
        } <= {*re.findall(r"\d+", text)}

    def spells_out(self, name: str) -> bool:
        """Whether it has `name`, such as a flag or a code, as a word of its own. -k is not -K."""
        flags = re.IGNORECASE if len(name) > _LONGEST_FLAG else re.NOFLAG
        return bool(re.search(rf"(?<![\w%./-]){re.escape(name)}(?!\w|[-./]\w)", self.text, flags))

    def coverage(self, text: str) -> float:
        """How much of the question `text` has, from 0 to 1. A rare word counts for more."""
        return sum(self.weights.get(stem, 0) for stem in sorted(stems(text)))

    def within(self, label: str) -> "Question":
        """For choosing among an entry's sentences, where what its label says goes without saying."""
        known = stems(label)
        weights = {stem: w * (_KNOWN_SHARE if stem in known else 1) for stem, w in self.weights.items()}
        total = sum(weights.values())
        return replace(self, weights={stem: weight / total for stem, weight in weights.items()})


def is_foreign(text: str) -> bool:
    """Whether a question is in a language other than English. A foreign name or word in it does not count."""
    english = foreign = 0
    words = re.findall(r"[^\W\d_]+", text)
    for word in words:
        plain = unicodedata.normalize("NFD", word.lower()).encode("ascii", "ignore").decode()
        english += len(word) > 1 and word.lower() in STOP_WORDS
        foreign += plain in _FOREIGN_WORDS or (not word.isascii() and (word.islower() or not plain))
    is_accented = not text.isascii() and len(words) not in (2, 3)  # among keywords, it may be a loanword
    return foreign > english and (foreign > 1 or is_accented or all_words(text)[0] in _FOREIGN_WORDS)
