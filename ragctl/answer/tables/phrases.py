"""The parts of a query in words, under the names that the document gives its columns."""

from collections.abc import Sequence

from sqlglot import exp

from ragctl.answer.tables.query import Node, Query
from ragctl.contract.blocks import Holds
from ragctl.store.sqlite.scratchpad import ROW_NUMBER

_FIGURES = {exp.Sum: "total", exp.Avg: "average", exp.Median: "median"}
_SIGNS = {exp.Add: "+", exp.Sub: "-", exp.Mul: "×", exp.Div: "/"}
_BOUNDS = {  # for numbers, and for dates
    exp.EQ: ("is", "is"),
    exp.NEQ: ("is not", "is not"),
    exp.GT: ("is over", "is after"),
    exp.GTE: ("is at least", "is from"),
    exp.LT: ("is under", "is before"),
    exp.LTE: ("is at most", "is up to"),
}
_DATE_PARTS = {"%Y": "year", "%m": "month", "%d": "day"}
_WRAPPERS = (exp.Paren, exp.Cast, exp.Coalesce, exp.Substring, exp.TsOrDsToDate)
_MOST_LISTED = 3


def listed(items: Sequence[str], joint: str = "and") -> str:
    return f" {joint} ".join([", ".join(items[:-1]), items[-1]] if items[1:] else items)


def is_a_share(node: Node) -> bool:
    return node.find(exp.Case) is not None


def extreme(query: Query, key: Node, *, is_highest: bool) -> str:
    """As in "highest Price"."""
    sources = query.sources(key)
    is_date = (
        bool(sources)
        and not key.find(exp.Count, exp.Sub, exp.Sum)
        and (sources[0].column.holds is Holds.DATE or sources[0].column.type.unit == "year")
    )
    return f"{(('lowest', 'highest'), ('earliest', 'latest'))[is_date][is_highest]} {phrase(query, key)}"


def phrase(query: Query, node: Node) -> str:
    """What an expression is, to follow "the"."""
    if source := query.source(node):
        return source.column.name or ("value" if source.column.is_measure else "label")
    if figure := _figure(query, node):
        return figure
    match node:
        case exp.Add() | exp.Sub() | exp.Mul() | exp.Div() if not node.find(exp.Select):
            left, right = (_operand(query, side) for side in (node.left, node.right))
            return f"{left} {_SIGNS[type(node)]} {right}"
        case exp.TimeToStr():
            return f"{_DATE_PARTS.get(node.text('format'), 'time')} of {phrase(query, node.this)}"
        case exp.Subquery(this=exp.Select(expressions=[output, *_])):
            return phrase(query, output)
    if isinstance(node, _WRAPPERS):
        return phrase(query, node.this)
    return "result"


def _figure(query: Query, node: Node) -> str | None:
    if is_a_share(node):
        return "share"
    match node:
        case exp.Count(this=exp.Distinct(expressions=[counted])) if not query.sources(counted)[
            0
        ].column.is_unique:
            return f"count of different values of {phrase(query, counted)}"
        case exp.Count():
            return "count"
        case exp.Sum() | exp.Avg() | exp.Median():
            figure, of = _FIGURES[type(node)], phrase(query, node.this)
            return of if of.lower().startswith(figure) else f"{figure} {of}"
        case exp.Max() | exp.Min():
            return extreme(query, node.this, is_highest=isinstance(node, exp.Max))
        case exp.Sub() if node.find(exp.Select, exp.AggFunc, exp.Anonymous):
            return "difference"
    return None


def condition(query: Query, node: Node, *, is_negated: bool = False) -> str:
    """To follow "where"."""
    verb = "is not" if is_negated else "is"
    if not is_negated and (linked := _of_a_linked_row(query, node)):
        return condition(query, linked)
    match node:
        case exp.Not():
            return condition(query, node.this.unnest(), is_negated=not is_negated)
        case exp.Paren():
            return f"{'not ' * is_negated}({condition(query, node.this)})"
        case exp.And() | exp.Or():
            parts = [condition(query, part) for part in node.flatten(unnest=False)]
            said = f" {node.key} ".join(parts)
            return f"not ({said})" if is_negated else said
        case exp.Is():
            is_filled = is_negated != bool(node.args.get("negate"))
            return f"{phrase(query, node.this)} is {'not ' * is_filled}empty"
        case exp.In() if len(node.expressions) > _MOST_LISTED and "said" in node.meta:
            words = listed([f'"{text}"' for text in node.meta["said"]], "or")
            return f"{phrase(query, node.this)} {'lacks' if is_negated else 'has'} {words}"
        case exp.In():
            among = [
                f"in {sheet.name}" for inner in node.find_all(exp.Select) for sheet in query.tables(inner)[:1]
            ]
            values = among or [_value(query, each) for each in node.expressions]
            return f"{phrase(query, node.this)} {verb} {listed(values, 'or')}"
        case exp.Between():
            low, high = (_value(query, node.args[end]) for end in ("low", "high"))
            return f"{phrase(query, node.this)} {verb} from {low} to {high}"
    if bounds := _BOUNDS.get(type(node)):  # type: ignore[arg-type]
        is_date = any(source.column.holds is Holds.DATE for source in query.sources(node.this))
        said = bounds[is_date and not node.this.find(exp.Sub, exp.Count)].replace("is", verb, 1)
        return f"{phrase(query, node.this)} {said} {_value(query, node.expression)}"
    return "not " * is_negated + query.sql(node)


def _of_a_linked_row(query: Query, node: Node) -> Node | None:
    """In `key = (SELECT key FROM other WHERE ...)`, only the inner condition tells a reader anything."""
    inner = node.find(exp.Select) if isinstance(node, exp.EQ | exp.In) else None
    own, other = query.source(node.this), inner and query.source(inner.expressions[0])
    is_a_link = (
        inner and own and other and own.sheet is not other.sheet and own.column.key == other.column.key
    )
    return where.this if is_a_link and inner and (where := inner.args.get("where")) else None


def _value(query: Query, node: Node) -> str:
    if isinstance(node, exp.Literal | exp.Neg):
        return (node.name if isinstance(node, exp.Literal) else query.sql(node)) or "empty"
    if isinstance(node, exp.Subquery) and isinstance(select := node.this, exp.Select):
        where, said = select.args.get("where"), f"the {phrase(query, node)}"
        return said + (f" where {condition(query, where.this)}" if where else "")
    if isinstance(node, exp.Add | exp.Sub) and node.left.find(exp.Select) and ROW_NUMBER in query.sql(node):
        return f"{_value(query, node.left)}, {_SIGNS[type(node)]} {query.sql(node.right)}"
    return phrase(query, node) if query.sources(node) else query.sql(node)


def _operand(query: Query, node: Node) -> str:
    said = phrase(query, node)
    return f"({said})" if isinstance(node, exp.Paren) else said
