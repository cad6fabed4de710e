"""Follow-ups that point back with a word: "who approves that?", "what is its weight?", "when is that meeting?"."""

import re
from collections.abc import Iterator
from dataclasses import replace

from ragctl.answer.conversation.grammar import Part, Sentence, Span
from ragctl.answer.conversation.reading import Exchange, Reading, features
from ragctl.answer.conversation.referents import PARTICLES, Referent, referents
from ragctl.text.words import stems

_PERSONAL = frozenset({"he", "him", "his", "she", "her"})
_PLURAL = frozenset({"they", "them", "their", "these", "those", "ones"})
_SINGULAR = frozenset({"it", "its", "this", "that"})
_DEMONSTRATIVE = frozenset({"this", "that", "these", "those"})
_COUNTING = frozenset({"many", "which"})  # with no noun after them, as in "how many are broken?"
_POSSESSIVE = frozenset({"its", "his", "her", "their"})
_POINTS_AT_NOTHING = re.compile(
    r"""(?<=is\ )it\ (?:not\ )?\w+\ (?:for\ \w+\ )?(?:to|that|if)\ \w+
      | it(?:\ is|'s)\ (?:not\ )?\w+\ (?:to|that)\ | it\ (?:take|cost|make\ sense)\ (?:to|for)\ | it\ mean\ (?:when|if)
      | (?:this|that|these|those)\ (?:year|month|week|quarter|morning|days|who|which)\b""",
    re.IGNORECASE | re.VERBOSE,
)


def pointer_in(question: Sentence) -> Span | None:
    """The first words that stand for something outside the question."""
    for span in question.having(Part.PRONOUN, Part.DETERMINER, Part.ASKING):
        if _points_back(span) and not _has_own_referent(span):
            word = span.words[0].plain
            noun = next((phrase for phrase in question.phrases if phrase.first == span.last), None)
            is_determiner = word in _POSSESSIVE or (word in _DEMONSTRATIVE and _takes_noun(span))
            last = noun.last if noun and is_determiner else span.last + (span.after.plain in ("one", "ones"))
            return Span(question, span.first, last)
    return None


def _points_back(span: Span) -> bool:
    word, before, after = span.words[0], span.before, span.after
    if _POINTS_AT_NOTHING.match(span.sentence.text, word.start):
        return False
    if word.plain in _COUNTING:
        is_choice = " or " in span.sentence.text
        return after.part in (Part.BE, Part.MODAL) and span.first <= 1 and not is_choice
    if word.plain in ("one", "ones"):
        return after.part is not Part.NOUN and after.plain not in ("of", "more") and before.plain != "the"
    if word.plain == "there":
        return Part.BE not in (before.part, after.part) and word.text.lower() == "there"
    if word.plain == "that" and (before.part is Part.NOUN or before.plain == "one"):
        return after.part is Part.BREAK  # "an instance that has a replica"
    return word.plain in _PERSONAL | _PLURAL | _SINGULAR


def _takes_noun(span: Span) -> bool:
    """As in "that meeting", but not in "is that free?"."""
    rest = span.sentence.words[span.last + 1 :]
    is_subject = span.before.part is Part.BE and span.first == 1
    return not is_subject or any(word.part is Part.VERB for word in rest[:1])


def _has_own_referent(span: Span) -> bool:
    """As "it" has in "what is a turbine and how does it work?", and "their" in "can staff bring their dogs?"."""
    question, word = span.sentence, span.words[0].plain
    before = [phrase for phrase in question.phrases if phrase.last <= span.first]
    if word in _PERSONAL:
        return any(phrase.is_name for phrase in before)
    if word in _POSSESSIVE:
        return any(phrase.before.part is not Part.ASKING for phrase in before)
    breaks = [at.first for at in question.having(Part.BREAK, Part.ASKING) if at.first < span.first]
    return bool(before and breaks) and before[0].last <= breaks[-1]


def pointing(pointer: Span, last: Exchange) -> Iterator[Reading]:
    question, word = pointer.sentence, pointer.words[0].plain
    noun = Span(question, pointer.first + 1, pointer.last) if pointer.words[-1].part is Part.NOUN else None
    rest = Sentence(pointer.replaced_by("")).stems
    is_plural = word in _PLURAL or word in _COUNTING
    possible = [referent for referent in referents(last) if not stems(referent.text) <= rest]
    for referent in _agreeing(word, possible):
        is_answer, own = referent["answer"], stems(referent.text)
        fit = {
            "number_differs": bool(referent.head) and word != "one" and is_plural != referent.is_plural,
            "repeats": bool(own & rest),
            "they_answered": is_plural and referent["answer_to_who"],
            "action_as_object": referent["action"] and pointer.before.part in (Part.VERB, Part.PREPOSITION),
            "that_action": referent["action"] and word in ("this", "that") and not noun,
            "one_is_name": word == "one" and referent["name"],
            "name_owns": word in _POSSESSIVE and (referent["name"] or is_answer),
            "that_clause": word in _DEMONSTRATIVE and not referent["drops_rest"] and not is_answer,
            "same_noun": bool(noun and word in _DEMONSTRATIVE and stems(noun.text) & own),
            "place": word == "there" and (referent["setting"] or is_answer),
            "counted": word in ("one", "ones", "many", "which") and referent["asked_for"],
        }
        yield Reading(
            _filled(pointer, noun, referent),
            features("topic", **referent.features) | features("pointer", **fit),
        )


def _agreeing(word: str, possible: list[Referent]) -> list[Referent]:
    """Where grammar settles it, nothing else is offered. "Them" keeps each condition of a count."""
    if word in _PERSONAL:
        named = [referent for referent in possible if referent["full_name"] and not referent["with_rest"]]
        answered = [referent for referent in possible if referent["answer_to_who"]]
        return [r for r in answered if r["full_name"]][:1] or answered[:1] or named[:1]
    if word in _PLURAL or word in _COUNTING:
        plural = [referent for referent in possible if referent.is_plural]
        firms = [r for r in possible if r["answer_to_who"] and not r.text.islower()]
        if firms and (word == "their" or not plural):  # "Who supplies our tyres?" "What are their terms?"
            return firms
        return [referent for referent in plural if referent["narrowed_set"]] or possible
    things = [referent for referent in possible if not referent["answer_to_who"]]
    is_answered = word in _SINGULAR and any(referent["answer_to_which"] for referent in things)
    return [referent for referent in things if not (is_answered and referent["asked_for"])]


def _filled(pointer: Span, noun: Span | None, referent: Referent) -> str:
    opening, text = pointer.words[0], referent.text
    if opening.part is Part.ASKING:
        return pointer.replaced_by(f"{opening.text} {text.removeprefix('the ')}")
    if noun and (opening.plain in _POSSESSIVE or not stems(noun.text) & stems(text)):
        return pointer.replaced_by(f"the {noun.text} of {text}")
    if opening.plain == "there":
        return pointer.replaced_by(f"at {text}")
    if opening.plain in ("one", "ones") and pointer.before.part in (Part.NOUN, Part.ASKING):
        text = text.removeprefix("the ").removeprefix("a ")
    elif pointer.before.plain == "of" and not Sentence(text).having(Part.DETERMINER) and referent.is_plural:
        text = f"the {text}"
    if pointer.after.plain in PARTICLES and pointer.sentence.at(pointer.last + 1).part is Part.BREAK:
        with_particle = replace(pointer, last=pointer.last + 1)  # "sign it off"
        return with_particle.replaced_by(f"{pointer.after.text} {text}")
    is_contracted = opening.plain != opening.text.lower()  # "it's"
    return pointer.replaced_by(f"{text} is" if is_contracted else text)
