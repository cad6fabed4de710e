"""From a query to the draft of an answer: check it, run it, word it, and cite its rows."""

from collections.abc import Iterator
from itertools import groupby, islice

from sqlglot import exp

from ragctl.answer.confidence import Features
from ragctl.answer.decision import Claim, Draft
from ragctl.answer.evidence.excerpt import Excerpt, pieces_of
from ragctl.answer.tables import literals, wording
from ragctl.answer.tables.computing import Outcome, computed
from ragctl.answer.tables.conditions import is_unasked, is_unranked, loose_words, require_covered
from ragctl.answer.tables.figures import for_scripts
from ragctl.answer.tables.flaws import FlawError, UnclearError, WithheldError
from ragctl.answer.tables.joining import join
from ragctl.answer.tables.links import links_among
from ragctl.answer.tables.loading import table_of
from ragctl.answer.tables.pruning import drop_unmeant, prune
from ragctl.answer.tables.query import Query, aggregates, conditions_of, ranking
from ragctl.answer.tables.remarks import what_was_done
from ragctl.answer.tables.shaping import shape
from ragctl.answer.tables.terms import Terms
from ragctl.answer.tables.writing import Written
from ragctl.contract.blocks import Holds
from ragctl.contract.handles import passage_id
from ragctl.contract.results import ComputedTable, LeftOutRow, Route, UsedRows
from ragctl.contract.tables import Tables

_MOST_CITED, _SAMPLED, _MOST_TIED = 12, 3, 12


def drafted(terms: Terms, written: Written, tables: Tables) -> Draft:
    query, links = Query.parsed(written.sql, terms.sheets), links_among(terms.sheets)
    is_inventive = drop_unmeant(terms, query, written.unmeant)
    join(query, links, terms.question)
    _require_computable(query)
    literals.tie(query)
    prune(terms, query, is_inventive=is_inventive)
    require_covered(terms, query)
    shape(query, terms.ranks)
    outcome = computed(terms.question, query, links)
    signs = {} if written.is_plain else _signs(terms, outcome)
    _require_believable(outcome, signs)
    if not (sources := tuple(_cited(outcome, tables))):
        raise FlawError("The table has changed meanwhile.")
    result = wording.result_in_words(outcome)
    claims = Claim(result, sources), Claim(what_was_done(outcome), (), gap="\n")
    return Draft(Route.TABLE, sources, {**signs, **written.signs}, claims=claims, table=_for_scripts(outcome))


def _require_computable(query: Query) -> None:
    for _, column in query.sources(query.tree):
        if column.is_withheld:
            raise WithheldError(f"{column.name or 'A column'} is redacted.")
    for node in query.tree.find_all(exp.Add, exp.Sub, exp.Mul, exp.Div):
        left, right = node.this.unnest(), node.expression.unnest()
        operands = (side.expressions[0] if isinstance(side, exp.Select) else side for side in (left, right))
        is_of_text = any(
            source.column.holds is Holds.TEXT for source in filter(None, map(query.source, operands))
        )
        # For want of the column that it needs, the generator uses one twice.
        if is_of_text or (isinstance(right, exp.Column) and right in left.find_all(exp.Column)):
            raise FlawError("The table has no figures from which to work this out.")


def _require_believable(outcome: Outcome, signs: Features) -> None:
    if outcome.is_empty and (signs.get("unasked") or signs.get("loose_words", 0) > 1):
        raise FlawError("The query finds no row, but may not be what was asked.")
    if signs.get("unranked") and outcome.lines[1:]:
        raise FlawError("The question asks for a ranking, and the query has none.")
    if outcome.is_tied and len(outcome.lines) > _MOST_TIED:
        raise UnclearError(f"{len(outcome.lines):,} are equal in this, so none can be named.")


def _signs(terms: Terms, outcome: Outcome) -> Features:
    query, select = outcome.query, outcome.query.tree
    is_count = (
        any(isinstance(node, exp.Count) for node in aggregates(select)) and len(select.expressions) == 1
    )
    measured = [
        source.column
        for source in query.sources(*aggregates(select), ranking(select))
        if source.column.is_measure
    ]
    return {
        "loose_words": min(len(loose_words(terms, query)), 2),
        "unasked": float(any(is_unasked(terms, query, condition) for condition in conditions_of(select))),
        "unnamed_measure": float(any(not terms.speaks_of(column) for column in measured)),
        "unranked": float(is_unranked(terms, query)),
        "counts_few": float(
            outcome.is_empty or (is_count and [line.values[0] for line in outcome.lines] == [1])
        ),
        "tied": float(outcome.is_tied),
        "nested": float(len(list(select.find_all(exp.Select))) > 1),
    }


def _cited(outcome: Outcome, tables: Tables) -> Iterator[Excerpt]:
    """The rows behind the result. Where they are many, the first few: `used` lists them all."""
    query = outcome.query
    behind = (
        (sheet, row)
        for line in outcome.lines
        for sheet, rows in line.behind.items()
        for row in rows
        if row in outcome.ledger.used[sheet]
    )
    used = ((sheet, row) for sheet, rows in outcome.ledger.used.items() for row in sorted(rows))
    rows = list(islice(behind, _MOST_CITED + 1)) or list(islice(used, _MOST_CITED + 1))
    rows = rows[:_SAMPLED] if len(rows) > _MOST_CITED else rows
    for sheet in query.read:
        ids = list(
            dict.fromkeys(sheet.stored.chunk_ids[sheet.origins[row]] for own, row in rows if own is sheet)
        )
        found = tables.fetch(sheet.found, ids) if rows else {0: sheet.found}
        for passage in (found[id_] for id_ in (ids if rows else found) if id_ in found):
            yield Excerpt.of(passage, pieces_of(passage), named=False)


def _for_scripts(outcome: Outcome) -> ComputedTable:
    used, left_out = [], []
    for sheet in outcome.query.read:
        stored = sheet.stored
        origins = sorted({sheet.origins[row] for row in outcome.ledger.used[sheet]})
        for part, rows in groupby(origins, stored.parts.__getitem__):
            first, numbers = sheet.firsts[part], [stored.numbers[row] for row in rows]
            handle = passage_id(first, 0, len(first.chunk.text))
            used.append(UsedRows(first.path, table_of(first).sheet, numbers, handle, first.collection))
        for row, why in outcome.ledger.listed(sheet):
            name = table_of(sheet.firsts[stored.parts[row]]).sheet
            left_out.append(LeftOutRow(sheet.found.path, name, stored.numbers[row], why))
    values = [list(map(for_scripts, line.values)) for line in outcome.lines]
    return ComputedTable(wording.headings(outcome.query), values, outcome.query.sql(), used, left_out)
