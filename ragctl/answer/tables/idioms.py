"""Two queries that the generator seldom gets right, though it picks their columns well. Code writes these."""

import re

from ragctl.answer.tables.mentions import Mention
from ragctl.answer.tables.sheet import Sheet, quoted
from ragctl.answer.tables.terms import Terms
from ragctl.contract.blocks import Holds
from ragctl.store.sqlite.scratchpad import ROW_NUMBER

_STEPS = dict.fromkeys(("after", "following", "below"), 1) | dict.fromkeys(
    ("before", "previou", "prior", "above"), -1
)
_OF_THE_PAGE = {"listed", "list", "above", "below", "chart", "table"}
_OF_SEVERAL = re.compile(r"(?i)\b(?:all|(?:which|what) \w+[^su\W]s|are|were)\b")


def idiomatic(sql: str, terms: Terms) -> str:
    return _difference(sql, terms) or _neighbour(sql, terms) or sql


def _difference(sql: str, terms: Terms) -> str | None:
    """Of two rows that the question names, it writes `length - length` as if it had joined the table to itself."""
    found = re.match(r"SELECT (\w+) - \1 FROM (\w+)", sql)
    named = [mentions[0] for mentions in terms.conditions.values() if mentions[0].is_whole]
    if not found or len(named) != 2 or named[0].column is not named[1].column:
        return None
    return f"SELECT {' - '.join(_look_up(found[1], found[2], each) for each in named)};"


def _neighbour(sql: str, terms: Terms) -> str | None:
    """Asked which comes after a row that is named, it gives that row, or all the later ones."""
    found, sheet = re.match(r"SELECT (?:DISTINCT )?(\w+)(?:, \w+)* FROM (\w+)", sql), terms.sheets[0]
    if not found or found[2] != sheet.key or terms.own_numbers or len(terms.conditions) > 1:
        return None
    for mention in terms.mentions[:1]:
        before = (
            word
            for word in reversed(terms.words[: mention.words.start])
            if word in _STEPS or not terms.is_idle(word)
        )
        step = _STEPS.get(next(before, ""), 0) * (
            1 if _OF_THE_PAGE & {*terms.words} else _order_in_time(sheet)
        )
        is_one_row = mention.column in sheet.columns and mention.column.counts[mention.text] == 1
        if step and is_one_row and not _OF_SEVERAL.search(terms.question):
            place = f"{_look_up(ROW_NUMBER, sheet.key, mention)} {'+' if step > 0 else '-'} 1"
            return f"SELECT {found[1]} FROM {sheet.key} WHERE {ROW_NUMBER} = {place};"
    return None


def _order_in_time(sheet: Sheet) -> int:
    """1 if later rows are later, as they are taken to be without dates; -1 if earlier; 0 if there is no order."""
    dated = (
        c for c in sheet.columns if c.holds is Holds.DATE or (c.holds is Holds.CODE and "year" in c.words)
    )
    for column in dated:
        moments = [str(value) for value in column.values if value is not None]
        return 1 if moments == sorted(moments) else -(moments == sorted(moments, reverse=True))
    return 1


def _look_up(column: str, table: str, row: Mention) -> str:
    return f"(SELECT {column} FROM {table} WHERE {row.column.key} = {quoted(row.text)})"
