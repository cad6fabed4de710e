"""Turns a question into a plan over one table, or raises UnplacedError."""

from dataclasses import replace

from ragctl.answer.strategies.table import columns as roles
from ragctl.answer.strategies.table.figures import difference, figure, share
from ragctl.answer.strategies.table.leftovers import check_leftovers
from ragctl.answer.strategies.table.mentions import terms_of
from ragctl.answer.strategies.table.query import Query
from ragctl.answer.strategies.table.ranges import place_ranges
from ragctl.answer.strategies.table.rankings import places_wanted, ranking
from ragctl.answer.strategies.table.reading import Reading
from ragctl.answer.strategies.table.rows import columns_shown, place_step, rows
from ragctl.answer.strategies.table.terms import RedactedError, Term, UnplacedError
from ragctl.answer.strategies.table.values import place_likeness, place_values
from ragctl.answer.strategies.table.vocabulary import COMPARATIVES
from ragctl.contract.tables import Holds, Sheet

_DIFFERENCE = f"difference|gap|(?<=many )(?:more|fewer|less)|(?<=much )(?:{COMPARATIVES})"


def query_for(question: str, sheet: Sheet) -> Query:
    terms, is_named = terms_of(question, sheet)
    for term in terms:
        if term.mark == "C" and (hidden := term.columns[0]).holds is Holds.WITHHELD and not term.titles:
            raise RedactedError(term, why=f"{hidden.name} is redacted")
    try:
        return _query(Reading(sheet, terms, is_named))
    except UnplacedError as error:
        values = (term for term in terms if term.mark == "V" and term.exact)
        is_all_words = any(map(roles.is_prose, sheet.columns)) and all(
            c.holds is Holds.TEXT for c in sheet.columns
        )
        error.is_for_reading = is_all_words or any(_rows_with(term) == 1 for term in values)
        raise


def _rows_with(value: Term) -> int:
    column = value.columns[0]
    return sum(map(value.cells[column].__contains__, column.texts))


def _query(reading: Reading) -> Query:
    """The conditions are placed first, and what remains says what to do with their rows."""
    terms = reading.terms
    places = places_wanted(terms)
    if cue := terms.take(_DIFFERENCE):
        terms.take("than|between")
        place_values(reading)
        query = difference(reading, cue[0])
    else:
        if words := terms.find(r"more(?: \S+){0,2} than (?:any|all|the)(?: the)? (?:others?|rest)"):
            words[0].mark = "most"
        place_likeness(reading)
        place_ranges(reading)
        step = place_step(reading)
        place_values(reading)
        query = ranking(reading, places) or share(reading) or figure(reading) or rows(reading, step)
    shown = columns_shown(reading, query)
    check_leftovers(reading, query)
    return replace(
        query,
        plan=query.plan._replace(filters=reading.filters),
        conditions=tuple(reading.conditions),
        shown=shown,
        is_named=reading.is_named,
        doubts=reading.doubts,
    )
