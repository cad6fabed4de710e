"""The signs that a read answer is right, from which its confidence is fitted."""

from collections.abc import Sequence
from contextlib import suppress

from ragctl.answer.check.exact import is_negated, numbers
from ragctl.answer.check.support import VERDICT
from ragctl.answer.confidence import Features, bounded
from ragctl.answer.evidence.excerpt import Excerpt
from ragctl.answer.evidence.showing import language_in
from ragctl.answer.generator import ASIDE_TOKENS, Reply
from ragctl.answer.inquiry import Inquiry
from ragctl.answer.judging import Judging
from ragctl.answer.plan import ENGLISH, Plan, Task
from ragctl.answer.read.standing import Read
from ragctl.contract.errors import UnreachableError
from ragctl.contract.passages import Passage

_SECOND_THOUGHTS = {
    "given": "Does your reply give what was asked for?",
    "stated": "Does the document itself state this, about exactly what was asked?",
}
ROOM = ASIDE_TOKENS + max(map(len, _SECOND_THOUGHTS.values()))
_DENIED = -5.0  # the sum of their log-odds
_MOST_SCORED = 8


def of_the_reply(reply: Reply) -> Features:
    return {name: bounded(reply.yes_odds(thought)) for name, thought in _SECOND_THOUGHTS.items()}


def of_the_plan(plan: Plan) -> Features:
    """The generator is as sure of a sum, or of an answer in two parts, as of the rest, and far less often right."""
    return {
        "calculation": float(plan.task is Task.CALCULATION),
        "parts": float(len(plan.searches) > 1),
    }


def leaning(reply: Reply) -> float:
    """Its log-odds of opening with Yes and not No. Afterwards it stands by either with the same assurance."""
    return reply.odds(["Yes"], ["No"])


def of_the_verdict(
    inquiry: Inquiry, read: Read, answer: str, sources: Sequence[Excerpt], leaning: float
) -> Features:
    """How firmly the generator chose its yes or no, and whether the judge draws the same from the sources.

    Empty for any other answer. The other signs tell little of a verdict, and only blur these.
    """
    if read.plan.task is not Task.WHETHER or not (verdict := VERDICT.match(answer)):
        return {}
    side, seconded = 1 if verdict[1].lower() == "yes" else -1, 0.0
    if _is_english(read, [source.passage for source in sources]):
        cited = f"{sources[0].passage.label}: {' '.join(source.text for source in sources)}"
        (seconded,) = inquiry.tools.judging.yes_odds(read.question.punctuated, [cited])
    return {"verdict": 1.0, "firm": bounded(side * leaning / 2), "seconded": bounded(side * seconded)}


def of_the_sources(
    inquiry: Inquiry, read: Read, sources: Sequence[Excerpt], *, is_calculated: bool
) -> Features:
    """The first of `sources` accounts for most of the opening."""
    question, cited = inquiry.question, list({each.passage.key: each.passage for each in sources}.values())
    texts = [passage.labelled for passage in cited]
    return {
        # The asker's own numbers were put to a rule, and not by code.
        "own_case": float(bool(numbers(question) - numbers(" ".join(texts))) and not is_calculated),
        "holds": bounded(sum(inquiry.tools.judging.holds_odds(question, texts[:1]))),
        "behind": _behind(inquiry, cited, read.hits) if _is_english(read, cited) else 0.0,
    }


def _is_english(read: Read, cited: Sequence[Passage]) -> bool:
    """The reranker and the judge know no other language."""
    return read.plan.language == ENGLISH and language_in(cited) in (None, ENGLISH)


def _behind(inquiry: Inquiry, cited: Sequence[Passage], hits: Sequence[Passage]) -> float:
    """A wrong answer is often taken from a passage that fits the question worse than the best hit does."""
    relevances = [passage.relevance or 0.0 for passage in cited]
    with suppress(UnreachableError):  # what their own searches made of them is then all there is
        texts = [passage.labelled for passage in cited[:_MOST_SCORED]]
        relevances = inquiry.tools.documents.score(inquiry.question, texts)
    return min(max(relevances) - max(hit.relevance or 0.0 for hit in hits), 0)


def is_a_decline(signs: Features) -> bool:
    """Whether the reply says, in whatever words and language, that the documents do not answer."""
    return sum(signs[name] for name in _SECOND_THOUGHTS) < _DENIED


def contradicts_itself(question: str, answer: str, judging: Judging) -> bool:
    """Whether its reason says the opposite of its yes or no, which the generator writes before it has a reason."""
    if not (verdict := VERDICT.match(answer)):
        return False
    (odds,) = judging.yes_odds(question, [answer[verdict.end() :]])
    return odds < 0 if verdict[1].lower() == "yes" else odds > 0


def with_its_reasons_verdict(question: str, opening: str, judging: Judging) -> str:
    """The generator may write "Yes, they do not expire", and mean no."""
    verdict = VERDICT.match(opening)
    is_denial = verdict and verdict[1] == "Yes" and is_negated(opening[verdict.end() :].split(",")[0])
    if is_denial and not is_negated(question) and contradicts_itself(question, opening, judging):
        return opening.replace("Yes", "No", 1)
    return opening
