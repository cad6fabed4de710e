"""Which rows a query uses, and which it leaves out though they may belong. No row is dropped in silence."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sqlglot import exp

from ragctl.answer.tables.flaws import FlawError, UnclearError
from ragctl.answer.tables.links import Link, joinable
from ragctl.answer.tables.query import ADDING, Node, Query, Source, aggregates, group_keys, own, ranking
from ragctl.answer.tables.sheet import Column, LeftOut, Sheet
from ragctl.contract.blocks import Holds, RowRole
from ragctl.store.sqlite.scratchpad import ROW_NUMBER, Scratchpad

_QUOTED_CHARS = 40


class Selection(NamedTuple):
    """What one SELECT's conditions let through, before it is grouped or cut."""

    select: exp.Select
    rows: dict[Sheet, Sequence[int]]  # an entry for each row of the join
    keys: Sequence[tuple[Any, ...]]  # the group of each
    undecided: dict[Sheet, set[int]]  # the rows of which the conditions cannot tell, for want of a value


@dataclass
class Ledger:
    used: dict[Sheet, set[int]] = field(default_factory=lambda: defaultdict(set))
    left_out: dict[Sheet, dict[int, str]] = field(default_factory=lambda: defaultdict(dict))  # by stored row

    def listed(self, sheet: Sheet) -> list[LeftOut]:
        return [LeftOut(*each) for each in sorted(self.left_out[sheet].items())]


def selections(query: Query, pad: Scratchpad) -> list[Selection]:
    """The outermost first."""
    return [
        _selection(query, select, pad) for select in query.tree.find_all(exp.Select) if query.tables(select)
    ]


def account(query: Query, found: Sequence[Selection], links: Sequence[Link]) -> Ledger:
    ledger = Ledger()
    for selection in found:
        _enter(ledger, query, selection)
        for node in own(selection.select, *ADDING):
            added = query.sources(node)
            # A product across tables has a term for each row of the join, so a price may repeat in it.
            for source in added if len({source.sheet for source in added}) == 1 else ():
                _require_added_once(selection, source)
        for link in links:
            if {link.sheet, link.target} <= selection.rows.keys():
                _leave_out_unmatched(ledger, link)
    if query.tree.find(exp.AggFunc, exp.Order) or any(len(rows) != 1 for rows in ledger.used.values()):
        for sheet in query.read:
            ledger.left_out[sheet] |= dict(sheet.aside)
    return ledger


def _selection(query: Query, select: exp.Select, pad: Scratchpad) -> Selection:
    """A condition on an empty cell is NULL, so SQL itself tells which rows might have belonged."""
    sheets, probe = query.tables(select), select.copy()
    where = probe.args.pop("where", None)
    condition: Node = exp.paren(where.this) if where else exp.Literal.number(1)
    rows = (exp.column(ROW_NUMBER, sheet.key) - 1 for sheet in sheets)
    probe.set("expressions", [condition, *rows, *group_keys(probe)])
    for clause in ("group", "having", "order", "limit", "offset"):
        probe.set(clause, None)
    found = pad.rows(query.sql(probe.where(exp.func("COALESCE", condition.copy(), 1))))
    passed, undecided = [row for row in found if row[0]], [row for row in found if not row[0]]
    return Selection(
        select,
        {sheet: [row[at] for row in passed] for at, sheet in enumerate(sheets, 1)},
        [row[len(sheets) + 1 :] for row in passed],
        {sheet: {row[at] for row in undecided} for at, sheet in enumerate(sheets, 1)},
    )


def _enter(ledger: Ledger, query: Query, selection: Selection) -> None:
    select = selection.select
    tested = query.sources(*own(select, exp.Where, exp.If))
    figures = [*aggregates(select), *group_keys(select), *filter(None, [ranking(select)])]
    measured = query.sources(*(node for node in figures if not node.find(exp.If)))
    for sheet, passed in selection.rows.items():
        rows = set(passed)
        for column in _typed(tested, sheet):
            _leave_out(ledger, sheet, column, _lacking(sheet, column, selection.undecided[sheet]))
            _lacking(sheet, column, rows)
        for column in _typed(measured, sheet):
            lacking = _lacking(sheet, column, rows)
            _leave_out(ledger, sheet, column, lacking)
            rows.difference_update(lacking)
        ledger.used[sheet] |= rows


def _typed(sources: Sequence[Source], sheet: Sheet) -> list[Column]:
    return [column for own, column in sources if own is sheet and column.holds is not Holds.TEXT]


def _lacking(sheet: Sheet, column: Column, rows: Iterable[int]) -> list[int]:
    """Those with no value, as #DIV/0! and "pending" have none. A cell with digits has one, which is unknown."""
    values = column.values
    lacking = sorted(row for row in rows if values[row] is None)
    for row in lacking:
        if re.search(r"\d", text := column.texts[row]) and not text.startswith("#"):
            kind = "date" if column.holds is Holds.DATE else "number"
            raise UnclearError(
                f"{column.name or 'A cell'} in {sheet.place(sheet.origins[row])} of {sheet.name} is "
                f'"{text[:_QUOTED_CHARS]}", which cannot be read as just one {kind}.'
            )
    return lacking


def _leave_out(ledger: Ledger, sheet: Sheet, column: Column, rows: Iterable[int]) -> None:
    for row in rows:
        text, name = column.texts[row][:_QUOTED_CHARS], column.name or "value"
        ledger.left_out[sheet].setdefault(
            sheet.origins[row], f'{name} is "{text}"' if text else f"{name} is empty"
        )


def _require_added_once(selection: Selection, source: Source) -> None:
    sheet, column = source
    rows = selection.rows[sheet]
    if len(selection.rows) > 1 and len(set(zip(rows, selection.keys, strict=True))) < len(rows):
        raise FlawError(
            f"Joining repeats rows of {sheet.name}, so its {column.name} would be added more than once."
        )
    merged = sheet.shares_above(column) if column.is_measure else set()
    group_of = dict(zip(rows, selection.keys, strict=True)) if merged else {}
    for row in sorted(merged):
        if group_of.get(row) != group_of.get(row - 1):
            raise UnclearError(
                f"{column.name} in {sheet.place(sheet.origins[row])} of {sheet.name} is merged with the row above, "
                "and cannot be shared out between them."
            )
    for origin in (
        map(sheet.origins.__getitem__, rows) if rows[1:] and RowRole.UNSURE in sheet.stored.roles else ()
    ):
        if sheet.stored.roles[origin] == RowRole.UNSURE:
            raise UnclearError(f"In {sheet.name}, {sheet.place(origin)} may be a total of the rows above it.")


def _leave_out_unmatched(ledger: Ledger, link: Link) -> None:
    known, why = set(map(joinable, link.key.counts)), f"{link.column.name} is not in {link.target.name}"
    for origin, value in zip(link.sheet.origins, link.column.values, strict=True):
        if joinable(value) not in known:
            ledger.left_out[link.sheet].setdefault(origin, why)
