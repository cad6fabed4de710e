"""What the generator is told when it reads."""

from collections.abc import Sequence

from ragctl.answer.plan import ENGLISH, Plan, Task
from ragctl.answer.read.calculating import Calculation

_FORMS = {
    Task.WHETHER: "Begin with Yes or No, and give the reason in one sentence.",
    Task.FACT: "Answer in one sentence.",
    Task.CALCULATION: "Work it out, and end with the result. Be brief.",
    Task.STEPS: "Give every step exactly, and any warning that comes before or after them.",
    Task.LIST: "Name all of them.",
}
_ANY_FORM = "Answer briefly."
_IN_PARTS = "Answer each part of the question, briefly. Give the facts before any conclusion."


def message(question: str, plan: Plan, calculations: Sequence[Calculation] = ()) -> str:
    lines = [" ".join(question.split()), ""]
    lines += [f"A calculator gives: {each}." for each in calculations]
    has_parts = len(plan.searches) > 1 and plan.task not in (Task.WHETHER, Task.CALCULATION)
    lines.append(_IN_PARTS if has_parts else _FORMS.get(plan.task, _ANY_FORM))
    if plan.language != ENGLISH:
        lines.append(f"Answer in {plan.language}.")
    return "\n".join(lines)
