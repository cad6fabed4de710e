"""Turns a question into a plan over one table, or raises UnplacedError."""

from dataclasses import replace

from ragctl.answer.tables import columns as roles
from ragctl.answer.tables.figures import difference, figure, share
from ragctl.answer.tables.leftovers import check_leftovers
from ragctl.answer.tables.mentions import terms_of
from ragctl.answer.tables.query import Query
from ragctl.answer.tables.ranges import place_ranges
from ragctl.answer.tables.rankings import places_wanted, ranking
from ragctl.answer.tables.reading import Reading
from ragctl.answer.tables.rows import columns_shown, place_step, rows
from ragctl.answer.tables.terms import RedactedError, Term, Terms, UnplacedError
from ragctl.answer.tables.values import place_likeness, place_values
from ragctl.answer.tables.vocabulary import COMPARATIVES, CUES, measured_by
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
        error.is_near_miss = any(
            _narrows_a_cell(terms, term) or _is_a_missing_figure(sheet, term) for term in error.terms
        )
        is_of_one_row = any(_rows_with(term) == 1 for term in values)
        asks_to_compute = any(term.mark in CUES or term.mark in ("N", "D") for term in error.terms)
        error.is_for_reading = is_all_words or (is_of_one_row and not asks_to_compute)
        raise


def _narrows_a_cell(terms: Terms, word: Term) -> bool:
    """As "ferry" does in "a ferry ticket", where the table has only a Bus ticket."""
    following = terms.after(word, "V") if word.mark.islower() and word in terms else []
    return any(not value.exact and not roles.is_prose(value.columns[0]) for value in following)


def _is_a_missing_figure(sheet: Sheet, word: Term) -> bool:
    """As "loud" is, of a table that has weights and prices, and no sentence in which a noise could be."""
    concepts = measured_by(word.mark) if roles.figures(sheet.columns)[1:] else set()
    has_it = any(roles.about(concept, sheet.columns) for concept in concepts)
    return bool(concepts) and not has_it and not any(map(roles.is_prose, sheet.columns))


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
