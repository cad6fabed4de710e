"""Keeps apart what must not be added or ranked together: yen and dollars, a budget and what was spent."""

import re
from collections.abc import Iterable, Iterator, Sequence

from sqlglot import exp

from ragctl.answer.tables.accounting import Selection
from ragctl.answer.tables.flaws import UnclearError
from ragctl.answer.tables.phrases import listed
from ragctl.answer.tables.query import Query, Source, aggregates, column_node, group_keys, own, ranking
from ragctl.answer.tables.shaping import split_by
from ragctl.answer.tables.sheet import Column
from ragctl.text.quantities import plain_unit

_ASKS_FOR_ALL = re.compile(
    r"(?i)\b(?:both|combined|together|across|(?:all|every) (?:\w+ )?(?:sheet|tab)s?)\b"
)
_MOST_NAMED = 4


def keep_apart(question: str, query: Query, found: Sequence[Selection]) -> bool:
    """Whether it changed the query."""
    _require_one_unit(query, found)
    is_changed = False
    for selection in found:
        select = selection.select
        can_split = select is query.tree and not select.args.get("limit") and bool(aggregates(select))
        for measure, units, names in _mixed_units(query, selection):
            is_tested = measure in query.sources(*own(select, exp.Where))
            if is_tested or not can_split:
                raise _mixed(measure, names)
            if column_node(units) not in group_keys(select):
                split_by(query, units)
                query.notes.append("Units are not converted.")
                is_changed = True
        for versions, names in () if _ASKS_FOR_ALL.search(question) else _mixed_versions(query, selection):
            if select is not query.tree:
                raise UnclearError(f"{versions.sheet.name} has {names}. Ask about one of them.")
            split_by(query, versions)
            query.notes += [f"{names} are not added together."] * can_split
            is_changed = True
    return is_changed


def _require_one_unit(query: Query, found: Sequence[Selection]) -> None:
    """Each side of a difference may have one currency, and yet not the same."""
    for sheet, column in query.sources(query.tree) if len(found) > 1 else ():
        reading = (
            each for each in found if column_node(Source(sheet, column)) in own(each.select, exp.Column)
        )
        rows = (row for each in reading for row in each.rows[sheet])
        if names := _several(column.units, rows):
            raise _mixed(Source(sheet, column), names)


def _several(units: Column | None, rows: Iterable[int]) -> str:
    """The units of these rows, in words. Empty if they have just one."""
    names = (
        {plain_unit(units.texts[row]): units.texts[row] for row in rows if units.values[row]} if units else {}
    )
    return _listed(list(names.values())) if len(names) > 1 else ""


def _mixed(measure: Source, names: str) -> UnclearError:
    return UnclearError(
        f"{measure.column.name} in {measure.sheet.name} mixes {names}, and units are not converted."
    )


def _mixed_units(query: Query, selection: Selection) -> Iterator[tuple[Source, Source, str]]:
    select = selection.select
    weighed = [node for node in aggregates(select) if not isinstance(node, exp.Count)]
    tested = query.sources(*own(select, exp.Where))
    for measure in dict.fromkeys([*query.sources(*weighed, ranking(select)), *tested]):
        if not (column := measure.column.units) or measure.sheet not in selection.rows:
            continue
        units = measure._replace(column=column)
        # A bound is put to every row, and not only to those that pass it.
        is_bounded = measure in tested and units not in tested
        rows = range(len(measure.sheet)) if is_bounded else selection.rows[measure.sheet]
        is_split = column_node(units) in group_keys(select) and not (is_bounded or select.args.get("limit"))
        if not is_split and (names := _several(column, rows)):
            yield measure, units, names


def _mixed_versions(query: Query, selection: Selection) -> Iterator[tuple[Source, str]]:
    read = {source.column for source in query.sources(query.tree)}
    for sheet, rows in selection.rows.items():
        if sheet.versions and sheet.versions not in read:
            names = list(dict.fromkeys(sheet.versions.texts[row] for row in rows))
            if names[1:]:
                yield Source(sheet, sheet.versions), _listed(names)


def _listed(names: list[str]) -> str:
    return listed(names if len(names) <= _MOST_NAMED else [*names[: _MOST_NAMED - 1], "others"])
