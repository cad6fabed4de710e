"""A query, parsed, and the ways into it. No table is in one SELECT twice, so each goes by its own name."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import sqlglot
from sqlglot import exp

from ragctl.answer.tables.sheet import Column, Sheet

Node = exp.Expr
ADDING = (exp.Sum, exp.Avg, exp.Median)


class Source(NamedTuple):
    sheet: Sheet
    column: Column


@dataclass
class Query:
    tree: exp.Select
    sheets: dict[str, Sheet]  # all that it was offered, by their keys
    literals: list[str] = field(
        default_factory=list
    )  # as it wrote them, and the cells that they were tied to
    guesses: int = 0  # how many of those were not just a cell's words
    notes: list[str] = field(default_factory=list)  # for the reader, on what was added to it

    @classmethod
    def parsed(cls, sql: str, sheets: Sequence[Sheet]) -> "Query":
        tree = sqlglot.parse_one(sql, dialect="sqlite", into=exp.Select)
        for division in tree.find_all(exp.Div):
            division.set("typed", False)  # or SQLite makes 8 / 77 nothing
        return cls(tree, {sheet.key: sheet for sheet in sheets})

    def sql(self, node: Node | None = None) -> str:
        return (node or self.tree).transform(_as_in_any_sqlite).sql(dialect="sqlite")

    def source(self, node: Node | None) -> Source | None:
        """None unless it is a column."""
        if not isinstance(node, exp.Column):
            return None
        sheet = self.sheets[node.table]
        return Source(sheet, sheet.by_key[node.name])

    def sources(self, *nodes: Node | None) -> list[Source]:
        columns = (column for node in nodes if node for column in node.find_all(exp.Column))
        return list(dict.fromkeys(filter(None, map(self.source, columns))))

    def tables(self, select: exp.Select) -> list[Sheet]:
        """Those that one SELECT reads directly."""
        return [self.sheets[table.name] for table in own(select, exp.Table)]

    @property
    def read(self) -> list[Sheet]:
        return list(dict.fromkeys(self.sheets[table.name] for table in self.tree.find_all(exp.Table)))


def column_node(source: Source) -> exp.Column:
    return exp.column(source.column.key, source.sheet.key)


def own(select: exp.Select, *kinds: type[Node]) -> Iterator[Node]:
    """Those of its nodes that are in none of its subqueries."""
    return (node for node in select.find_all(*kinds) if node.parent_select is select)


def aggregates(select: exp.Select) -> list[Node]:
    return list(own(select, exp.AggFunc))


def group_keys(select: exp.Select) -> list[Node]:
    return list(group.expressions) if (group := select.args.get("group")) else []


def ranking(select: exp.Select) -> exp.Ordered | None:
    return order.expressions[0] if (order := select.args.get("order")) else None


def conditions_of(select: exp.Select) -> list[Node]:
    """Those that must all hold."""
    where = select.args.get("where")
    return (
        []
        if not where
        else list(where.this.flatten(unnest=False))
        if isinstance(where.this, exp.And)
        else [where.this]
    )


def set_conditions(select: exp.Select, conditions: Iterable[Node]) -> None:
    kept = dict.fromkeys(conditions)
    select.set("where", exp.Where(this=exp.and_(*kept, wrap=False)) if kept else None)


def _as_in_any_sqlite(node: Node) -> Node:
    """SUBSTRING came with SQLite 3.34, and MEDIAN is the scratchpad's own."""
    name = {"substring": "SUBSTR", "median": "MEDIAN"}.get(node.key)
    arguments = (argument.transform(_as_in_any_sqlite) for argument in node.iter_expressions())
    return exp.Anonymous(this=name, expressions=list(arguments)) if name else node
