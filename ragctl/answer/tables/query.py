"""What a question comes to: a plan, and the form that its answer takes."""

from dataclasses import dataclass, field
from enum import Enum, auto

from ragctl.answer.tables.reading import Condition
from ragctl.contract.tables import Column, Plan


class Form(Enum):
    FIGURE = auto()  # one number
    SHARE = auto()
    BREAKDOWN = auto()  # a number for each group
    DIFFERENCE = auto()  # between two groups
    RANKING = auto()  # the first rows or groups in an order
    ROWS = auto()


@dataclass(frozen=True)
class Query:
    form: Form
    plan: Plan
    conditions: tuple[Condition, ...] = ()
    shown: tuple[Column, ...] = ()  # those that were asked for
    places: range = range(1)  # in a ranking
    wants_several: bool = False  # it asks which things, so "none" is an answer
    is_named: bool = False  # it opened with the table's title
    doubts: dict[str, int] = field(default_factory=dict)
