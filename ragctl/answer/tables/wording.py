"""An outcome for a person: a plain sentence or a table, then what was done and what was left out."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from rich.cells import cell_len
from sqlglot import exp

from ragctl.answer.tables.computing import Outcome
from ragctl.answer.tables.figures import shown
from ragctl.answer.tables.phrases import condition, extreme, listed, phrase
from ragctl.answer.tables.query import Query, aggregates, group_keys, ranking
from ragctl.answer.tables.sheet import LeftOut, Sheet
from ragctl.store.sqlite.scratchpad import ROW_NUMBER

MOST_LINES = 25
_MOST_NAMED = 3
_LABEL_CHARS = 30


def headings(outcome: Outcome) -> list[str]:
    return [phrase(outcome.query, output) for output in outcome.query.tree.expressions]


def result_in_words(outcome: Outcome) -> str:
    query, names = outcome.query, headings(outcome)
    outputs = query.tree.expressions
    cells = [
        [
            shown(query, output, value, line) or "empty"
            for output, value in zip(outputs, line.values, strict=True)
        ]
        for line in outcome.lines[:MOST_LINES]
    ]
    more = f"{len(outcome.lines) - len(cells):,} more" if outcome.lines[MOST_LINES:] else ""
    ranked, best = ranking(query.tree), ""
    if (
        ranked
        and ranked.this in outputs
        and query.tree.args.get("limit")
        and not query.tree.args.get("offset")
    ):
        best = extreme(query, ranked.this, is_highest=bool(ranked.args.get("desc")))
    if not cells:
        return "There is none."
    if ranked and best and query.tree.args["limit"].expression.name == "1":
        figure, *_ = [row.pop(outputs.index(ranked.this)) for row in cells]
        if not cells[0]:
            return f"The {best} is {figure}."
        winners = [name + f" ({', '.join(details)})" * bool(details) for name, *details in cells]
        return (
            f"{listed(winners + [more] * bool(more))} {'have' if cells[1:] else 'has'} the {best}: {figure}."
        )
    if not cells[1:]:
        said = listed([f"the {name} is {cell}" for name, cell in zip(names, cells[0], strict=True)])
        return f"T{said[1:].rstrip('.')}."
    if len(names) == 1 and not best:
        values = list(dict.fromkeys(row[0] for row in cells))
        if len(values) == 1 and not more:
            return f"The {names[0]} is {values[0].rstrip('.')}."
        return f"There are {len(outcome.lines):,}: {listed([row[0] for row in cells] + [more] * bool(more))}."
    if best:
        opening = f"{len(outcome.lines):,} have the {best}{', with a tie' * outcome.is_tied}:"
    elif group_keys(query.tree) and aggregates(query.tree):
        opening = f"For each {listed([phrase(query, key) for key in group_keys(query.tree)])}:"
    else:
        opening = f"There are {len(outcome.lines):,}:"
    return "\n".join([opening, *_aligned([names, *cells]), *[f"and {more}"] * bool(more)])


def what_was_done(outcome: Outcome) -> str:
    query, ledger = outcome.query, outcome.ledger
    first, *others = sorted(query.read, key=lambda sheet: -len(ledger.used[sheet]))
    used, whole = len({first.origins[row] for row in ledger.used[first]}), len(set(first.origins))
    count = (
        f"{used:,} of the {whole:,} rows"
        if used < whole
        else f"the {whole:,} rows"
        if whole > 1
        else "the one row"
    )
    said = f"From {count} of {first.name}" + f", with {listed([s.name for s in others])}" * bool(others)
    said += _where(query)
    if (key := ranking(query.tree)) and query.tree.args.get("limit"):
        is_descending, skipped = bool(key.args.get("desc")), query.tree.args.get("offset")
        if key.this.name == ROW_NUMBER:
            said += f", counted from the {'bottom' if is_descending else 'top'}"
        said += f", after the first {skipped.expression.name}" if skipped else ""
    return " ".join([f"{said}.", *dict.fromkeys(query.notes), *_remarks(outcome)])


def _where(query: Query) -> str:
    selects = (select for select in query.tree.find_all(exp.Select) if not select.find_ancestor(exp.Where))
    clauses = [
        clause for select in selects for name in ("where", "having") if (clause := select.args.get(name))
    ]
    conditions = dict.fromkeys(
        condition(query, clause.this) for clause in (*clauses, *query.tree.find_all(exp.If))
    )
    return f", where {'; and where '.join(conditions)}" * bool(conditions)


def _remarks(outcome: Outcome) -> Iterator[str]:
    query = outcome.query
    for sheet, column in query.sources(query.tree):
        if sheet.shares_above(column) & outcome.ledger.used[sheet]:
            yield (
                f"A merged {column.name} counts once."
                if column.is_measure
                else f"{column.name} carries down to the rows under it."
            )
    for sheet in query.read:
        if left_out := outcome.ledger.listed(sheet):
            of = f" of {sheet.name}" * bool(query.read[1:])
            yield f"Left out{of}: {'; '.join(_by_reason(sheet, left_out))}."
    if not all(
        first.chunk.record and first.chunk.record.table.types
        for s in query.read
        for first in s.firsts.values()
    ):
        yield "Cells are taken as they are displayed until `ragctl index` reads the file again."


def _by_reason(sheet: Sheet, left_out: Sequence[LeftOut]) -> Iterator[str]:
    reasons = [
        (why, [row for row, _ in rows])
        for why, rows in groupby(sorted(left_out, key=lambda e: e.why), lambda e: e.why)
    ]
    for why, rows in reasons[:_MOST_NAMED]:
        places = [sheet.place(row) + _label(sheet, row) for row in rows[:_MOST_NAMED]]
        sheets = {
            record.table.sheet
            for row in rows
            if (record := sheet.firsts[sheet.stored.parts[row]].chunk.record)
        }
        where = (
            f" of {sheets.pop()}" if len(sheets) == 1 and len(sheet.firsts) > 1 and None not in sheets else ""
        )
        yield f"{listed(places) if len(rows) <= _MOST_NAMED else f'{len(rows):,} rows{where}'}, {why}"
    if rest := sum(len(rows) for _, rows in reasons[_MOST_NAMED:]):
        yield f"and {rest:,} more"


def _label(sheet: Sheet, row: int) -> str:
    if sheet.stored.roles[row] == "hidden":
        return ""
    text = next((text for text, value in sheet.stored.cells[row] if text and value is None), "")
    return f" ({text})" if 0 < len(text) <= _LABEL_CHARS else ""


def _aligned(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join(
            cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)
        ).rstrip()
