"""What follows a result: which rows it is from, under which conditions, and what was left out."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from sqlglot import exp

from ragctl.answer.tables.computing import Outcome
from ragctl.answer.tables.loading import table_of
from ragctl.answer.tables.phrases import condition, listed
from ragctl.answer.tables.query import Query, ranking
from ragctl.answer.tables.sheet import LeftOut, Sheet
from ragctl.contract.blocks import RowRole
from ragctl.store.sqlite.scratchpad import ROW_NUMBER

_MOST_NAMED = 3
_LABEL_CHARS = 30
_AS_DISPLAYED = "Cells are taken as they are displayed until `ragctl index` reads the file again."


def what_was_done(outcome: Outcome) -> str:
    query, ledger = outcome.query, outcome.ledger
    said = [f"From {_rows(outcome)}{_where(query)}{_place(query)}.", *query.notes]
    for sheet, column in query.sources(query.tree):
        if sheet.shares_above(column) & ledger.used[sheet]:
            carried = f"{column.name} carries down to the rows under it."
            said.append(f"A merged {column.name} counts once." if column.is_measure else carried)
    for sheet in query.read:
        if left_out := ledger.listed(sheet):
            of = f" of {sheet.name}" if query.read[1:] else ""
            said.append(f"Left out{of}: {'; '.join(_by_reason(sheet, left_out))}.")
        if not table_of(sheet.found).types:
            said.append(_AS_DISPLAYED)
    return " ".join(dict.fromkeys(said))


def _rows(outcome: Outcome) -> str:
    used = outcome.ledger.used
    first, *others = sorted(outcome.query.read, key=lambda sheet: -len(used[sheet]))
    some, whole = len({first.origins[row] for row in used[first]}), len(set(first.origins))
    rows = f"the {whole:,} rows" if whole > 1 else "the one row"
    joined = f", with {listed([sheet.name for sheet in others])}" if others else ""
    return f"{some:,} of " * (some < whole) + f"{rows} of {first.name}{joined}"


def _where(query: Query) -> str:
    clauses = query.tree.find_all(exp.Where, exp.Having, exp.If)
    outermost = (clause for clause in clauses if not clause.find_ancestor(exp.Where))
    conditions = dict.fromkeys(condition(query, clause.this) for clause in outermost)
    return f", where {'; and where '.join(conditions)}" if conditions else ""


def _place(query: Query) -> str:
    ranked, skipped, said = ranking(query.tree), query.tree.args.get("offset"), ""
    if ranked and ranked.this.name == ROW_NUMBER:
        said = f", counted from the {'bottom' if ranked.args.get('desc') else 'top'}"
    return said + (f", after the first {skipped.expression.name}" if skipped else "")


def _by_reason(sheet: Sheet, left_out: Sequence[LeftOut]) -> Iterator[str]:
    rows: dict[str, list[int]] = defaultdict(list)
    for row, why in left_out:
        rows[why].append(row)
    reasons = list(rows)
    yield from (f"{_named(sheet, rows[why], why)}, {why}" for why in reasons[:_MOST_NAMED])
    if rest := sum(len(rows[why]) for why in reasons[_MOST_NAMED:]):
        yield f"and {rest:,} more"


def _named(sheet: Sheet, rows: Sequence[int], why: str) -> str:
    if len(rows) <= _MOST_NAMED:
        return listed([sheet.place(row) + _label(sheet, row, why) for row in rows])
    name, *others = {table_of(sheet.firsts[sheet.stored.parts[row]]).sheet for row in rows}
    return f"{len(rows):,} rows" + (f" of {name}" if name and not others and len(sheet.firsts) > 1 else "")


def _label(sheet: Sheet, row: int, why: str) -> str:
    words = (text for text, value in sheet.stored.cells(row) if text and value is None)
    text = next((text for text in words if f'"{text}"' not in why), "")
    is_shown = 0 < len(text) <= _LABEL_CHARS and sheet.stored.roles[row] != RowRole.HIDDEN
    return f" ({text})" if is_shown else ""
