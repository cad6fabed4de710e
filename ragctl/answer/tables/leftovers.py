"""Decides whether the words that a plan has not used are harmless. A condition is never dropped."""

import re

from ragctl.answer.tables import columns as roles
from ragctl.answer.tables.query import Form, Query
from ragctl.answer.tables.reading import Reading
from ragctl.answer.tables.terms import Term, UnplacedError
from ragctl.answer.tables.vocabulary import (
    COLLECTIVES,
    CONCEPTS,
    CUES,
    DEGREES,
    EVENTS,
    NEUTRAL,
    PEOPLE,
    ROW_NOUNS,
    SUPERLATIVES,
    are_synonyms,
    lemma,
    lemmas,
)
from ragctl.contract.tables import Holds, Operation
from ragctl.text.words import STOP_WORDS

_IDLE_CUES = {"total", "number", "different", "many", "much"}
_PAST = re.compile(r"\w+(?:ed|en)|sold|bought|spent|paid|made|took|left|lost|quit|broke")
_OF_MONEY = frozenset(lemmas("cost pay charge worth earn"))
_VAGUE = frozenset(lemmas("total amount value actual name date month year"))
_OF_TIME = frozenset(lemmas("second minute hour day week month year"))


def check_leftovers(reading: Reading, query: Query) -> None:
    if unplaced := _unplaced(reading, query):
        raise UnplacedError(*unplaced)
    if not (reading.is_named or any(_anchors(reading, term) for term in reading.terms)):
        if reading.doubts["loose"]:
            raise UnplacedError(reading.subject or reading.terms[0])
        reading.doubts["unanchored"] = 1


def _unplaced(reading: Reading, query: Query) -> list[Term]:
    """The unused terms that may be conditions. The others are counted among the reading's doubts."""
    unplaced = []
    for term in (term for term in reading.terms if not term.used):
        if term.mark == "C":
            is_idle = _is_idle(reading, query, term)
            reading.doubts["idle"] += is_idle
            is_of_figures = term is reading.subject and term.columns[0].holds is Holds.NUMBER
            unplaced += [term] * (is_idle and (term.exact or is_of_figures) and not reading.is_named)
        elif _is_harmless(reading, term):
            continue
        elif _links(reading, term):
            reading.doubts["linking"] += 1
        elif _is_loose(reading, term):
            reading.doubts["loose"] += 1
        else:
            unplaced.append(term)
    return unplaced


def _anchors(reading: Reading, term: Term) -> bool:
    """Whether it shows that the question is about this table."""
    if term.mark in ("C", "V") and not term.titles:
        return not _VAGUE.issuperset(roles.name_lemmas(term.columns[0]) if term.is_synonym else [term.lemma])
    if term.mark in DEGREES and DEGREES[term.mark].concepts[:1] == ("price",):
        return bool(roles.about("price", roles.figures(reading.columns)))
    return term.mark not in STOP_WORDS and (term.titles or _is_of_its_kind(reading, term.lemma))


def _is_idle(reading: Reading, query: Query, term: Term) -> bool:
    """Whether it names a column that plays no part. A look-up shows every column that is named."""
    if query.form in (Form.ROWS, Form.RANKING) and not query.plan.group:
        return False
    plan = query.plan
    playing = {
        plan.group,
        *(plan.measure.columns if plan.measure else ()),
        *(c.column for c in reading.conditions),
    }
    column = term.columns[0]
    is_key = not column.repeats and (column.holds is Holds.TEXT or roles.is_serial(column))
    names_rows = term.titles or is_key or (term is reading.subject and column.holds is not Holds.NUMBER)
    if names_rows or playing & {*term.columns} or term.lemma in NEUTRAL:
        return False
    # "The monthly average" is that of the rows only if each is another month's.
    texts = [term.columns[0].texts[row] for row in reading.matching()]
    return (
        plan.operation is not Operation.AVERAGE
        or term.columns[0].holds is Holds.NUMBER
        or len(set(texts)) < len(texts)
    )


