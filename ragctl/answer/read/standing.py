"""Where a reading stands when the evidence is in."""

from collections.abc import Sequence
from typing import NamedTuple

from ragctl.answer.plan import Plan
from ragctl.answer.question import Question
from ragctl.contract.passages import Passage


class Read(NamedTuple):
    question: Question
    plan: Plan
    hits: Sequence[Passage]  # of all the searches
    cut: Sequence[Passage]
    is_brief: bool  # a few words will do
    evidence_end: int  # in the transcript
