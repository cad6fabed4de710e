"""Ties each column of a SELECT to its table, and joins the tables that this takes. The generator writes no join."""

import re
from collections.abc import Sequence

from sqlglot import exp

from ragctl.answer.tables.flaws import FlawError
from ragctl.answer.tables.links import Link
from ragctl.answer.tables.query import Node, Query, Source, column_node, own
from ragctl.answer.tables.sheet import Sheet, folded
from ragctl.store.sqlite.scratchpad import ROW_NUMBER

_COUNTED = re.compile(r"(?i)\b(?:many|of|most|fewest) (\w+s)\b")


def join(query: Query, links: Sequence[Link], question: str) -> None:
    for select in [select for select in query.tree.find_all(exp.Select) if select.args.get("from_")]:
        table = select.args["from_"].this
        counts = [count for count in own(select, exp.Count) if isinstance(count.this, exp.Star)]
        if counts and (counted := _counted(query, question)):
            table.set("this", exp.to_identifier(counted.key))
        base = query.sheets[table.name]
        paths = _paths(base, links)
        columns = list(own(select, exp.Column))
        sheets = [_holder(column, paths) for column in columns]
        for column, sheet in zip(columns, sheets, strict=True):
            column.replace(column_node(Source(sheet, sheet.by_key[column.name])))
        steps = dict.fromkeys(step for sheet in sheets for step in paths[sheet])
        for link, reached in steps:
            sides = column_node(Source(link.sheet, link.column)), column_node(Source(link.target, link.key))
            select.join(reached.key, on=exp.EQ(this=sides[0], expression=sides[1]), copy=False)
        repeats = any(reached is link.sheet for link, reached in steps)
        if repeats and any(own(select, exp.Case)):
            raise FlawError(f"Joining repeats rows of {base.name}, so no share of them can be taken.")
        for count in counts if repeats and not select.args.get("group") else ():
            count.set("this", exp.Distinct(expressions=[column_node(Source(base, base.by_key[ROW_NUMBER]))]))


def _counted(query: Query, question: str) -> Sheet | None:
    """In "how many products are in the Beverages category", the rows of products. "Order lines" are no orders."""
    for noun in _COUNTED.findall(question):
        if sheet := next((s for s in query.sheets.values() if folded(s.key) == folded(noun)), None):
            return sheet
    return None


def _paths(base: Sheet, links: Sequence[Link]) -> dict[Sheet, list[tuple[Link, Sheet]]]:
    """To each table that can be reached, the nearest first: the links on the way, and what each reaches."""
    paths: dict[Sheet, list[tuple[Link, Sheet]]] = {base: []}
    for sheet in (reached := [base]):  # it grows
        for link in links:
            other = {link.sheet: link.target, link.target: link.sheet}.get(sheet)
            if other and other not in paths:
                paths[other] = [*paths[sheet], (link, other)]
                reached.append(other)
    return paths


def _holder(column: Node, paths: dict[Sheet, list[tuple[Link, Sheet]]]) -> Sheet:
    """The nearest table that has it. In quantity * price, the price is that of the table with the quantity."""
    beside = column.parent.find_all(exp.Column) if isinstance(column.parent, exp.Mul) else ()
    for names in ({column.name, *(other.name for other in beside)}, {column.name}):
        if sheet := next((sheet for sheet in paths if names <= sheet.by_key.keys()), None):
            return sheet
    raise FlawError(f"{column.name} is in no table that can be joined to the others.")
