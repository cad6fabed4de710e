"""Conditions on what a cell says: "at Leeds or Cardiff", "not retired", "with no owner", "the same team as Ada"."""

from collections import defaultdict
from itertools import pairwise

from ragctl.answer.tables import columns as roles
from ragctl.answer.tables.reading import Condition, Reading
from ragctl.answer.tables.terms import Term, UnplacedError, use
from ragctl.answer.tables.vocabulary import NEUTRAL, are_akin, are_synonyms, lemma
from ragctl.contract.tables import Among, Column, Holds
from ragctl.text.words import STOP_WORDS

_NEGATIONS = (
    "not|no|non|never|without|except|excluding|exclude|besides|outside|neither|nor|missing|lack|lacks|lacking|"
    "other than|apart from|aside from|out of(?= C)"
)
_CONJUNCTIONS = {"or", "and", "nor", "vs", "versus", "than"}
_MOST_SPELLED = 3


def is_negated(reading: Reading, term: Term) -> bool:
    """Uses up the "not" that stands before a term, with nothing between them that sets a condition itself."""
    for words in reversed(list(reading.terms.matches(_NEGATIONS))):
        between = [other for other in reading.terms if words[-1].end <= other.start < term.start]
        is_idle = (
            t.mark in STOP_WORDS or t.mark in ("C", "yet") or lemma(t.mark) in NEUTRAL for t in between
        )
        if words[-1].end <= term.start and not words[0].used and all(is_idle):
            return bool(use(*words))
    return False


def column_holding(reading: Reading, term: Term) -> Column:
    """Of the columns that have a value: the one named beside it, or else one that is not being asked for."""
    terms = reading.terms
    beside = [
        *terms.before(term, "C(?: (?:is|was|are|were|of|the|by|to|as|a|not))*")[:1],
        *terms.after(term, "C"),
    ]
    for naming in beside:
        likely = term.cells if naming.exact and naming is not reading.subject else term.columns
        if column := next((column for column in naming.columns if column in likely), None):
            return column
    preposition = "".join(word.mark for word in terms.before(term, "from|to"))
    if leading := [column for column in term.columns if preposition and column.name.lower() == preposition]:
        return leading[0]
    partners = [
        *terms.before(term, "V (?:or|and)(?: the)?")[:1],
        *terms.after(term, "(?:or|and) (?:the )?V")[-1:],
    ]
    shared = [column for column in term.columns if any(column in other.cells for other in partners)]
    named = [
        c for c in term.columns if any(c in t.columns and t is not reading.subject for t in terms.unused("C"))
    ]
    asked = reading.column_of(reading.subject, Holds.TEXT)
    likely_columns = shared or named or [c for c in term.columns if c is not asked] or term.columns
    reading.doubts["ambiguous"] += len(likely_columns) > 1
    return likely_columns[0]


def rows_named(reading: Reading, term: Term) -> list[int]:
    column = column_holding(reading, term)
    _use_with_its_column(reading, term, column)
    return [row for row, text in enumerate(column.texts) if text in term.cells[column]]


def place_likeness(reading: Reading) -> None:
    """ "The same team as Ada" is Ada's team, less Ada."""
    words = reading.terms.find(r"same C(?: [a-z]+)? as(?: the| C)* V")
    if not words:
        return
    column, own = words[1].columns[0], column_holding(reading, words[-1])
    texts = frozenset(column.texts[row] for row in rows_named(reading, words[-1]))
    use(*words)
    others = Among(own, frozenset(own.values) - words[-1].cells[own])
    said = f"{column.name} is {_listed(texts, words[-1].text)}, as for {words[-1].text}"
    reading.conditions.append(Condition((Among(column, texts), others), said))


