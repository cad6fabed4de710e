"""Tells what kind of follow-up a message is, and so which readings it may have."""

import re

from ragctl.answer.conversation.contrasts import has_contrast
from ragctl.answer.conversation.fragments import asked_again, swaps
from ragctl.answer.conversation.grammar import Part, Sentence
from ragctl.answer.conversation.omissions import completions, is_vague
from ragctl.answer.conversation.pointers import pointer_in, pointing
from ragctl.answer.conversation.reading import Exchange, Reading, features

_OPENING = re.compile(
    r"""\s*(?:(?:ok(?:ay)?|thanks|thank\ you|great|right|sorry|oops|actually|no|hmm)[,.!]+\s*|ok(?:ay)?\ )*
        (?:(?P<continues>and|or)\b,?\s*|(?:but|so|now)\b,?\s*)?
        (?:(?P<turns>(?:what|how)\ about\b)|(?P<corrects>i\ meant?\b))?\s*""",
    re.IGNORECASE | re.VERBOSE,
)
# Longer ways to say "and ...?". They are matched after the opening.
_ROUNDABOUT = re.compile(
    r"""(?:(?:is\ (?:it|that|this)\ )?(?:the\ )?same(?:\ question)?|how\ (?:many|much|long))\ (?=(?:for|in|at|on)\ \S)
      | (?:what|how\ much)\ (?:is|was)\ (?:it|that)\ (?=(?:for|in|at)\ \w)
      | (?:what\ )?if\ (?:it|I)(?:\ is|\ am|['’][sm])\ (?=(?:\S+\ ){0,2}\S+$)""",
    re.IGNORECASE | re.VERBOSE,
)
_COUNT = re.compile(
    r"how many (?:(?:are|were) (?P<condition>(?!there)\S+(?: \S+){0,2})|(?P<things>(?:\S+ )?\S+s\W*))",
    re.IGNORECASE,
)
_WANTS_MORE = re.compile(r"(?:tell me more|more details?|go on)(?:,? please)?\W*", re.IGNORECASE)
_PLEASANTRY = re.compile(
    r"(?:ok(?:ay)?|thanks?(?: you)?|great|yes|no|hi|hello|bye|good|cool|\W)*", re.IGNORECASE
)
_REQUESTS = frozenset({"tell", "explain", "describe", "list", "show", "summarise", "summarize", "compare"})
_FRAGMENT_WORDS = 5
_ENOUGH_WORDS = 7  # to search with, whatever its pronouns stand for


def is_whole(message: str) -> bool:
    """Whether it stands alone after any conversation."""
    question = _without_opening(_plainly(message))
    is_keywords = any(
        phrase.text == message and phrase.shape in ("word", "name") for phrase in question.phrases
    )
    if is_keywords or _PLEASANTRY.fullmatch(message) or len(question.stems) >= _ENOUGH_WORDS:
        return True
    is_part = _is_bare(question) or _is_fragment(question)
    return not (is_part or pointer_in(question) or has_contrast(message) or is_vague(question))


def may_mean_answer(message: str) -> bool:
    question = _without_opening(message)
    return bool(pointer_in(question)) or _is_bare(question)


def proposals(message: str, last: Exchange) -> list[Reading]:
    """At least one."""
    plain = _plainly(message)
    question, opening = _without_opening(plain), _OPENING.match(plain)
    assert opening
    pointer = pointer_in(question)
    if changed := _recounted(question, last.question):
        return proposals(f"and {changed}", last)
    if _is_bare(question) and not pointer:
        return [Reading(asked_again(question, last))]
    if _is_fragment(question):
        if pointer and pointer.first == 0 and pointer.words[0].part is Part.DETERMINER:  # "and its weight?"
            return proposals(f"What is {question.text}", last)
        if not pointer or pointer.text in ("one", "ones"):
            alone = features(
                "alone",
                any=1,
                turns=bool(opening["turns"]),
                asks=message.endswith("?"),
                words=len(question.stems),
                name=any(phrase.is_name for phrase in question.phrases),
                preposition=question.at(0).part is Part.PREPOSITION,
            )
            is_figure = all(phrase.shape in ("number", "year", "unit") for phrase in question.phrases)
            must_lean = (
                opening["continues"] or opening["corrects"] or pointer or (question.phrases and is_figure)
            )
            return [Reading(message, alone)] * (not must_lean) + swaps(question, last)
    if pointer:
        before_that = pointing(pointer, last.earlier) if last.earlier else ()
        return [*pointing(pointer, last)] or [*before_that] or [Reading(message)]
    return [Reading(message), *(completions(question, last) if is_vague(question) else ())]


def _plainly(message: str) -> str:
    text = _OPENING.sub("", message, count=1)
    roundabout = _ROUNDABOUT.match(text)
    return f"and {text[roundabout.end() :]}" if roundabout else message


def _without_opening(message: str) -> Sentence:
    text = _OPENING.sub("", message, count=1)
    if _WANTS_MORE.fullmatch(text):
        return Sentence("Tell me more about it.")
    return Sentence(text, is_cut=text != message.lstrip())


def _recounted(question: Sentence, last: Sentence) -> str:
    """After "how many vans are in Leeds?", "how many lorries?" and "how many are in York?" each change one part."""
    count = _COUNT.fullmatch(question.text)
    if not count or not any(word.plain == "many" for word in last.words):
        return ""
    new, old = ({verb.after.part for verb in each.having(Part.BE)} for each in (question, last))
    return count["things"] or (count["condition"] if new & old else "")


def _is_clause(question: Sentence) -> bool:
    is_contracted = any(
        word.part is Part.ASKING and word.plain != word.text.lower() for word in question.words
    )
    return is_contracted or bool(question.having(Part.BE, Part.MODAL)) or question.at(0).plain in _REQUESTS


def _is_bare(question: Sentence) -> bool:
    """Only a question word, as "why?" and "in what year?" are."""
    asks_for = all(
        phrase.before.plain in ("what", "which") and len(phrase.words) == 1 for phrase in question.phrases
    )
    return (
        bool(question.having(Part.ASKING))
        and asks_for
        and not (_is_clause(question) or question.having(Part.VERB))
    )


def _is_fragment(question: Sentence) -> bool:
    said = len(question.having(Part.NOUN, Part.VERB))
    return 0 < said <= _FRAGMENT_WORDS and not (_is_clause(question) or question.having(Part.ASKING))
