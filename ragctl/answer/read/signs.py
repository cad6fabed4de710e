"""The signs that a read answer is right, from which its confidence is fitted."""

import math
from collections.abc import Sequence

from ragctl.answer.check.exact import is_negated, numbers
from ragctl.answer.check.support import VERDICT
from ragctl.answer.confidence import Features, bounded
from ragctl.answer.evidence.excerpt import Excerpt
from ragctl.answer.generator import ASIDE_TOKENS, Reply
from ragctl.answer.judging import Judging

_SECOND_THOUGHTS = {
    "given": "Does your reply give what was asked for?",
    "stated": "Does the document itself state this, about exactly what was asked?",
}
ROOM = ASIDE_TOKENS + max(map(len, _SECOND_THOUGHTS.values()))
_DENIED = -5.0  # the sum of their log-odds


def of(
    reply: Reply, question: str, sources: Sequence[Excerpt], judging: Judging, *, is_calculated: bool
) -> Features:
    """The first of `sources` accounts for most of the opening."""
    holds = judging.holds_odds(question, [source.passage.labelled for source in sources[:1]])
    cited = " ".join(source.passage.labelled for source in sources)
    return {
        **{name: bounded(reply.yes_odds(thought)) for name, thought in _SECOND_THOUGHTS.items()},
        # The asker's own numbers were put to a rule, and not by code.
        "own_case": float(bool(numbers(question) - numbers(cited)) and not is_calculated),
        "holds": bounded(sum(holds)),
        # An answer that no passage has is pieced together from words of several.
        "scattered": math.log(len({source.passage.key for source in sources}) or 1),
    }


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
