"""The things in the last exchange that a follow-up may be about."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile

from ragctl.answer.conversation.grammar import Part, Sentence, Span
from ragctl.answer.conversation.reading import Exchange
from ragctl.text.words import stems

_SHORT_ANSWER_WORDS = 5
_MOST_NAMES = 4
PARTICLES = frozenset({"over", "off", "up"})
_UNSAID = (Part.ASKING, Part.BE, Part.MODAL, Part.PRONOUN, Part.FILLER, Part.BREAK)


@dataclass(frozen=True)
class Referent:
    text: str
    head: str  # its main word
    is_plural: bool
    features: dict[str, float]

    def __getitem__(self, feature: str) -> float:
        return self.features.get(feature, 0)


def referents(last: Exchange) -> Iterator[Referent]:
    yield from _asked_about(last)
    yield from _coordinated(last.question)
    yield from _answered(last)


def _coordinated(question: Sentence) -> Iterator[Referent]:
    """After "what is the difference between A and B?", "they" are both."""
    for left, right in pairwise(phrase.with_leading(Part.DETERMINER) for phrase in question.phrases):
        if right.first == left.last + 1 and left.after.plain in ("and", "or"):
            yield Referent(
                f"{left.text} and {right.text}", right.words[-1].plain, True, {"narrowed_set": True}
            )


def _asked_about(last: Exchange) -> Iterator[Referent]:
    """Each noun phrase, alone and with all that the question went on to say of it."""
    question = last.question
    carried = last.earlier.question.stems | last.earlier.answer.stems if last.earlier else set()
    subject = next((phrase for phrase in question.phrases if not _is_asked_for(phrase)), None)
    for phrase in question.phrases:
        alone = phrase.with_leading(Part.DETERMINER)
        head = phrase.words[-1]
        ending = replace(phrase, first=phrase.first + (phrase.words[0].plain in ("next", "last")))
        is_measure = len(ending.words) == 1 and ending.shape in ("year", "date", "unit", "number")
        if _is_predicate(phrase) or (is_measure and (phrase != subject or ending.shape == "unit")):
            continue
        shared: dict[str, float] = {
            "subject": phrase == subject,
            "asked_for": _is_asked_for(phrase),
            "name": phrase.is_name,
            "owner": alone.before.plain in ("of", "for", "about"),
            "setting": alone.before.part is Part.PREPOSITION and alone.before.plain not in ("of", "about"),
            "carried": bool(stems(phrase.text) & carried),
            "words": min(len(phrase.words), 3),
            "full_name": _is_full_name(phrase),
        }
        with_rest = _statement(question, alone.first)
        has_more = stems(with_rest) != stems(phrase.text)
        named = _with_its_owner(alone) if not _is_asked_for(phrase) else alone
        yield Referent(named.text, head.plain, head.is_plural, shared | {"drops_rest": has_more})
        if has_more:
            is_set = head.is_plural and phrase == question.phrases[0] and _is_counted(phrase)
            features = {"with_rest": True, "narrowed_set": is_set}
            yield Referent(with_rest, head.plain, head.is_plural, shared | features)
    for verb in question.having(Part.VERB)[:1]:
        if action := _action(verb):
            yield Referent(action, "", False, {"action": True})


def _with_its_owner(phrase: Span) -> Span:
    """ "A belt for the TX15" is one thing, and "a belt" would be any."""
    for other in phrase.sentence.phrases if phrase.after.plain in ("of", "for") else ():
        if other.shape == "code" and other.with_leading(Part.DETERMINER).first == phrase.last + 1:
            return replace(phrase, last=other.last)
    return phrase


def _action(verb: Span) -> str:
    """What the asker would do: "carrying over leave", from "how many days of leave can I carry over?"."""
    question, word = verb.sentence, verb.words[0].plain
    if verb.before.part is not Part.PRONOUN and verb.before.plain != "to":
        return ""
    objects = [phrase.text for phrase in question.phrases if phrase.last < verb.first][-1:]
    if not objects and not any(phrase.first > verb.first for phrase in question.phrases):
        return ""
    rest = [word.text for word in question.words[verb.last :] if word.part not in _UNSAID]
    particles = [*takewhile(PARTICLES.__contains__, rest)]
    stem = (
        word + word[-1]
        if re.fullmatch("[^aeiou]+[aeiou][bdgmnpt]", word)
        else re.sub(r"(?<=[^e])e$", "", word)
    )
    return " ".join([f"{stem}ing", *particles, *objects, *rest[len(particles) :]])


def _is_predicate(phrase: Span) -> bool:
    """As "spare" is in "which radios are spare", and "safe" in "is it safe to"."""
    before = phrase.with_leading(Part.DETERMINER).before
    follows_subject = before.plain == "it" or (
        before.part is Part.BE and phrase != phrase.sentence.phrases[0]
    )
    return follows_subject and not phrase.is_name


def _is_asked_for(phrase: Span) -> bool:
    """As "days" is in "how many days", and "price" in "what is the price of"."""
    opening = phrase.sentence.words[: phrase.first]
    if phrase.before.part is Part.ASKING:
        return True
    is_first = all(word.part in (Part.ASKING, Part.BE, Part.DETERMINER) for word in opening)
    is_what = bool(opening) and opening[0].plain in ("what", "who")
    return is_first and is_what and phrase.after.part is Part.PREPOSITION


def _is_counted(phrase: Span) -> bool:
    """As in "how many vans are in Lille" and "list the vans in Lille", but not "how many days of leave"."""
    is_asked = any(word.plain in ("many", "which", "list") for word in phrase.sentence.words[: phrase.first])
    return is_asked and phrase.after.plain != "of"


def _statement(question: Sentence, first: int) -> str:
    """The words from `first` on, less those that make them a question."""
    words = [word for word in question.words[first:] if word.part not in _UNSAID]
    while words[-1].part in (Part.PREPOSITION, Part.DETERMINER):
        words.pop()
    return " ".join(word.text for word in words)


def _answered(last: Exchange) -> Iterator[Referent]:
    """The names in the answer. A short answer may be about something that has none."""
    question, answer = last.question, last.answer
    is_short = len(answer.words) <= _SHORT_ANSWER_WORDS
    things = [phrase for phrase in answer.phrases if not any(map(str.isdigit, phrase.text))]
    names = [name for phrase in answer.phrases for name in _names_in(phrase)] or things[:is_short]
    new = [name for name in names if not stems(name.text) <= question.stems]
    asks = {word.plain for word in question.words if word.part is Part.ASKING}
    for place, name in enumerate(new[:_MOST_NAMES]):
        features = {
            "answer": True,
            "answer_to_who": bool(asks & {"who", "whom", "whose"}),
            "answer_to_which": "which" in asks,
            "answer_place": place,
            "full_name": _is_full_name(name),
        }
        head = name.words[-1]
        text = name.with_leading(Part.DETERMINER).text
        yield Referent(text.replace("The ", "the ", 1), head.plain, head.is_plural, dict(features))


def _is_full_name(span: Span) -> bool:
    """Whether it could be a person's."""
    is_titled = all(word.text.istitle() for word in span.words)
    return is_titled and len(span.words) in (2, 3) and span.before.part is not Part.DETERMINER


def _names_in(phrase: Span) -> Iterator[Span]:
    """The longest runs of capitals and codes. A figure, a yes or a column's heading is no name."""
    taken = phrase.first
    for piece in phrase.pieces():
        words = piece.words
        is_name = all(word.text[0].isalpha() and not word.text.islower() for word in words)
        if is_name and piece.first >= taken:
            taken = piece.last
            if piece.is_name and piece.after.text != ":":
                yield piece
