"""FTS5's BM25 in SQL, since `ts_rank` knows nothing of how rare a word is.

Scoring a chunk takes its row, so most are ruled out in the index, as in MaxScore (Turtle and Flood, 1995). A first
round scores chunks that have the rarest words. The second takes only those whose words could add up to as much.
"""

from collections.abc import Collection, Sequence
from itertools import accumulate

from ragctl.store.postgres import terms
from ragctl.store.postgres.connection import Connection
from ragctl.store.postgres.documents import SELECTED, SHOWN, Selection
from ragctl.store.postgres.state import State
from ragctl.store.sqlite.pooling import idf

_K1, _B = 1.2, 0.75
_FIRST_ROUND = 3000  # chunks
_MOST_PAIRED = 12  # words; the index's work for each chunk grows with the query

# Marking the wanted terms and filtering by the mark spares unnesting all the others.
_SCORES = f"""SELECT id, score FROM (
        SELECT id, tokens, terms FROM ragctl.keywords
        WHERE terms @@ $4::text::tsquery AND {SELECTED} AND {{among}} LIMIT $5
    ) AS candidates, LATERAL (
        SELECT sum(
            ($7::float8[])[array_position($6::text[], lexeme)] * cardinality(positions)
            / (cardinality(positions) + {_K1 * (1 - _B)}::float8 + {_K1 * _B}::float8 * tokens / $8::float8)
        ) AS score
        FROM unnest(ts_filter(setweight(terms, 'A', $6), '{{a}}'))
        WHERE cardinality($10::bigint[]) = 0 OR (id, lexeme) NOT IN (SELECT * FROM unnest($10, $11::text[]))
    ) AS scored
    ORDER BY score DESC NULLS LAST, id LIMIT $9"""
_COUNTED = "SELECT lexeme, chunks FROM ragctl.terms WHERE lexeme = ANY($1)"
_COUNTED_BEFORE_FORMAT_3 = f"""SELECT lexeme, count(*) FROM unnest($1::text[]) AS lexeme
    JOIN ragctl.keywords ON terms @@ quote_literal(lexeme)::tsquery WHERE {SHOWN} GROUP BY lexeme"""


def frequencies(db: Connection, state: State, lexemes: Collection[str]) -> dict[str, int]:
    """How many chunks have each, if any do."""
    query = _COUNTED if state.status.format >= 3 else _COUNTED_BEFORE_FORMAT_3
    return dict(db.rows(query, sorted(set(lexemes))))


class Ranking:
    def __init__(
        self, db: Connection, state: State, selection: Selection, lexemes: Sequence[str], among: str
    ) -> None:
        """`among` is a condition on `id`."""
        self._db = db
        self._selection = selection
        self._query = _SCORES.replace("{among}", among)
        self._mean_tokens = state.tokens / state.status.chunks
        self._frequencies = frequencies(db, state, lexemes)
        bounds = {
            lexeme: (_K1 + 1) * lexemes.count(lexeme) * idf(found, state.status.chunks)
            for lexeme, found in self._frequencies.items()
        }
        # The most that each can add to a score, from the greatest down.
        self._bounds = dict(sorted(bounds.items(), key=lambda item: (-item[1], item[0])))

    def best(self, count: int, hidden: Collection[tuple[int, str]]) -> dict[int, float]:
        """As id -> score. A lexeme that is `hidden` in a chunk counts for nothing there."""
        if not self._bounds:
            return {}
        least, met = 0.0, list(accumulate(self._frequencies[lexeme] for lexeme in self._bounds))
        if met[-1] > 2 * _FIRST_ROUND:
            rarest = list(self._bounds)[: max(1, sum(chunks <= _FIRST_ROUND for chunks in met))]
            first = self._scores(terms.any_of(rarest), _FIRST_ROUND, count, hidden)
            least = min(first.values()) if len(first) == count else 0.0
        depth = 2 if len(self._bounds) <= _MOST_PAIRED else 1
        return self._scores(enough_for(least, list(self._bounds.items()), depth), None, count, hidden)

    def _scores(
        self, tsquery: str, candidates: int | None, count: int, hidden: Collection[tuple[int, str]]
    ) -> dict[int, float]:
        weights = list(self._bounds), list(self._bounds.values()), self._mean_tokens
        ids, lexemes = [id_ for id_, _ in hidden], [lexeme for _, lexeme in hidden]
        rows = self._db.rows(
            self._query, *self._selection, tsquery, candidates, *weights, count, ids, lexemes
        )
        return {id_: score for id_, score in rows if score is not None}


def enough_for(score: float, bounds: Sequence[tuple[str, float]], depth: int) -> str:
    """A tsquery that no chunk of that score can fail. It demands up to `depth` terms at once."""
    choices = []
    for at, (lexeme, bound) in enumerate(bounds):
        if sum(most for _, most in bounds[at:]) < score:
            break
        rest = enough_for(score - bound, bounds[at + 1 :], depth - 1) if bound < score and depth > 1 else ""
        choices.append(terms.any_of([lexeme]) + f" & ({rest})" * bool(rest))
    return " | ".join(choices)