def place_values(reading: Reading) -> None:
    """Values of one column are alternatives, whether "or" joins them or "and"."""
    terms = reading.terms
    wanted: dict[tuple[Column, bool], list[Term]] = defaultdict(list)
    previous: tuple[Column, bool] | None = None
    for term in terms.unused("V"):
        column = column_holding(reading, term)
        joint = terms.before(
            term, "V(?: C)?(?: (?:or|and|nor|vs|versus))?(?: (?:the|a|an|in|at|from|by|for))*"
        )
        continues = bool(joint and previous and previous[0] is column)
        negated = is_negated(reading, term) or (continues and bool(previous and previous[1]))
        if continues:
            use(*joint[1:])
        _use_with_its_column(reading, term, column)
        reading.doubts["partial"] += not term.exact
        reading.doubts["in_prose"] += not term.exact and roles.is_prose(column)
        wanted[previous := (column, negated)].append(term)
    for (column, negated), found in wanted.items():
        texts, said = found[0].cells[column], found[0].text
        is_choice = negated or any(term.mark in _CONJUNCTIONS for term in terms)
        for before, term in pairwise(found):
            between = {other.mark for other in terms if before.end <= other.start < term.start}
            # Two words of one cell, as in "a seal kit for the KP-300", narrow it down.
            if between & _CONJUNCTIONS or (is_choice and not texts & term.cells[column] and term.exact):
                texts, said = texts | term.cells[column], f"{said} or {term.text}"
            else:
                texts, said = texts & term.cells[column], f"{said} {term.text}"
        listed = _listed(texts, said)
        is_spelled = not listed.startswith('"') or listed in texts
        verb = ("is not" if negated else "is") if is_spelled else "lacks" if negated else "has"
        among = Among(column, frozenset(column.values) - texts if negated else texts)
        is_exact, is_pair = not negated and len(texts) == 1, not negated and len(texts) == len(found) == 2
        reading.conditions.append(Condition((among,), f"{column.name} {verb} {listed}", is_exact, is_pair))


def place_flags(reading: Reading, *, counting: bool) -> None:
    """A column's name alone is a condition if it holds yes and no, is negated, or is counted and has gaps."""
    for term in reading.terms.unused("C"):
        column = term.columns[0]
        if column.holds is Holds.WITHHELD:
            continue
        present = frozenset(text for text, value in column.values.items() if text and value != 0)
        is_flag = roles.is_flag(column) and not (reading.conditions and _is_asked_for(reading, term))
        if is_flag:
            present = frozenset(text for text in column.values if text.lower() in roles.YES)
        has_gaps = (
            counting and term is not reading.subject and not term.titles and present < column.values.keys()
        )
        negated = term is not reading.subject and is_negated(reading, term)
        if negated or is_flag or (has_gaps and not reading.is_filtered(column)):
            _presence(reading, term, column, present, negated=negated)
    for term in reading.terms:
        if not term.used and term.mark.startswith("un"):
            _undone(reading, term)


def _is_asked_for(reading: Reading, term: Term) -> bool:
    return term.is_plural is False and bool(reading.terms.before(term, "what (?:is|was) the"))


def _undone(reading: Reading, term: Term) -> None:
    """ "Unpaid" is not Paid, and "unassigned" has no Owner."""
    done = lemma(term.mark.removeprefix("un"))
    for column in roles.holding(Holds.TEXT, reading.columns) + roles.holding(Holds.DATE, reading.columns):
        if any(
            are_akin(done, word) or are_synonyms(done, word, column.holds)
            for word in roles.name_lemmas(column)
        ):
            yes = (text for text in column.values if text.lower() in roles.YES or not roles.is_flag(column))
            _presence(reading, term, column, frozenset(filter(None, yes)), negated=True)
            return


def _presence(
    reading: Reading, term: Term, column: Column, present: frozenset[str], *, negated: bool
) -> None:
    texts = frozenset(column.values) - present if negated else present
    if not texts and not roles.is_flag(column) and column.holds is Holds.TEXT:
        raise UnplacedError(term, why=f"every row has a {column.name}")
    if roles.is_flag(column):
        said = "no" if negated else "yes"
    else:
        said = ("" if negated else "not ") + ("0" if column.holds is Holds.NUMBER else "empty")
    use(term)
    reading.conditions.append(Condition((Among(column, texts),), f"{column.name} is {said}"))


def _use_with_its_column(reading: Reading, term: Term, column: Column) -> None:
    naming = (t for t in reading.terms.unused("C") if column in t.columns and t is not reading.subject)
    use(term, *(t for t in naming if t.columns[0] is column or abs(t.start - term.start) < 4))


def _listed(texts: frozenset[str], otherwise: str) -> str:
    is_short = (
        0 < len(texts) <= _MOST_SPELLED and sum(len(text.split()) for text in texts) <= 3 * _MOST_SPELLED
    )
    return " or ".join(sorted(texts)) if is_short else f'"{otherwise}"'
