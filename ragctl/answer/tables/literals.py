"""Ties each literal of a query to the cells that it means. One that occurs in no cell is never compared in vain."""

from sqlglot import exp

from ragctl.answer.tables.flaws import AbsentError, FlawError
from ragctl.answer.tables.mentions import cells_meant
from ragctl.answer.tables.query import Node, Query, Source, column_node
from ragctl.contract.blocks import Holds
from ragctl.text.dates import NO_YEAR
from ragctl.text.quantities import duration

_COMPARISONS = (exp.EQ, exp.NEQ, exp.In, exp.Like, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between)
_PARTS = {"year": "%Y", "month": "%m", "day": "%d"}
_MOST_CELLS = 2000


def tie(query: Query) -> None:
    _as_sqlite_has_dates(query)
    for comparison in list(query.tree.find_all(*_COMPARISONS)):
        operands = [
            comparison.args.get(name) for name in ("expression", "low", "high")
        ] + comparison.expressions
        literals = [operand for operand in operands if isinstance(operand, exp.Literal)]
        query.literals += [literal.name for literal in literals]
        source = query.source(comparison.this)
        if literals and isinstance(comparison.this, exp.TimeToStr):
            for literal in literals:  # strftime gives text, of two digits
                literal.replace(exp.Literal.string(literal.name.zfill(2)))
        elif literals and source and source.column.holds is Holds.TEXT:
            comparison.replace(
                _among_cells(query, comparison, source, [literal.name for literal in literals])
            )
        elif literals and source and source.column.holds is Holds.DATE:
            _tie_dates(comparison, source, literals)
        else:
            _tie_numbers(comparison, source, literals)


def _among_cells(query: Query, comparison: Node, source: Source, texts: list[str]) -> Node:
    is_negated = isinstance(comparison, exp.NEQ) or bool(comparison.args.get("negate"))
    is_pattern = isinstance(comparison, exp.Like)
    texts = [text[1:-1] if is_pattern else text for text in texts]
    if not cells_meant(texts[0], source.column, within=is_pattern)[0]:
        source = _elsewhere(query, source, texts[0])
    cells: list[str] = []
    for text in texts:
        found, is_guess = cells_meant(text, source.column, within=is_pattern)
        if not found:
            raise AbsentError(
                f'No row of {source.sheet.name} has "{text}" as its {source.column.name or "value"}.'
            )
        if len(found) > _MOST_CELLS:
            raise FlawError(f'"{text}" is in too many different cells of {source.column.name}.')
        query.guesses += is_guess
        cells += found
    query.literals += cells
    subject: Node = column_node(source)
    if is_negated or isinstance(comparison.parent, exp.Not):  # an empty cell is not "retired" either
        subject = exp.Coalesce(this=subject, expressions=[exp.Literal.string("")])
    among = exp.In(this=subject, expressions=list(map(exp.Literal.string, dict.fromkeys(cells))))
    among.meta["said"] = texts
    return exp.Not(this=among) if is_negated else among


def _elsewhere(query: Query, source: Source, text: str) -> Source:
    """The one other column of its table that has the words, if there is just one."""
    others = (column for column in source.sheet.columns if column.holds is Holds.TEXT)
    having = [column for column in others if cells_meant(text, column, within=False)[0]]
    query.guesses += 1
    return source._replace(column=having[0]) if len(having) == 1 else source


def _tie_numbers(comparison: Node, source: Source | None, literals: list[exp.Literal]) -> None:
    for literal in literals:
        if literal.is_string:  # a time
            if not (source and source.column.holds is Holds.DURATION and (time := duration(literal.name))):
                raise FlawError(f"{literal.name} is compared with what is no time.")
            by_text = dict(zip(source.column.texts, source.column.values, strict=True))
            is_shorter = str(time.fields) < source.column.type.convention
            literal.replace(
                exp.Literal.number(by_text.get(literal.name) or time.value / (60 if is_shorter else 1))
            )
        elif source and source.column.holds is Holds.CODE and isinstance(comparison, exp.EQ | exp.In):
            sheet, column = source
            if float(literal.name) not in column.counts:
                raise AbsentError(f"No row of {sheet.name} has {literal.name} as its {column.name}.")


def _tie_dates(comparison: Node, source: Source, literals: list[exp.Literal]) -> None:
    """A date is compared only as far as the literal goes, so 2024 is all of that year and a day has all its hours."""
    length = min(len(literal.name) for literal in literals)
    has_years = not all(str(value).startswith(NO_YEAR) for value in source.column.counts)
    if not has_years and length == len(NO_YEAR):
        raise FlawError(f"{source.column.name} in {source.sheet.name} has no years.")
    for literal in literals:
        literal.replace(
            exp.Literal.string((literal.name if has_years else NO_YEAR + literal.name[4:])[:length])
        )
    start, count = exp.Literal.number(1), exp.Literal.number(length)
    comparison.set("this", exp.Substring(this=comparison.this, start=start, length=count))


def _as_sqlite_has_dates(query: Query) -> None:
    """It has no YEAR(), and would take 2026-03-01 less 2025-12-31 to be 1."""
    for node in list(query.tree.find_all(exp.Year, exp.Month, exp.Day)):
        node.replace(exp.TimeToStr(this=node.this, format=exp.Literal.string(_PARTS[node.key])))
    for side in [side for node in query.tree.find_all(exp.Sub) for side in (node.left, node.right)]:
        shown = side.unnest().expressions[0] if isinstance(side, exp.Subquery) else side
        source = query.source(shown.this if isinstance(shown, exp.Max | exp.Min) else shown)
        if source and source.column.holds is Holds.DATE:
            days = exp.Anonymous(this="JULIANDAY")
            side.replace(days)
            days.set("expressions", [side])
