"""The shape of every benchmark's result: a table, and the conditions it was measured under."""

from dataclasses import dataclass, field

Value = str | int | float | bool | None


@dataclass(frozen=True)
class Report:
    benchmark: str
    rows: list[dict[str, Value]]  # a column's name carries its unit: `prefill_tok_s`, `p95_s`, `peak_mb`
    conditions: dict[str, Value] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
