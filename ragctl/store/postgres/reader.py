"""Searches one published state of an index. It needs no right but SELECT.

What the reader's own `redact` hides counts as absent, or a hit would confirm it.
"""

import json
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from ragctl.contract.passages import Passage
from ragctl.store.postgres import halfvec, terms
from ragctl.store.postgres.connection import Connection, Server, no_index
from ragctl.store.postgres.documents import SELECTED, SHOWN, Documents, Selection
from ragctl.store.postgres.ranking import Ranking, frequencies
from ragctl.store.postgres.schema import ENTER, FIND_PGVECTOR, require_format, storable
from ragctl.store.postgres.state import State
from ragctl.store.redactions import Redactions
from ragctl.store.scope import Scope
from ragctl.store.vectors.exact import MAX_SCANNED_SCOPE, NONE, Ids, Vectors
from ragctl.text.guard import Guard
from ragctl.text.words import all_words, is_unspaced

PATIENCE_SECONDS = 20.0
_EF_PER_EXPANSION = 8  # at a million chunks, pgvector's graph needs that much more for the same recall
_MAX_EF_SEARCH = 1000  # pgvector's
_FIRST_MATCHES, _MOST_MATCHES = 128, 5000

_BEGIN = f"""BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
    {ENTER};  -- before the snapshot is taken, which then has any migration that it waited for
    {FIND_PGVECTOR};
    SET LOCAL jit = off;
    SET LOCAL work_mem = '64MB';  -- or the index would give pages for a common word, and not rows
    SET LOCAL plan_cache_mode = force_custom_plan;  -- the best plan depends on the scope
    SET LOCAL enable_seqscan = off;  -- the planner expects a query of many rare terms to match at once
    SET LOCAL hnsw.iterative_scan = relaxed_order  -- or a filter would leave too few rows"""

_OPENINGS = f"SELECT min(id) FROM ragctl.chunks WHERE {SELECTED} GROUP BY document"


class PostgresIndex:
    collection = None

    def __init__(self, url: str, guard: Guard) -> None:
        self._server = Server(url, patience=PATIENCE_SECONDS)
        self._redactions = Redactions(guard)
        self._matched: tuple[tuple[str, Scope], list[int]] | None = None

    @contextmanager
    def snapshot(self, scope: Scope | None = None) -> Iterator["Snapshot"]:
        scope, name = scope or Scope(), self._server.name
        with self._server.connection() as db:
            db.execute(_BEGIN)
            ((format_, published),) = db.rows("SELECT format, state FROM ragctl.meta")
            require_format(format_, name)
            if published is None:
                raise no_index(name)
            state = State.from_json(published)
            state = state._replace(status=replace(state.status, index=name, format=format_))
            documents = self._documents_in(scope, db, state) if scope.patterns or scope.within else None
            yield Snapshot(db, state, Selection(documents, *scope.period), self._redactions)

    def _documents_in(self, scope: Scope, db: Connection, state: State) -> list[int]:
        """Patterns are matched here, against every path, so the several snapshots of one answer share that."""
        matched = self._matched
        if matched is None or matched[0] != (state.id, scope):
            matches = scope.matcher([root.path for root in state.status.roots])
            files = db.rows("SELECT document, path FROM ragctl.files WHERE document IS NOT NULL")
            found = [document for document, path in files if matches(os.fsdecode(path))]
            matched = self._matched = (state.id, scope), found
        return matched[1]