def _is_harmless(reading: Reading, term: Term) -> bool:
    if term.mark == "N" and not term.titles:
        return term.number == len(reading.matching())
    if term.mark == "T" or term.titles or term.mark in STOP_WORDS | _IDLE_CUES:
        return term.mark not in {"or", *CUES} - _IDLE_CUES
    word = term.lemma
    if _is_of_its_kind(reading, word) or (word in PEOPLE and reading.terms.before(term, "N")):
        return True
    if word in PEOPLE - NEUTRAL:
        outsiders = [c for concept in ("customer", "supplier") for c in roles.about(concept, reading.columns)]
        return any(
            word == lemma("people") or column not in outsiders for column in roles.people(reading.columns)
        )
    if word == "date":
        return bool(roles.holding(Holds.DATE, reading.columns))
    if word not in NEUTRAL or reading.is_named:
        return word in NEUTRAL or (term.mark == "bill" and bool(reading.terms.before(term, "C")))
    if term is reading.subject and term.is_plural and word not in ROW_NOUNS:  # "orders" is no verb here
        return False
    is_unpriced = word in _OF_MONEY and not any(map(roles.is_money, roles.figures(reading.columns)))
    return not (is_unpriced or _is_an_unrecorded_event(reading, term))


def _is_an_unrecorded_event(reading: Reading, term: Term) -> bool:
    """A stock list does not say how many were sold, nor a list of staff who left."""
    if term.mark == "left":
        return not roles.quantities(reading.columns)
    is_past = _PAST.fullmatch(term.mark) or any(
        t.mark == "did" for t in reading.terms if t.start < term.start
    )
    dates = [column for column in roles.holding(Holds.DATE, reading.columns) if not roles.looks_ahead(column)]
    return bool(term.lemma in EVENTS and is_past and not dates and not _links(reading, term))


def _is_of_its_kind(reading: Reading, word: str) -> bool:
    """As "devices" is of a table of laptops and phones, and "employees" of a staff list."""
    title = lemmas(" ".join(reading.sheet.titles))
    if any(are_synonyms(word, own, Holds.TEXT) for own in title):
        return True
    wanted = {sign for nouns, signs in COLLECTIVES if word in nouns for sign in signs}
    if not wanted:
        return False
    texts = [text for column in roles.classes(reading.columns) for text in roles.sample(column)]
    return not wanted.isdisjoint([*title, *lemmas(" ".join([*texts, *(c.name for c in reading.columns)]))])


def _links(reading: Reading, term: Term) -> bool:
    """Whether it is a verb that only leads to what was placed: "shipped to Spain", "seat at least 8".

    "Stolen at Leeds" and "cancelled in May" say more than their place and date do.
    """
    terms, subject = reading.terms, reading.subject
    if not term.mark.islower() or term.mark in {"or", *CUES} or not term.text.islower() or term is subject:
        return False
    if (
        term.mark.startswith("un")
        or (subject and term.start < subject.start)
        or terms.before(term, "a|an|the")
    ):
        return False
    onward = "(?:(?:off|up|out|in) )?(?:by|to|for|with|from|as)" + (
        "" if _PAST.fullmatch(term.mark) else "|in|at|on|off on|"
    )
    amount = f"(?:in )?(?:the )?(?:{SUPERLATIVES}) C|(?:over|under|above|below|at least|at most|\\w+ than) N"
    placed = terms.after(term, f"(?:{onward}) ?(?:(?:the|a|an|C) )*[VN]|{amount}")
    return bool(placed) and placed[-1].used and not placed[-1].period and term.lemma not in _OF_TIME


def _is_loose(reading: Reading, term: Term) -> bool:
    """Whether it only says what the rows are, or links what was placed: the "games" that were "won by" a team.

    Where a column gives each row's type or status, an unknown word is more likely one that no row has.
    """
    if not term.mark.islower() or term.mark in {"or", *CUES} or not term.text.islower():
        return False
    terms = reading.terms
    statuses = roles.about("status", roles.holding(Holds.TEXT, reading.columns))
    if not reading.is_named:
        if any(condition.is_band for condition in reading.conditions):  # "for a 7 kg parcel"
            return bool(terms.before(term, r"N(?: \S+)?") or terms.after(term, "(?:[a-zC]+ )?N"))
        is_known = any(term.lemma in words for words in CONCEPTS.values()) or term.lemma in _OF_TIME
        is_listed = roles.classes(reading.columns) or roles.about("product", reading.columns)
        return term is reading.subject and term.is_plural and not (is_known or is_listed)
    if term is reading.subject or terms.before(term, "this|these|his|her|(?:did|does|do|has|have|was) the"):
        return True
    is_modifier = reading.subject is not None and term.end == reading.subject.start
    is_object = terms.before(term, "(?:in|at|from|with|for|on|by|to|of)(?: the| a| an)?")
    is_predicate = terms.before(term, "is|are|was|were") and not terms.after(term, r"(?:[a-z]+ ){0,2}[VNDC]")
    return not (is_modifier or is_object or is_predicate or statuses)
