"""What changed between two versions of a document. They are lined up by code, so no change is made up."""

from collections.abc import Sequence
from dataclasses import replace

from ragctl.answer.decision import Claim, Decision
from ragctl.answer.documents.choosing import CONFIDENCE
from ragctl.answer.documents.differences import Pair, aligned
from ragctl.answer.documents.points import points_of
from ragctl.answer.evidence.versions import file_name, title_of
from ragctl.answer.inquiry import Inquiry
from ragctl.answer.plan import Plan
from ragctl.contract.events import Stream
from ragctl.contract.library import Document
from ragctl.contract.results import Route
from ragctl.text.words import stems

WORDS = 120
_WORDS_OF_A_TOPIC = 2
_KIN = 0.3  # the share of the shorter one's points that two versions have in common, changed or not


def between(inquiry: Inquiry, plan: Plan, documents: Sequence[Document]) -> Stream[Decision | None]:
    """None if they are no two versions of one text, or only a section is asked about. The older comes first."""
    if len(documents) != 2:
        return None
    old, new = (list(points_of(document.read())) for document in documents)
    names = stems(" ".join(f"{file_name(each.opening)} {title_of(each.opening)}" for each in documents))
    topics = stems(" ".join({point.topic or "" for point in (*old, *new)}))
    if len(stems(inquiry.question) & topics - names) >= _WORDS_OF_A_TOPIC:
        return None
    pairs = aligned(old, new)
    if pairs is None:
        return Decision([], reason="The two versions differ in too many places to compare.", route=Route.READ)
    if sum(all(pair) for pair in pairs) <= _KIN * min(len(old), len(new)):
        return None
    claims = _worded(pairs, " to ".join(file_name(document.opening) for document in documents))
    yield from inquiry.say(claims)
    return replace(Decision.claiming("comparison", claims, CONFIDENCE, []), route=Route.READ)


def _worded(pairs: Sequence[Pair], versions: str) -> list[Claim]:
    """The weightiest changes that fit, in the document's order, and how many more there are."""
    changes = [pair for pair in pairs if pair.is_change and pair.weight] or [p for p in pairs if p.is_change]
    if not changes:
        same = [pair.claim(with_topic=True) for pair in pairs[:2]]
        return [Claim(f"No change from {versions}:", (), gap="\n"), *same] if same else []
    heading = Claim(f"From {versions}:", (), gap="\n")

    def claims(kept: Sequence[int]) -> list[Claim]:
        shown = [changes[n] for n in sorted(kept)]
        topics = [None, *(pair.points[0].topic for pair in shown)]
        said = [
            pair.claim(with_topic=topics[n] != topics[n + 1] or not topics[n]) for n, pair in enumerate(shown)
        ]
        more = len(changes) - len(kept)
        return [
            heading,
            *said,
            *[Claim(f"And {more} more change{'s' * (more > 1)}.", (), gap="\n")] * bool(more),
        ]

    first, *others = sorted(range(len(changes)), key=lambda n: -changes[n].weight)[:WORDS]
    kept = [first]
    for n in others:
        if sum(len(claim.text.split()) for claim in claims([*kept, n])) <= WORDS:
            kept.append(n)
    return claims(kept)
