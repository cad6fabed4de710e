"""What `extract` asks of each document, and what it finds. The results' fields are JSON that scripts read."""

import re
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Self

from ragctl.contract.errors import InputError
from ragctl.contract.results import Citation, Decline, FileProblem

MAX_FIELDS = 50
_MAX_NAME_CHARS, _MAX_QUESTION_CHARS = 60, 500
_NAME = re.compile(rf"\w[\w .-]{{0,{_MAX_NAME_CHARS - 1}}}")
_FORM = "Write NAME=QUESTION or NAME:TYPE=QUESTION, such as 'due:date=When is payment due?'."

Value = str | int | float | bool | list[str] | None


class FieldType(StrEnum):
    TEXT = "text"
    NUMBER = "number"
    DATE = "date"
    YESNO = "yesno"
    LIST = "list"


@dataclass(frozen=True)
class Field:
    name: str
    question: str
    type: FieldType = FieldType.TEXT

    def __post_init__(self) -> None:
        if not _NAME.fullmatch(self.name) or self.name.lower() == "path":
            hint = f"Use up to {_MAX_NAME_CHARS} letters, digits, spaces and _.-, and not `path`, which names the file."
            raise InputError("bad_field", f"{self.name[:_MAX_NAME_CHARS]!r} cannot be a field's name.", hint)
        if self.type not in tuple(FieldType):
            hint = f"It must be one of: {', '.join(FieldType)}."
            raise InputError("bad_field", f"The type of {self.name} is {self.type!r}.", hint)
        object.__setattr__(self, "type", FieldType(self.type))
        if not self.question.strip():
            raise InputError("bad_field", f"The field {self.name} has no question.", _FORM)
        if len(self.question) > _MAX_QUESTION_CHARS:
            hint = f"Shorten it: the limit is {_MAX_QUESTION_CHARS}."
            raise InputError(
                "bad_field", f"The question of {self.name} has {len(self.question):,} characters.", hint
            )

    @classmethod
    def parse(cls, text: str) -> Self:
        head, equals, question = text.partition("=")
        if not equals:
            raise InputError("bad_field", f"The field {text[:_MAX_NAME_CHARS]!r} has no =.", _FORM)
        name, _, type_ = head.partition(":")
        return cls(name.strip(), question.strip(), type_.strip().lower() or FieldType.TEXT)  # type: ignore[arg-type]

    def __str__(self) -> str:
        return self.name + f":{self.type}" * (self.type is not FieldType.TEXT) + f"={self.question}"


@dataclass(frozen=True)
class FieldValue:
    value: Value = None  # a date is YYYY-MM-DD
    confidence: float = 0.0  # the probability that it is right; without a value, that the best guess would be
    citations: list[Citation] = field(default_factory=list)  # the value is their `highlights`
    reason_code: Decline | None = None  # why there is no value
    features: dict[str, float] = field(default_factory=dict)  # what `confidence` was computed from


@dataclass(frozen=True)
class DocumentRow:
    path: str
    fields: dict[str, FieldValue]
    collection: str | None = None


@dataclass(frozen=True)
class ExtractResult:
    rows: list[DocumentRow]  # in order of path
    failed: list[FileProblem]
    read: int = 0  # the documents that the generator read; the other rows were kept from earlier runs
    deferred: int = 0  # those that --max-time left for the next run

    @property
    def partial(self) -> bool:
        return bool(self.failed or self.deferred)

    @property
    def abstained(self) -> bool:
        """Whether all was read, and every cell is empty."""
        cells = (cell for row in self.rows for cell in row.fields.values())
        return not self.partial and all(cell.value is None for cell in cells)