class Snapshot(Documents):
    """It is `Searchable`, which says what each method gives."""

    @property
    def warnings(self) -> list[str]:
        return []

    def version(self) -> str:
        return self._state.id

    def last_vector_id(self) -> int:
        return self._state.status.chunks - self._state.status.pending

    def may_have_pending(self) -> bool:
        return self._state.status.pending > 0

    def keyword(self, words: Sequence[str], count: int) -> dict[int, float]:
        return self._ranked(words, count, among="true")

    def openings(self, words: Sequence[str], count: int) -> list[Passage]:
        if not words:
            return self._passages(f"{_OPENINGS} ORDER BY 1 LIMIT $4", count)
        # With no dates to select by, a document opens with the chunk that has its id.
        among = f"id IN ({_OPENINGS})" if self._has_period else "id IN (SELECT id FROM ragctl.documents)"
        return list(self.fetch(self._ranked(words, count, among)).values())

    def containing(self, literal: str) -> Iterator[tuple[int, str]]:
        words = all_words(literal)
        phrase = "" if any(map(is_unspaced, words)) else terms.in_a_row(terms.lexemes(words))
        # Shortest first, as BM25 would have them. Most callers stop within the first few.
        query = f"""SELECT id, whole FROM ragctl.keywords
                    JOIN (SELECT id, context || chr(10) || text AS whole FROM ragctl.chunks) AS texts USING (id)
                    WHERE {SELECTED} AND ($4::text IS NULL OR terms @@ $4::text::tsquery)
                    AND strpos(lower(whole COLLATE "C"), lower($5 COLLATE "C")) > 0
                    ORDER BY tokens, id OFFSET $6 LIMIT $7"""
        for offset, limit in ((0, _FIRST_MATCHES), (_FIRST_MATCHES, _MOST_MATCHES)):
            rows = self._db.rows(query, *self._selection, phrase or None, storable(literal), offset, limit)
            altered = self._altered(id_ for id_, _ in rows)
            for id_, text in rows:
                if id_ not in altered:
                    yield id_, text
                elif literal.lower() in altered[id_].shown.lower():
                    yield id_, altered[id_].shown
            if len(rows) < limit:
                return

    def sample(self, words: Sequence[str], count: int) -> list[str]:
        ids = self._having(words, count)
        return [passage.chunk.in_context for passage in self.fetch(ids).values()] if ids else []

    def frequency(self, word: str | None, most: int) -> int:
        if word is not None and self._redactions.guard.redacts:
            return len(self._having([word], most))
        lexemes = [] if word is None else terms.lexemes([word])
        if self._is_unscoped and word is None:
            return min(self._state.status.chunks, most)
        if self._is_unscoped and len(lexemes) == 1:
            return min(sum(frequencies(self._db, self._state, lexemes).values()), most)
        count: int = self._db.value(
            f"""SELECT count(*) FROM (SELECT FROM ragctl.keywords WHERE {SELECTED}
                AND ($4::text IS NULL OR terms @@ $4::text::tsquery) LIMIT $5) AS counted""",
            *self._selection,
            None if word is None else terms.any_of(lexemes),
            most,
        )
        return count

    def has_file_named(self, name: str) -> bool:
        found = "strpos(lower(encode(path, 'escape')), lower(encode($1, 'escape'))) > 0"
        return bool(
            self._db.value(f"SELECT EXISTS (SELECT FROM ragctl.files WHERE {found})", os.fsencode(name))
        )

    def nearest(self, query: NDArray[np.float32], count: int, expansion: int | None) -> dict[int, float]:
        found = _without(self._altered, lambda more: self._nearest_as_stored(query, more, expansion), count)
        return dict(islice(found.items(), count))

    def distinct_vectors(self) -> tuple[Ids, Vectors]:
        rows = self._db.rows(
            f"""SELECT id, halfvec_send(vector) FROM ragctl.vectors
                WHERE id IN (SELECT min(id) FROM ragctl.chunks WHERE {SHOWN} GROUP BY input_hash) ORDER BY id"""
        )
        altered = self._altered(id_ for id_, _ in rows)
        rows = [row for row in rows if row[0] not in altered]
        if not rows:
            return NONE
        return np.array([id_ for id_, _ in rows], np.int64), halfvec.decode([sent for _, sent in rows])

    @property
    def _has_period(self) -> bool:
        return self._selection[1:] != Scope().period

    @property
    def _is_unscoped(self) -> bool:
        return self._selection.documents is None and not self._has_period

    def _scope_is_small(self) -> bool:
        return not self._is_unscoped and self.frequency(None, MAX_SCANNED_SCOPE + 1) <= MAX_SCANNED_SCOPE

    def _nearest_as_stored(
        self, query: NDArray[np.float32], count: int, expansion: int | None
    ) -> dict[int, float]:
        distance = f"vector::halfvec({len(query)}) <=> $4::text::halfvec"

        def by(order: str) -> dict[int, float]:
            rows = self._db.rows(
                f"""SELECT id, 1 - ({distance}) FROM ragctl.vectors
                    WHERE {SELECTED} AND vector_dims(vector) = {len(query)} ORDER BY {order} LIMIT $5""",
                *self._selection,
                json.dumps(query.tolist()),
                count,
            )
            return dict(sorted(map(tuple, rows), key=lambda row: (-row[1], row[0])))

        if expansion and not self._scope_is_small():
            self._db.execute(
                f"SET LOCAL hnsw.ef_search = {min(_EF_PER_EXPANSION * expansion, _MAX_EF_SEARCH):d}"
            )
            # The scan gives up after a fixed number of rows, and hidden or unselected ones may be all of those.
            if len(found := by(distance)) == count:
                return found
        return by("2 DESC, id")

    def _having(self, words: Sequence[str], count: int) -> list[int]:
        query = f"SELECT id FROM ragctl.keywords WHERE {SELECTED} AND terms @@ $4::text::tsquery LIMIT $5"
        wanted = terms.lexemes(words)

        def only_by_secrets(ids: Iterable[int]) -> set[int]:
            return {
                id_
                for id_, texts in self._altered(ids).items()
                if terms.lexemes_in(texts.shown).isdisjoint(wanted)
            }

        def search(more: int) -> dict[int, float]:
            return dict.fromkeys(self._ids(query, terms.any_of(wanted), more), 1.0)

        return list(_without(only_by_secrets, search, count))[:count]

    def _ranked(self, words: Sequence[str], count: int, among: str) -> dict[int, float]:
        wanted = terms.lexemes(words)
        if not (wanted and self._state.tokens):
            return {}
        ranking = Ranking(self._db, self._state, self._selection, wanted, among)
        hidden: set[tuple[int, str]] = set()
        more = count
        while True:  # until the best are scored without their secrets
            scores = ranking.best(more, hidden)
            found = self._hidden_among(wanted, scores) - hidden
            if not found:
                return dict(islice(scores.items(), count))
            hidden |= found
            more *= 2

    def _hidden_among(self, lexemes: Sequence[str], ids: Iterable[int]) -> set[tuple[int, str]]:
        return {
            (id_, lexeme)
            for id_, (stored, shown) in self._altered(ids).items()
            for lexeme in terms.lexemes_in(stored).intersection(lexemes) - terms.lexemes_in(shown)
        }


def _without(
    unwanted: Callable[[Iterable[int]], Collection[int]],
    search: Callable[[int], dict[int, float]],
    count: int,
) -> dict[int, float]:
    """Asks `search` for more until `count` are left, or it has no more."""
    more = count
    while True:
        found = search(more)
        dropped = unwanted(found)
        if len(found) - len(dropped) >= count or len(found) < more:
            return {id_: score for id_, score in found.items() if id_ not in dropped}
        more *= 4
