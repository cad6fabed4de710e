"""The searches that a reading starts from: the question, its parts, and those in the documents' languages."""

from collections import Counter
from collections.abc import Sequence

from ragctl.answer.evidence.showing import language_in
from ragctl.answer.evidence.versions import of_the_version_named
from ragctl.answer.generator import Generator
from ragctl.answer.plan import ENGLISH, Plan, translated
from ragctl.answer.tools import Documents
from ragctl.contract.passages import Effort, Passage
from ragctl.contract.timeline import Timeline

_AS_ASKED, _FOR_A_PART = Effort(depth=24), Effort(depth=8)  # beside reading, reranking costs little
_SAMPLED_HITS = 3


def searched(
    question: str, plan: Plan, documents: Documents, generator: Generator, timeline: Timeline
) -> dict[str, Sequence[Passage]]:
    """The hits of each, by its text. Search knows one language at a time, so the generator translates."""

    def search(text: str, effort: Effort = _FOR_A_PART) -> Sequence[Passage]:
        return of_the_version_named(question, documents.search(text, effort.depth, effort, timeline))

    found = {text: search(text) for text in plan.searches if text != question}
    found = {question: search(question, _AS_ASKED), **found}
    languages = Counter(language_in([hit]) for hits in found.values() for hit in hits[:_SAMPLED_HITS])
    others = [name for name, _ in languages.most_common() if name and name not in (ENGLISH, plan.language)]
    if others and plan.searches:
        with timeline.stage("translate"):
            text = translated("; ".join(plan.searches), others[0], generator)
        found[text] = search(text)
    return found
