"""A result for a person: a plain sentence or, for several rows, a table."""

from collections.abc import Iterator, Sequence

from rich.cells import cell_len

from ragctl.answer.tables.computing import Line, Outcome
from ragctl.answer.tables.figures import shown
from ragctl.answer.tables.phrases import extreme, listed, phrase
from ragctl.answer.tables.query import Query, aggregates, group_keys, ranking

_MOST_LINES = 25


def headings(query: Query) -> list[str]:
    return [phrase(query, output) for output in query.tree.expressions]


def result_in_words(outcome: Outcome) -> str:
    query, count = outcome.query, len(outcome.lines)
    names, rows = headings(query), [_cells(query, line) for line in outcome.lines[:_MOST_LINES]]
    more = [f"{count - len(rows):,} more"] if count > len(rows) else []
    if not rows:
        return "There is none."
    best, at = _ranked_by(query)
    if best and query.tree.args["limit"].expression.name == "1":
        return _winners(best, rows[0][at], [row[:at] + row[at + 1 :] for row in rows])
    if not (best or more) and all(row == rows[0] for row in rows) and (count == 1 or len(names) == 1):
        said = listed([f"the {name} is {cell}" for name, cell in zip(names, rows[0], strict=True)])
        return f"T{said[1:].rstrip('.')}."
    if len(names) == 1 and not best:
        return f"There are {count:,}: {listed([row[0] for row in rows] + more)}."
    if best:
        opening = f"The {count:,} with the {best}{', with a tie' if outcome.is_tied else ''}:"
    elif group_keys(query.tree) and aggregates(query.tree):
        opening = f"For each {listed([phrase(query, key) for key in group_keys(query.tree)])}:"
    else:
        opening = f"There are {count:,}:"
    return "\n".join([opening, *_aligned([names, *rows]), *(f"and {rest}" for rest in more)])


def _cells(query: Query, line: Line) -> list[str]:
    pairs = zip(query.tree.expressions, line.values, strict=True)
    return [shown(query, output, value, line) or "empty" for output, value in pairs]


def _ranked_by(query: Query) -> tuple[str, int]:
    """Such as "highest Price", and which output that is. Empty unless it takes the top of a ranking."""
    select, ranked = query.tree, ranking(query.tree)
    if not (ranked and ranked.this in select.expressions and select.args.get("limit")) or select.args.get(
        "offset"
    ):
        return "", 0
    return extreme(query, ranked.this, is_highest=bool(ranked.args.get("desc"))), select.expressions.index(
        ranked.this
    )


def _winners(best: str, figure: str, rows: Sequence[Sequence[str]]) -> str:
    if not rows[0]:
        return f"The {best} is {figure}."
    names = list(
        dict.fromkeys(f"{name} ({', '.join(details)})" if details else name for name, *details in rows)
    )
    return f"{listed(names)} {'have' if names[1:] else 'has'} the {best}: {figure}."


def _aligned(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        padded = (cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True))
        yield "  ".join(padded).rstrip()
