"""What a question means, as the generator understands it: alone, in its parts, and as a kind of task."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from ragctl.answer.check import exact
from ragctl.answer.generator import Generator
from ragctl.answer.prompts import Prompt, prompt
from ragctl.contract.requests import Turn
from ragctl.text.dictionary import is_english
from ragctl.text.words import all_words

PLANNING, FOLLOWING_UP = (prompt(__package__, name) for name in ("plan.txt", "followup.txt"))
ENGLISH = "English"

_MOST_SEARCHES = 4
_REMEMBERED_TURNS = 6
_TURN_CHARS = 300  # an answer's opening says what it is about
_MESSAGE_CHARS = 1000  # a longer message says what it is about, and would take half a minute to rewrite
_TEXT = {"type": "string", "minLength": 1}
_TRANSLATING = Prompt(
    'Translate the text into the language that is named. Reply with {"translation": "..."}.'
)


class Task(StrEnum):
    """What kind of answer is wanted."""

    WHETHER = "whether"
    FACT = "fact"
    CALCULATION = "calculation"
    STEPS = "steps"
    LIST = "list"
    EXPLANATION = "explanation"
    SUMMARY = "summary"
    CHANGES = "changes"  # between two versions of a document


class Plan(NamedTuple):
    language: str = ENGLISH  # of the question
    task: Task = Task.EXPLANATION
    searches: Sequence[str] = ()  # in English, one for each part


def planned(question: str, generator: Generator) -> Plan:
    schema = {
        "language": {"type": "string", "pattern": "^[A-Z][a-z]{2,12}$"},
        "task": {"enum": list(Task)},
        "searches": {"type": "array", "items": _TEXT, "minItems": 1, "maxItems": _MOST_SEARCHES},
    }
    found = generator.fill(PLANNING, question[-_MESSAGE_CHARS:], schema)
    if not found:
        return Plan()
    language, searches = found["language"], found["searches"]
    if language != ENGLISH:  # it sometimes stays in the question's language
        searches = [
            text if is_mostly_english(text) else translated(text, ENGLISH, generator) for text in searches
        ]
    return Plan(language, Task(found["task"]), searches)


def standing_alone(question: str, history: Sequence[Turn], generator: Generator) -> str:
    """A follow-up with what it refers to written out. A rewriting that changes a number or loses a "not" is no use."""
    spoken = [turn for turn in history if turn.role in ("user", "assistant") and turn.text.strip()]
    asked = [_brief(turn) for turn in spoken if turn.role == "user"]
    if not asked or len(question) > _MESSAGE_CHARS:
        return question
    lines = [f"{turn.role.title()}: {_brief(turn)}" for turn in spoken[-_REMEMBERED_TURNS:]]
    conversation = "\n".join([*lines, f"User: {' '.join(question.split())}"])
    found = generator.fill(FOLLOWING_UP, conversation, {"question": _TEXT})
    rewritten = found["question"].strip() if found else ""
    is_faithful = (
        exact.numbers(question) <= exact.numbers(rewritten) <= exact.numbers(conversation)
        and not exact.unknown_names(rewritten, conversation, by_capitals=False)
        and not exact.unknown_names(question, rewritten, by_capitals=False)
        and exact.is_negated(rewritten) >= exact.is_negated(question)
    )
    return rewritten if rewritten and is_faithful else f"{asked[-1]} {question}"


def translated(text: str, language: str, generator: Generator) -> str:
    found = generator.fill(_TRANSLATING, f"Into {language}: {text}", {"translation": _TEXT})
    return str(found["translation"]) if found else text


def is_mostly_english(text: str) -> bool:
    words = [word for word in all_words(text) if word.isalpha()]
    return sum(map(is_english, words)) >= 0.8 * len(words)


def _brief(turn: Turn) -> str:
    return " ".join(turn.text[:_TURN_CHARS].split())
