"""Runs a plan over a table's columns, in a database in memory. No text of theirs or of a question is ever SQL."""

import sqlite3
import statistics
from collections.abc import Iterable
from contextlib import closing
from typing import Any

from ragctl.contract.tables import Among, Column, Filter, Measure, Operation, Plan, Result

_AGGREGATES = {
    Operation.EACH: "min(measure)",
    Operation.COUNT: "count(*)",
    Operation.DISTINCT: "count(DISTINCT measure)",
    Operation.SUM: "total(measure)",
    Operation.AVERAGE: "avg(measure)",
    Operation.MEDIAN: "median(measure)",
    Operation.SPREAD: "max(measure) - min(measure)",
}


def run_plan(plan: Plan, size: int) -> list[Result]:
    """`size` is the number of rows."""
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("PRAGMA temp_store = MEMORY")  # the index may be encrypted
        db.create_aggregate("median", 1, _Median)  # type: ignore[arg-type]  # the stubs allow only int
        query = _Query(db)
        tests = " AND ".join(["1", *map(query.test, plan.filters)])
        group = query.texts(plan.group) if plan.group else "''"
        measure = "0"
        if plan.measure and plan.operation is Operation.DISTINCT:
            measure = f"nullif(lower({query.texts(plan.measure.columns[0])}), '')"
        elif plan.measure:
            measure = query.measure(plan.measure)
        query.fill(size)
        found = db.execute(
            f"""SELECT min(label), {_AGGREGATES[plan.operation]} AS value, group_concat(place)
                FROM (SELECT place, {group} AS label, {measure} AS measure FROM sheet WHERE {tests})
                WHERE measure IS NOT NULL
                GROUP BY {"place" if plan.operation is Operation.EACH else "lower(label)"}
                ORDER BY value {"DESC" if plan.descending else "ASC"}, min(place)""",
            query.parameters,
        )
        return [Result(label, value, sorted(map(int, rows.split(",")))) for label, value, rows in found]


class _Median(list[float]):
    step = list.append

    def finalize(self) -> float:
        return statistics.median(self)


class _Query:
    """Gives the SQL for the parts of a plan, and then copies in just the columns that they name."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self.parameters: list[Any] = []
        self._db = db
        self._fields: list[Iterable[Any]] = []

    def texts(self, column: Column) -> str:
        return self._field(column.texts)

    def values(self, column: Column) -> str:
        return self._field(map(column.values.get, column.texts))

    def measure(self, measure: Measure) -> str:
        fields = list(map(self.values, measure.columns))
        if measure.operator == "+" and len(fields) > 1:  # an empty month does not void the year
            fields = [f"coalesce({field}, 0)" for field in fields]
        return f" {measure.operator} ".join(fields)

    def test(self, test: Filter) -> str:
        if isinstance(test, Among):
            wanted = f"wanted{len(self._fields)}"
            self._db.execute(f"CREATE TABLE {wanted} (text)")
            self._db.executemany(f"INSERT INTO {wanted} VALUES (?)", zip(test.texts))
            return f"{self.texts(test.column)} IN {wanted}"
        if isinstance(test.operand, Column):
            return f"{self.values(test.column)} {test.operator} {self.values(test.operand)}"
        self.parameters.append(test.operand)
        return f"{self.values(test.column)} {test.operator} ?"

    def fill(self, size: int) -> None:
        names = ["place", *(f"field{n}" for n in range(len(self._fields)))]
        self._db.execute(f"CREATE TABLE sheet ({', '.join(names)})")
        self._db.executemany(
            f"INSERT INTO sheet VALUES ({', '.join('?' * len(names))})",
            zip(range(size), *self._fields, strict=True),
        )

    def _field(self, cells: Iterable[Any]) -> str:
        self._fields.append(cells)
        return f"field{len(self._fields) - 1}"
