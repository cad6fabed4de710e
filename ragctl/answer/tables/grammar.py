"""The queries that the generator may write for one question. Left free, it invents names, values and joins.

Only real columns can be named, only measures added, and only what the question gives compared.
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from importlib.resources import files

from ragctl.answer.tables.sheet import Column, folded, quoted
from ragctl.answer.tables.terms import SPEAKS_OF_NOW, Terms
from ragctl.contract.blocks import Holds
from ragctl.runtime.generation.grammar import Grammar, of_lark

FEW = 8  # so few values may each be meant under another name, as "unpaid" means "open"

_SPEAKS_OF_A_PART = re.compile(r"(?i)\b(?:[qh][1-4]|quarter|half)\b")
_SHARE = frozenset({"percent", "percentage", "share", "proportion", "fraction", "prozent", "pourcentage"})
_NEVER = "/[^\\s\\S]/"
_LONGEST_VALUE = 80


def grammar_for(terms: Terms, shown: Iterable[Column], spellings: Sequence[str] = ()) -> Grammar:
    """Of a whole query or, given the `spellings` of what one left out, of a condition that has one of them."""
    columns = [column for column in shown if column.counts or column.is_withheld]

    def named(*holds: Holds) -> str:
        return _any(column.key for column in columns if column.holds in holds)

    has_shares = any(column.type.unit == "%" or _SHARE & set(column.key.split("_")) for column in columns)
    in_cells = {terms.words[at] for mention in terms.mentions for at in mention.words}
    kind = (
        "SHARE_QUERY"
        if _SHARE & set(terms.words) - terms.names - in_cells and not has_shares
        else "ANY_QUERY"
    )
    rules = {
        "TABLE": _any(sheet.key for sheet in terms.sheets),
        "TEXT": named(Holds.TEXT),
        "MEASURE": named(Holds.NUMBER, Holds.DURATION),
        "CODE": named(Holds.CODE),
        "DATE": named(Holds.DATE),
        "CELL_IS": " | ".join(_cell_conditions(terms, columns)) or _NEVER,
        "PHRASE": _any(phrase.replace("'", "''") for phrase in terms.phrases),
        "GIVEN": _any(
            [*terms.numbers, *["1"] * ("first" in terms.words), *(f"'{clock}'" for clock in terms.clocks)]
        ),
        "LIMIT": _any(["1", *(n for n in terms.numbers if n.isdigit() and 0 < int(n) <= 100)]),
        "MONTH": _any(map(str, terms.months)),
        "DAY": " | ".join(_days(terms)) or _NEVER,
        "start": "ADDED" if spellings else kind,
        "ADDED": f'" " (PLAIN & (/.*/ ({_any(spellings)}) /.*/)) ";"',
    }
    fixed = files(__package__).joinpath("grammar.lark").read_text("utf-8")
    return of_lark("\n".join([fixed, *(f"{name}: {rule}" for name, rule in rules.items())]))


def _cell_conditions(terms: Terms, columns: Iterable[Column]) -> Iterator[str]:
    for column in columns:
        if column.holds is Holds.TEXT:
            few = map(str, column.counts) if len(column.counts) <= FEW and not column.is_unique else ()
            cells = [quoted(text) for text in (*terms.cells(column), *few) if len(text) <= _LONGEST_VALUE]
            value = f"""({_any(cells)} | "'" PHRASE "'")"""
            yield f'"{column.key}" (IS {value} | AMONG {value} (", " {value}){{0,4}} ")")'


def _days(terms: Terms) -> Iterator[str]:
    """No more exact than the question is, or "in 2026" becomes the first date that the generator thinks of."""
    years = [number for number in terms.numbers if re.fullmatch(r"[12]\d{3}", number)]
    if SPEAKS_OF_NOW.search(terms.question) or _SPEAKS_OF_A_PART.search(terms.question):
        yield r"/'[12]\d{3}(-[01]\d(-[0-3]\d)?)?'/"
    months = [f"{year}-{month:02}" for year in years for month in terms.months]
    days = [
        f"{month}-{int(day):02}"
        for month in months
        for day in terms.numbers
        if day.isdigit() and int(day) < 32
    ]
    if found := [*(months if len(years) == 1 and months else years + months), *days, *terms.days]:
        yield _any(map(quoted, found))


def missing_from(sql: str, terms: Terms) -> list[str]:
    """The ways to write the first cell or number that the question names and the query lacks."""
    said = set(folded(sql))
    for words, mentions in terms.conditions.items():
        if not all(word in said or terms.is_idle(word) for word in terms.words[words.start : words.stop]):
            cells = (quoted(mention.text) for mention in mentions[:FEW] if mention.is_whole)
            return [*cells, "%" + " ".join(terms.words[words.start : words.stop]) + "%"]
    return [number for number in terms.own_numbers if not set(folded(number)) <= said and number not in sql][
        :1
    ]


def _any(texts: Iterable[str]) -> str:
    printable = filter(str.isprintable, dict.fromkeys(texts))
    return " | ".join(json.dumps(text, ensure_ascii=False) for text in printable) or _NEVER
