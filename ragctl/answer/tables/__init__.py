"""Questions that are computed over a table. No model is asked: the words become a plan, or it is declined."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from ragctl.answer.confidence import bounded
from ragctl.answer.decision import MIN_CONFIDENCE, Claim, Decision, Draft
from ragctl.answer.evidence.excerpt import Excerpt, pieces_of
from ragctl.answer.evidence.gather import Candidate, Gatherer
from ragctl.answer.evidence.versions import file_name
from ragctl.answer.question import is_foreign
from ragctl.answer.quick import entry
from ragctl.answer.tables.planning import query_for
from ragctl.answer.tables.query import Form, Query
from ragctl.answer.tables.telling import NoFigureError, Teller, Telling
from ragctl.answer.tables.terms import RedactedError, UnplacedError
from ragctl.answer.tables.vocabulary import SUPERLATIVES, usual_names
from ragctl.contract.passages import Effort
from ragctl.contract.results import Route
from ragctl.contract.tables import Operation, Sheet, TooLongError
from ragctl.text.words import stems

MOST_ROWS = 250_000
_MOST_TABLES = 4
_MOST_WORDS = 60
_MOST_NAMED = 12
_SECOND_LOOK = Effort(depth=4)
_DOUBTS = (
    "loose",
    "linking",
    "guessed",
    "ambiguous",
    "partial",
    "in_prose",
    "synonym",
    "idle",
    "unasked_sum",
    "unanchored",
)
_WANTS_PROSE = re.compile(
    r"(?i)\bwhy\b|\bhow (?:do|to|can|should|would|does)\b|^\W*(?:explain|describe)\b|\bwhat happens\b"
)
_OF_MANY_ROWS = re.compile(
    rf"(?i)\b(?:how many|(?:total|average|the) number of|^number of|count of|total|sum|average|median|altogether"
    rf"|combined|(?!m(?:ax|in)|peak|top)(?<!at )(?:{SUPERLATIVES})|^list|(?:which|what) \w+[^su\W]s)\b"
)
_OF_A_RULE = re.compile(r"(?i)\b(?:can|may|must|should|allowed|required|need|entitled|i|my)\b")


class Attempt(NamedTuple):
    best: Candidate  # the likeliest of the table's rows
    draft: Draft | None = None
    reason: str = ""  # why there is none, where that is because the question cannot be computed
    is_near_miss: bool = False  # the row is of something else than was asked for


class Tried(NamedTuple):
    decision: Decision | None  # None leaves the question to the other routes
    candidates: list[Candidate]  # those that they may quote


def decide(gatherer: Gatherer, candidates: list[Candidate], *, only_many_rows: bool = False) -> Tried:
    """With `only_many_rows`, a look-up is left for reading."""
    is_of_many_rows = _OF_MANY_ROWS.search(gatherer.question.text)
    tried = list(attempts(gatherer, candidates)) if is_of_many_rows or not only_many_rows else []
    draft = surest(gatherer, tried)
    confidence = draft.confidence(gatherer.calibration) if draft else 0.0
    computed = Decision(candidates, confidence, draft, route=Route.TABLE)
    if confidence >= MIN_CONFIDENCE:
        return Tried(computed, candidates)
    # Another route would quote the likeliest row, and one row does not answer a question about many.
    first = tried[0] if tried and tried[0].best is candidates[0] else None
    if first and first.is_near_miss:
        rest = [candidate for candidate in candidates if _table_of(candidate) != _table_of(first.best)]
        is_elsewhere = entry.decide(gatherer, rest).accepted(MIN_CONFIDENCE)
        return Tried(
            None if is_elsewhere else Decision.not_found(candidates, first.reason, Route.TABLE), rest
        )
    if first and is_of_many_rows and (first.reason or first.draft):
        unplaced = Decision(candidates, reason=first.reason, route=Route.TABLE)
        return Tried(unplaced if first.reason else computed, candidates)
    return Tried(None, candidates)


def surest(gatherer: Gatherer, tried: Sequence[Attempt]) -> Draft | None:
    drafts = (attempt.draft for attempt in tried if attempt.draft)
    return max(drafts, key=lambda draft: draft.confidence(gatherer.calibration), default=None)


def attempts(gatherer: Gatherer, candidates: Sequence[Candidate]) -> Iterator[Attempt]:
    """One for each table that the search found a row of, the likeliest first."""
    question = gatherer.question
    if (
        question.is_yes_or_no
        or is_foreign(question.text)
        or _WANTS_PROSE.search(question.text)
        or len(question.text.split()) > _MOST_WORDS
    ):
        return
    tried = list(_attempts(gatherer, _best_of_each(candidates), candidates))
    yield from tried
    # The rows of one long table can crowd out another, whose Salary the question calls pay.
    is_unanswered = tried and tried[0].best is candidates[0] and not any(attempt.draft for attempt in tried)
    if is_unanswered and _OF_MANY_ROWS.search(question.text) and (names := usual_names(question.text)):
        known = set(map(_table_of, candidates))
        found = gatherer.documents.search(" ".join(names), _MOST_TABLES, _SECOND_LOOK, gatherer.timeline)
        rows = (gatherer.candidate(passage, found) for passage in found)
        fresh = [best.passage for best in _best_of_each(rows) if _table_of(best) not in known]
        scores = (
            gatherer.documents.score(question.text, [passage.labelled for passage in fresh]) if fresh else []
        )
        rescored = [replace(passage, relevance=score) for passage, score in zip(fresh, scores, strict=True)]
        yield from _attempts(
            gatherer, [gatherer.candidate(passage, found) for passage in rescored], candidates
        )


def _best_of_each(candidates: Iterable[Candidate]) -> list[Candidate]:
    tables: dict[object, Candidate] = {}
    for candidate in filter(_table_of, candidates):
        tables.setdefault(_table_of(candidate), candidate)
    return list(tables.values())[:_MOST_TABLES]


def _attempts(
    gatherer: Gatherer, rows: Sequence[Candidate], candidates: Sequence[Candidate]
) -> Iterator[Attempt]:
    for best in rows:
        with gatherer.timeline.stage("table"):
            attempt = _attempt(gatherer, best, candidates)
        yield attempt


def _table_of(candidate: Candidate) -> object:
    passage, record = candidate.passage, candidate.passage.chunk.record
    return record and (passage.path, record.table.columns)


def _attempt(gatherer: Gatherer, best: Candidate, candidates: Sequence[Candidate]) -> Attempt:
    name = file_name(best.passage)
    try:
        sheet = gatherer.documents.tables.of(best.passage, MOST_ROWS)
        if sheet is None:
            return Attempt(best)
        sheet, query = _planned(gatherer.question.text, sheet)
        telling = Teller(query, sheet, name).tell()
    except TooLongError as error:
        return Attempt(
            best, reason=f"{name} has {error.args[0]:,} rows, and {MOST_ROWS:,} is the most to compute over."
        )
    except UnplacedError as error:
        # The row may yet answer it in words.
        is_in_the_row = stems(str(error)) <= stems(best.passage.labelled) or (
            error.is_for_reading and not error.is_near_miss
        )
        if is_in_the_row and not isinstance(error, RedactedError):
            return Attempt(best)
        reason = f'"{error}" cannot be placed in {name}: {error.why or _nothing_matches(best)}.'
        return Attempt(best, reason=reason, is_near_miss=error.is_near_miss)
    except NoFigureError as error:
        return Attempt(best, reason=str(error))
    if telling is None or _is_only_a_search(query, telling, gatherer.question.text):
        return Attempt(best)
    passages = sheet.passages(telling.rows) if telling.rows else [best.passage]
    sources = tuple(Excerpt.of(passage, pieces_of(passage), named=False) for passage in passages)
    features = _features(gatherer, best, candidates, query, telling)
    return Attempt(
        best, Draft("table", sources, features, claims=(Claim(telling.text, sources),)) if sources else None
    )


def _nothing_matches(best: Candidate) -> str:
    """With the columns' names, so that the question can be put again in the table's words."""
    record = best.passage.chunk.record
    names = [name for name in record.table.columns if name] if record else []
    listed = ", ".join(names[:_MOST_NAMED] + ["…"] * (len(names) > _MOST_NAMED))
    return "no value matches, nor any column" + f" ({listed})" * bool(names)


def _planned(question: str, sheet: Sheet) -> tuple[Sheet, Query]:
    try:
        return sheet, query_for(question, sheet)
    except UnplacedError:
        if not (by_period := sheet.by_period()):
            raise
        return by_period, query_for(question, by_period)


def _is_only_a_search(query: Query, telling: Telling, question: str) -> bool:
    """Finding the row that some words are in, and quoting it, is what the other routes do better."""
    if query.form is not Form.ROWS:
        return False
    if not query.conditions:
        return not (query.wants_several and query.shown) or bool(query.doubts["synonym"])
    is_by_name = all(condition.is_exact and not condition.column.repeats for condition in query.conditions)
    is_vague = not telling.rows or (telling.rows[1:] and _OF_A_RULE.search(question))
    is_unsure = query.doubts["in_prose"] or (query.doubts["partial"] and is_vague)
    return bool(is_unsure) or (is_by_name and not query.shown)


def _features(
    gatherer: Gatherer, best: Candidate, candidates: Sequence[Candidate], query: Query, telling: Telling
) -> dict[str, float]:
    doubts, relevance = query.doubts, best.features["relevance"]
    prose = (c.features["relevance"] for c in candidates if not _table_of(c))
    rivals = (c.features["relevance"] for c in candidates if _table_of(c) not in (None, _table_of(best)))
    return {name: float(min(doubts.get(name, 0), 2)) for name in _DOUBTS} | {
        "relevance": relevance,
        "prose_ahead": bounded(max(max(prose, default=relevance) - relevance, 0)),
        "table_ahead": bounded(max(max(rivals, default=relevance) - relevance, 0)),
        "of_a_rule": float(bool(_OF_A_RULE.search(gatherer.question.text))),
        "named": float(query.is_named),
        "unconditional": float(not query.conditions),
        "by_place": float(bool(query.plan.measure and not query.plan.measure.columns[0].name)),
        "distinct": float(query.plan.operation is Operation.DISTINCT),
        "unnamed_answer": float(query.form is Form.RANKING and not (query.shown or query.plan.group)),
        "counts_one": float(query.plan.operation is Operation.COUNT and len(telling.rows) == 1),
        "empty": float(not telling.rows),
        "tied": float(telling.tied),
    }
