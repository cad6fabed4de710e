"""Runs a checked query, and keeps hold of the rows behind each line of its result."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, NamedTuple

from sqlglot import exp

from ragctl.answer.tables import accounting
from ragctl.answer.tables.accounting import Ledger, Selection
from ragctl.answer.tables.apart import keep_apart
from ragctl.answer.tables.flaws import AbsentError, FlawError
from ragctl.answer.tables.links import Link, joinable
from ragctl.answer.tables.phrases import condition as condition_in_words
from ragctl.answer.tables.query import ADDING, Node, Query, aggregates, conditions_of, group_keys, ranking
from ragctl.answer.tables.sheet import Sheet, Value
from ragctl.store.sqlite.scratchpad import ROW_NUMBER, Columns, QueryError, Scratchpad, scratchpad

Behind = Mapping[Sheet, Sequence[int]]


class Line(NamedTuple):
    values: Sequence[Any]
    behind: Behind  # the rows that it comes from


@dataclass(frozen=True)
class Outcome:
    query: Query
    lines: list[Line]
    ledger: Ledger
    is_tied: bool  # there are more lines than were asked for
    is_empty: bool  # no row met its conditions


def computed(question: str, query: Query, links: Sequence[Link]) -> Outcome:
    try:
        with scratchpad({sheet.key: (len(sheet), _columns(query, sheet)) for sheet in query.read}) as pad:
            found = accounting.selections(query, pad)
            if keep_apart(question, query, found):
                found = accounting.selections(query, pad)
            ledger = accounting.account(query, found, links)
            _require_one_value_each(query, found, pad)
            lines, is_tied = _lines(query, found[0] if found[0].select is query.tree else None, pad)
            if is_empty := not (lines and found[0].keys):
                _require_a_true_none(query, pad)
    except QueryError as error:
        raise FlawError(f"The query cannot be run: {error}.") from None
    _require_one_value_a_group(query, lines)
    if lines and not any(_says_something(query, line) for line in lines):
        raise AbsentError("No row matches." if is_empty else "The rows that match have no value for this.")
    return Outcome(query, lines, ledger, is_tied, is_empty)


def _columns(query: Query, sheet: Sheet) -> Columns:
    """Only those that are read, or may come to be. An amount that is merged over several rows is added once."""
    read = [column for own, column in query.sources(query.tree) if own is sheet and column.key != ROW_NUMBER]
    added = {column for _, column in query.sources(*query.tree.find_all(*ADDING)) if column.is_measure}
    columns: dict[str, Sequence[Value]] = {}
    for column in filter(None, [*read, *(column.units for column in read), sheet.versions]):
        merged = sheet.shares_above(column) if column in added else ()
        columns[column.key] = [None if row in merged else value for row, value in enumerate(column.values)]
    return columns


def _require_one_value_each(query: Query, found: Sequence[Selection], pad: Scratchpad) -> None:
    """Of a subquery with several values, SQLite would take the first and say nothing."""
    for select in (selection.select for selection in found if selection.select is not query.tree):
        if not select.find_ancestor(exp.In) and len(pad.rows(query.sql(select.distinct().limit(2)))) != 1:
            raise FlawError("A step of the query does not come to one value.")


def _require_one_value_a_group(query: Query, lines: Sequence[Line]) -> None:
    """Of a column that varies within a group, it would show any one value."""
    keys = group_keys(query.tree)
    shown = (query.source(output) for output in query.tree.expressions if keys and output not in keys)
    for sheet, column in filter(None, shown):
        if any(
            len({joinable(column.values[row]) for row in line.behind.get(sheet, ())}) > 1 for line in lines
        ):
            raise FlawError(f"The query groups rows that differ in their {column.name}.")


def _lines(query: Query, outer: Selection | None, pad: Scratchpad) -> tuple[list[Line], bool]:
    """It is run without its limit, which would drop a tie, and let an empty cell be the lowest."""
    select, width = query.tree.copy(), len(query.tree.expressions)
    is_folded, sheets = bool(aggregates(select) or group_keys(select)), query.tables(select)
    origins: list[Node] = (
        group_keys(select) if is_folded else [exp.column(ROW_NUMBER, s.key) - 1 for s in sheets]
    )
    ranked = ranking(select)
    select.select(*(node.copy() for node in origins), ranked.this.copy() if ranked else "NULL", copy=False)
    count, skipped = (
        int(node.expression.name) if (node := select.args.pop(c, None)) else 0 for c in ("limit", "offset")
    )
    rows = pad.rows(query.sql(select))
    if count:
        rows = [row for row in rows if row[-1] is not None][skipped:]
        rows = [*rows[:count], *takewhile(lambda row: row[-1] == rows[count - 1][-1], rows[count:])]
    groups = _groups(outer) if outer and is_folded else {}

    def behind(origin: Sequence[Any]) -> Behind:
        if is_folded:
            return groups.get(tuple(map(joinable, origin)), {})
        return {sheet: [row] for sheet, row in zip(sheets, origin, strict=True)}

    return [Line(row[:width], behind(row[width:-1])) for row in rows], 0 < count < len(rows)


def _groups(outer: Selection) -> Mapping[tuple[Any, ...], Behind]:
    if not group_keys(outer.select):
        return {(): outer.rows}
    groups: dict[tuple[Any, ...], dict[Sheet, list[int]]] = defaultdict(lambda: defaultdict(list))
    plain = {key: tuple(map(joinable, key)) for key in set(outer.keys)}
    for sheet, rows in outer.rows.items():
        for key, row in zip(outer.keys, rows, strict=True):
            groups[plain[key]][sheet].append(row)
    return groups


def _says_something(query: Query, line: Line) -> bool:
    """A cell may have words in place of a value, such as "on request"."""
    shown = filter(None, map(query.source, query.tree.expressions))
    texts = (column.texts[row] for sheet, column in shown for row in line.behind.get(sheet, ())[:1])
    return any(value is not None for value in line.values) or any(text.strip("-–—") for text in texts)


def _require_a_true_none(query: Query, pad: Scratchpad) -> None:
    """None is a finding only where each condition alone has its rows. Otherwise the table may not reach that far."""
    conditions = conditions_of(query.tree)
    if not conditions or query.guesses or any(condition.find(exp.Select) for condition in conditions):
        raise FlawError("The query finds no row.")
    for condition in conditions:
        probe = query.tree.select("1", append=False).where(condition.copy(), append=False).limit(1)
        for clause in ("group", "having", "order", "offset"):
            probe.set(clause, None)
        (sheet, column), *_ = query.sources(condition)
        is_bound = column.is_measure and not (
            isinstance(condition, exp.EQ) and condition.expression.name != "0"
        )
        if not is_bound and not pad.rows(query.sql(probe)):
            raise AbsentError(
                f"In {sheet.name} there is no row where {condition_in_words(query, condition)}."
            )
