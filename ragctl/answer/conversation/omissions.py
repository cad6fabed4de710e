"""Follow-ups that look whole but leave their subject out: "what is the warranty?", "how do I apply?"."""

import re
from collections.abc import Iterator

from ragctl.answer.conversation.grammar import Part, Sentence
from ragctl.answer.conversation.reading import Exchange, Reading, features
from ragctl.answer.conversation.referents import referents
from ragctl.text.words import stems

_ASKS_FOR_DEFINITION = re.compile(r"what(?: is| are)?(?: an?)?")  # the words around its subject
_ASKS_OF_ALL = re.compile(r"(?i)^how many \w+ .*\b(?:we (?:have|own|employ)|in (?:all|total)|altogether)\b")
_MOST_WORDS = 3  # with more to say than this, a question says what it is about


def is_vague(question: Sentence) -> bool:
    around = " ".join(word.plain for word in question.words if word.part not in (Part.NOUN, Part.BREAK))
    is_short = len(question.having(Part.NOUN, Part.VERB)) <= _MOST_WORDS
    is_whole = _ASKS_FOR_DEFINITION.fullmatch(around) or _ASKS_OF_ALL.search(question.text)
    return is_short and " and " not in question.text and not is_whole


def completions(question: Sentence, last: Exchange) -> Iterator[Reading]:
    """The question with each thing that the last one was about."""
    nouns = question.having(Part.NOUN)
    vagueness = {
        "any": 1,
        "said": len(question.having(Part.NOUN, Part.VERB)),
        "nouns": len(nouns),
        "has_name": any(noun.is_name for noun in nouns),
        "has_owner": any(
            phrase.with_leading(Part.DETERMINER).before.part is Part.PREPOSITION
            for phrase in question.phrases
        ),
        "restates": any(stems(noun.text) & last.question.stems for noun in nouns),
        "definite": any(word.plain == "the" for word in question.words),
    }
    ends_open = Sentence(question.text.rstrip("?.! ") or "?").words[-1].part is Part.PREPOSITION
    for referent in referents(last):
        if not referent["answer"] and not stems(referent.text) & question.stems:
            text = question.extended(referent.text if ends_open else f"for {referent.text}")
            yield Reading(
                text,
                features("omission", **vagueness) | features("topic", **referent.features),
                added=referent.text,
            )
