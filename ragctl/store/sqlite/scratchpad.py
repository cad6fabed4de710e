"""Runs SQL that nobody vouches for: on a copy in memory, only to read it, and within limits."""

import sqlite3
import statistics
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from typing import Any

import psutil

ROW_NUMBER = "row_no"  # every table has it, and it counts from 1
MOST_RESULT_ROWS = 1_000_000

_STEPS, _STEPS_A_ROW, _STEPS_A_CHECK = 5_000_000, 200, 20_000
_MOST_BYTES, _MOST_VALUE_BYTES = 1 << 30, 1 << 16
_LONGEST_CELL = 2000
_FUNCTIONS = frozenset(
    """abs avg coalesce count date datetime dense_rank ifnull iif instr julianday lag lead length like lower max
    median min nullif rank round row_number strftime substr substring sum time total trim upper
    current_date""".split()  # noqa: SIM905
)

Columns = Mapping[str, Sequence[float | str | None]]


class QueryError(Exception):
    """Its argument says what is wrong with the query, or which limit it passed."""


class _Median:
    def __init__(self) -> None:
        self._values: list[float] = []

    def step(self, value: object) -> None:
        if isinstance(value, float | int):
            self._values.append(value)

    def finalize(self) -> Any:
        return statistics.median(self._values) if self._values else None


class Scratchpad:
    def __init__(self, db: sqlite3.Connection, rows: int) -> None:
        self._db = db
        self._most_steps = _STEPS + _STEPS_A_ROW * rows
        self._process = psutil.Process()

    def rows(self, query: str) -> list[tuple[Any, ...]]:
        steps, most_bytes = 0, self._process.memory_info().rss + _MOST_BYTES
        passed = ""

        def is_past_a_limit() -> bool:
            nonlocal steps, passed
            steps += _STEPS_A_CHECK
            if steps > self._most_steps:
                passed = f"it takes over {self._most_steps:,} steps"
            elif self._process.memory_info().rss > most_bytes:  # SQLite's own limit would bind the index too
                passed = "it takes over 1 GB of memory"
            return bool(passed)

        self._db.set_progress_handler(is_past_a_limit, _STEPS_A_CHECK)
        try:
            found = self._db.execute(query).fetchmany(MOST_RESULT_ROWS + 1)
        except (sqlite3.Error, ValueError) as error:
            raise QueryError(passed or str(error)) from None
        if len(found) > MOST_RESULT_ROWS:
            raise QueryError(f"it gives over {MOST_RESULT_ROWS:,} rows")
        return found


@contextmanager
def scratchpad(tables: Mapping[str, tuple[int, Columns]]) -> Iterator[Scratchpad]:
    """Each table is given by its length and its columns."""
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("PRAGMA temp_store = MEMORY")  # an encrypted index's cells must reach no file
        for name, (length, columns) in tables.items():
            declared = "".join(f", {_quoted(column)} COLLATE NOCASE" for column in columns)
            db.execute(f"CREATE TABLE {_quoted(name)} ({ROW_NUMBER} INTEGER PRIMARY KEY{declared})")
            db.executemany(
                f"INSERT INTO {_quoted(name)} VALUES (?{', ?' * len(columns)})",
                zip(range(1, length + 1), *map(_storable, columns.values()), strict=True),
            )
        db.commit()
        db.create_aggregate("median", 1, _Median)
        db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _MOST_VALUE_BYTES)
        db.set_authorizer(_only_reading)
        yield Scratchpad(db, sum(length for length, _ in tables.values()))


def _only_reading(action: int, table: str | None, detail: str | None, *_: object) -> int:
    is_allowed = (
        action == sqlite3.SQLITE_SELECT
        or (action == sqlite3.SQLITE_READ and not (table or "").startswith(("sqlite_", "pragma_")))
        or (action == sqlite3.SQLITE_FUNCTION and (detail or "").lower() in _FUNCTIONS)
    )
    return sqlite3.SQLITE_OK if is_allowed else sqlite3.SQLITE_DENY


def _quoted(name: str) -> str:
    return '"{}"'.format(name.replace('"', '""'))


def _storable(values: Sequence[float | str | None]) -> Sequence[float | str | None]:
    """JSON can hold half a character, which SQLite cannot."""
    if all(
        value.isascii() and len(value) <= _LONGEST_CELL for value in set(values) if isinstance(value, str)
    ):
        return values
    return [v[:_LONGEST_CELL].encode(errors="replace").decode() if isinstance(v, str) else v for v in values]
