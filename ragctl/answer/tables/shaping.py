"""Adds to a query what a reader needs of its result: whose figure it is, and what it was ranked by."""

from sqlglot import exp

from ragctl.answer.tables.flaws import FlawError
from ragctl.answer.tables.query import (
    Node,
    Query,
    Source,
    aggregates,
    column_node,
    conditions_of,
    group_keys,
    ranking,
    set_conditions,
)
from ragctl.contract.blocks import Holds
from ragctl.store.sqlite.scratchpad import ROW_NUMBER


def shape(query: Query, ranks: int | None) -> None:
    """`ranks` is how many the question wants ranked, if it says."""
    select = query.tree
    _extreme_as_ranking(query)
    _equal_to_extreme_as_ranking(query)
    if ranks and not ranking(select):
        raise FlawError(f'The query leaves out "{ranks}".')
    if ranks:
        select.limit(ranks, copy=False)
    if select.args.pop("distinct", None) and not ranking(select):  # a group keeps hold of its rows
        select.group_by(*(output.copy() for output in select.expressions), copy=False)
    for key in group_keys(select):
        if not any(map(query.source, select.expressions)):
            _show(select, key, first=True)
    if (ranked := ranking(select)) and ranked.this.name != ROW_NUMBER:
        _show(select, ranked.this)
        _name_the_rows(query, ranked.this)
    _name_the_keys(query)
    for sheet, column in filter(None, map(query.source, list(select.expressions))):
        if column.units in sheet.columns and column.units and not group_keys(select):
            _show(select, column_node(Source(sheet, column.units)))


def split_by(query: Query, source: Source) -> None:
    """A figure for each of its values, in place of one for all."""
    if aggregates(query.tree):
        query.tree.group_by(column_node(source), copy=False)
    _show(query.tree, column_node(source), first=True)


def _show(select: exp.Select, node: Node, *, first: bool = False) -> None:
    if node not in (outputs := select.expressions):
        select.set("expressions", [node.copy(), *outputs] if first else [*outputs, node.copy()])


def _extreme_as_ranking(query: Query) -> None:
    """MAX(price) becomes the dearest row, which can be named and cited, and shows any tie."""
    select = query.tree
    *others, last = select.expressions
    keys = query.sources(*group_keys(select))
    is_one_a_group = (
        len(query.tables(select)) == 1 and keys and keys[0].column.is_unique
    )  # so it groups nothing
    if (
        isinstance(last, exp.Max | exp.Min)
        and (is_one_a_group or not others)
        and not select.args.get("having")
    ):
        select.set("group", None)
        _rank_by(select, last)
        last.replace(last.this)


def _equal_to_extreme_as_ranking(query: Query) -> None:
    """`kind = 'Laptop' AND price = (SELECT MAX(price) ...)` means the dearest laptop, not the dearest thing."""
    select = query.tree
    if aggregates(select) or group_keys(select) or ranking(select):
        return
    for condition in conditions_of(select):
        inner = condition.expression.unnest() if isinstance(condition, exp.EQ) else None
        if not (isinstance(inner, exp.Select) and set(query.tables(inner)) <= set(query.tables(select))):
            continue
        if isinstance(extreme := inner.expressions[0], exp.Max | exp.Min) and extreme.this == condition.this:
            both = (*conditions_of(select), *conditions_of(inner))
            set_conditions(select, (each for each in both if each is not condition))
            _rank_by(select, extreme)
            return


def _rank_by(select: exp.Select, extreme: Node) -> None:
    is_descending = isinstance(extreme, exp.Max)
    key = exp.Ordered(this=extreme.this.copy(), desc=is_descending, nulls_first=not is_descending)
    select.order_by(key, append=False, copy=False).limit(1, copy=False)


def _name_the_rows(query: Query, key: Node) -> None:
    ranked, shown = query.sources(key), query.sources(*query.tree.expressions)
    if (
        ranked
        and not group_keys(query.tree)
        and all(each in ranked or each.column.is_measure for each in shown)
    ):
        for label in reversed(ranked[0].sheet.labels):
            _show(query.tree, column_node(Source(ranked[0].sheet, label)), first=True)


def _name_the_keys(query: Query) -> None:
    """A reader knows a customer by its name, and not by its id."""
    first, *others = map(query.source, query.tree.expressions)
    if first and not others and first.column is first.sheet.columns[0] and first.column.words[-1:] == ["id"]:
        names = (c for c in first.sheet.columns[1:2] if c.holds is Holds.TEXT and not c.is_withheld)
        for name in names if first.column.is_unique else ():
            _show(query.tree, column_node(Source(first.sheet, name)))
