"""Just enough English grammar to cut a question into its verbs and noun phrases, by word order alone."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property

from ragctl.text.words import stems


class Part(Enum):
    ASKING = auto()
    BE = auto()
    MODAL = auto()
    DETERMINER = auto()
    PREPOSITION = auto()
    PRONOUN = auto()
    BREAK = auto()  # a conjunction or a comma
    FILLER = auto()
    VERB = auto()
    NOUN = auto()  # or whatever else a noun phrase holds


_CLOSED_CLASSES = {
    Part.ASKING: "who whom whose what which when where why how",
    Part.BE: "am is are was were be been being has have had",
    Part.MODAL: "do does did can cannot could may might must shall should will would",
    Part.DETERMINER: "a an the my our your its his her their any some each every",
    Part.PREPOSITION: """about above across after against among as at before below between by during for from in
        into of off on outside over per since than through to under until up via with within without""",
    Part.PRONOUN: "i me we us you he him she it they them this that these those there one ones anyone someone",
    Part.BREAK: "and or but if while unless because so , ; : ? . !",
    Part.FILLER: """not also too then again else instead please just still now exactly actually possible more
        tell explain describe list show""",
}
_PARTS = {word: part for part, words in _CLOSED_CLASSES.items() for word in words.split()}
# Word order cannot find the verb in "does the policy cover travel".
_COMMON_VERBS = frozenset(
    """accept allow apply cost cover follow get give include make mean need offer provide require run say send
    support take use work""".split()  # noqa: SIM905
)
_TOKEN = re.compile(r"[^\s,;?!()\"“”]*[^\s,;:.?!()\"“”](?:,\d{3})*|[,;:?!]|\.")
_CONTRACTION = re.compile(r"(?:n['’]t|['’](?:s|re|m|ll|d|ve))$")
# With the adjectives that stand where one would, as in "when is the shop open".
_PARTICIPLE = re.compile(
    r"[a-z]{2,}[^e]ed|born|built|made|held|found|written|sold|won|kept|paid|sent"
    r"|due|open|valid|available|eligible|responsible|mandatory|compulsory"
)
_PAST = re.compile(r"[a-z]+[^e]ed|happens|causes")
_CALENDAR = re.compile(
    r"(?:(?:mon|tues|wednes|thurs|fri|satur|sun|week)day|weekend)s?|q[1-4]"
    r"|january|february|march|april|may|june|july|august|september|october|november|december"
)
_UNIT = re.compile(r"(?:second|minute|hour|day|night|week|month|year|time|mile)s?")
_SUBJECTS = frozenset({"i", "we", "you", "he", "she", "it", "they", "that", "this"})


@dataclass(frozen=True)
class Word:
    text: str
    start: int
    part: Part
    opens: bool = False  # a sentence, so its capital means nothing

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def plain(self) -> str:
        return _CONTRACTION.sub("", self.text.lower())

    @property
    def is_name(self) -> bool:
        """Anything but a word in small letters."""
        letters = _CONTRACTION.sub("", self.text).replace("-", "", self.text[0] != "-")
        return not (letters.isalpha() and (letters.islower() or (self.opens and letters.istitle())))

    @property
    def is_plural(self) -> bool:
        return bool(re.search(r"[^isu]s$|^(?:people|staff|children)$", self.plain))


@dataclass(frozen=True)
class Span:
    """The words of `sentence` from `first` up to `last`, which is left out."""

    sentence: "Sentence"
    first: int
    last: int

    @property
    def words(self) -> Sequence[Word]:
        return self.sentence.words[self.first : self.last]

    @property
    def text(self) -> str:
        return self.sentence.text[self.words[0].start : self.words[-1].end]

    @property
    def before(self) -> Word:
        return self.sentence.at(self.first - 1)

    @property
    def after(self) -> Word:
        return self.sentence.at(self.last)

    @property
    def is_name(self) -> bool:
        return any(word.is_name for word in self.words)

    @property
    def shape(self) -> str:
        """A year, a date, a unit, a number, a code, a name or a word: like replaces like."""
        word = ([word for word in self.words if word.is_name] or self.words)[-1]
        if re.fullmatch(r"(?:19|20)\d\d(?:[-/]\d\d)?", word.text):
            return "year"
        if _CALENDAR.fullmatch(word.plain):
            return "date"
        if not word.is_name:
            return "unit" if len(self.words) == 1 and _UNIT.fullmatch(word.plain) else "word"
        if not any(map(str.isalpha, word.text)):
            return "number"
        return "name" if word.text[0].isalpha() and word.plain.replace("-", "").isalpha() else "code"

    def with_leading(self, *parts: Part) -> "Span":
        """It and the words before it, as long as they are of these parts, the nearest first."""
        first = self.first
        for part in parts:
            first -= self.sentence.at(first - 1).part is part
        return replace(self, first=first)

    def pieces(self) -> Iterator["Span"]:
        """Every run of words within it, itself included."""
        for first in range(self.first, self.last):
            yield from (replace(self, first=first, last=last) for last in range(self.last, first, -1))

    def replaced_by(self, text: str) -> str:
        whole = self.sentence.text
        return whole[: self.words[0].start] + text + whole[self.words[-1].end :]


@dataclass(frozen=True)
class Sentence:
    text: str
    is_cut: bool = False  # its first words have been taken off

    @cached_property
    def words(self) -> Sequence[Word]:
        words: list[Word] = []
        for token in _TOKEN.finditer(self.text):
            opens = words[-1].text in ".?!" if words else not self.is_cut
            words.append(Word(token[0], token.start(), _part(token[0], opens=opens), opens))
        for at in range(1, len(words)):
            if words[at - 1].plain == "how" and words[at].part is Part.NOUN:  # how many, how heavy
                words[at] = replace(words[at], part=Part.ASKING)
        for at in range(1, len(words) - 1):  # Speech to Text, Isle of Man
            left, link, right = words[at - 1 : at + 2]
            is_link = link.text == "of" or (link.text == "to" and " from " not in self.text)
            if is_link and all(w.part is Part.NOUN and w.is_name and w.text.istitle() for w in (left, right)):
                words[at] = replace(link, part=Part.NOUN)
        for at in _verbs(words):
            words[at] = replace(words[at], part=Part.VERB)
        return words

    @cached_property
    def phrases(self) -> Sequence[Span]:
        """The noun phrases, without their determiners."""
        return [Span(self, first, last) for first, last in _runs(self.words)]

    @cached_property
    def stems(self) -> set[str]:
        """Of the words that say what it is about."""
        return stems(" ".join(word.text for word in self.words if word.part in (Part.NOUN, Part.VERB)))

    def at(self, position: int) -> Word:
        """Beyond either end there is a break."""
        return self.words[position] if 0 <= position < len(self.words) else Word(".", -1, Part.BREAK)

    def having(self, *parts: Part) -> list[Span]:
        return [Span(self, at, at + 1) for at, word in enumerate(self.words) if word.part in parts]

    def extended(self, text: str) -> str:
        return f"{self.text.rstrip('?.! ')} {text}?"


def _part(text: str, *, opens: bool) -> Part:
    if text in ("IT", "US") or (text in ("May", "Will", "A") and not opens):
        return Part.NOUN
    plain = _CONTRACTION.sub("", text.lower())
    if plain in ("list", "show") and not opens:
        return Part.NOUN
    return _PARTS.get({"ca": "can", "wo": "will"}.get(plain, plain), Part.NOUN)


def _runs(words: Sequence[Word]) -> Iterator[tuple[int, int]]:
    first = 0
    for at, word in enumerate([*words, None]):
        if word is None or word.part is not Part.NOUN:
            if at > first:
                yield first, at
            first = at + 1


def _verbs(words: Sequence[Word]) -> Iterator[int]:
    """Where the verbs are, among the words that no closed class has."""
    edge = Word(".", -1, Part.BREAK)
    padded = [*words, edge, edge]  # so that positions -1 and -2 are breaks as well
    awaited = -1  # where "does" or "can" stands, while its verb is still to come
    for first, last in _runs(words):
        modal = max((at for at in range(first) if words[at].part is Part.MODAL), default=-1)
        closers = (Part.BE, Part.MODAL, Part.ASKING)
        is_awaited = modal > awaited and not any(w.part in closers for w in words[modal + 1 : first])
        before, after = padded[first - 1], padded[last]
        small = [at for at in range(first, last) if not words[at].is_name]
        bare = [at for at in small if not words[at].is_plural and not words[at].plain.endswith(("ing", "ed"))]
        verb = None
        if first in small and (
            before.plain == "who"
            or (before.plain == "what" and _PAST.fullmatch(words[first].plain))
            or (is_awaited and before.plain in _SUBJECTS)
            or (before.plain == "to" and first in bare and (last - first > 1 or after.part is not Part.BREAK))
            or (before.part is Part.MODAL and padded[first - 2].plain == "who")
        ):
            verb = first
        elif is_awaited and after.plain not in ("be", "have", "do"):
            verb = _after_subject(words, [at for at in bare if at > first], last)
        elif last - 1 in small and (
            _PARTICIPLE.fullmatch(words[last - 1].plain) or after.part is Part.DETERMINER
        ):
            verb = last - 1
        if verb is not None:
            awaited = modal
            yield verb


def _after_subject(words: Sequence[Word], possible: Sequence[int], last: int) -> int | None:
    """The verb in "do cron jobs run" or "does the help desk close"."""
    likely = (at for at in possible if words[at - 1].is_plural or words[at].plain in _COMMON_VERBS)
    return next(likely, last - 1 if last - 1 in possible else next(iter(possible), None))
