"""Finds chunks by their words. A word that `redact` hides counts as absent, even while the index still has it."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from itertools import islice

from ragctl.contract.passages import Chunk, Passage
from ragctl.store.sqlite.passages import IN_LIST, Passages
from ragctl.store.sqlite.pooling import idf
from ragctl.store.sqlite.selection import Condition
from ragctl.store.sqlite.stemming import matching
from ragctl.text.words import all_words, index_terms, is_unspaced

_IN_SCOPE = "+rowid IN (SELECT id FROM chunks WHERE {})"
# For a query that stops early, and should not list the whole scope first.
_EACH_IN_SCOPE = "EXISTS (SELECT 1 FROM chunks WHERE id = chunks_fts.rowid AND +{})"
_MOST_CHECKED_AT_ONCE = 500


class KeywordSearch(Passages):
    """`Searchable` says what each method gives."""

    def keyword(self, words: Sequence[str], count: int) -> dict[int, float]:
        return self._ranked(list(map(_term, words)), count, self.selection.of_chunks(_IN_SCOPE))

    def openings(self, words: Sequence[str], count: int) -> list[Passage]:
        selected, parameters = self.selection.of_chunks()
        first = f"(SELECT id FROM chunks WHERE file_id = files.id AND {selected} ORDER BY id LIMIT 1)"
        openings = f"SELECT {first} AS opening FROM files WHERE opening IS NOT NULL"
        if words:
            ids = list(self._ranked(_phrases(words), count, (f"+rowid IN ({openings})", parameters)))
        else:
            ids = [id_ for (id_,) in self._db.execute(f"{openings} LIMIT ?", (*parameters, count))]
        return list(self.fetch(ids).values())

    def containing(self, literal: str) -> Iterator[tuple[int, str]]:
        condition, parameters = self.selection.of_chunks()
        whole = "chunks.context || char(10) || chunks.text"
        condition += f" AND instr(lower({whole}), lower(?))"
        words = all_words(literal)
        if words and not any(map(is_unspaced, words)):
            rows = self._db.execute(
                f"""SELECT id, {whole} FROM chunks_fts JOIN chunks ON id = chunks_fts.rowid
                    WHERE chunks_fts MATCH ? AND {condition} ORDER BY rank""",
                (f'"{" ".join(words)}"', *parameters, literal),
            )
        else:
            rows = self._db.execute(
                f"SELECT id, {whole} FROM chunks WHERE {condition}", (*parameters, literal)
            )
        with closing(rows):
            for id_, text in rows:
                if (shown := self.altered([id_]).get(id_)) is None:
                    yield id_, text
                elif literal.lower() in shown.in_context.lower():
                    yield id_, shown.in_context

    def sample(self, words: Sequence[str], count: int) -> list[str]:
        ids = self._having(" OR ".join(_phrases(words)), count)
        files = self._redacted(f"chunks.id {IN_LIST}", json.dumps(ids))
        return [chunk.in_context for chunks in files.values() for chunk in chunks.values()]

    def frequency(self, word: str | None, most: int) -> int:
        if word is not None:
            return len(self._having(f'"{word}"', most))
        condition, parameters = self.selection.of_chunks()
        return self._count(f"(SELECT 1 FROM chunks WHERE {condition} LIMIT ?)", *parameters, most)

    def term_weights(self, word: str, ids: Iterable[int], total: int) -> tuple[int, dict[int, float]]:
        """How many of the `total` chunks have `word`, and for those of `ids`, its BM25 with the IDF divided out."""
        term = _term(word)
        found, scores = self._count("chunks_fts WHERE chunks_fts MATCH ?", term), self._scores(term, ids)
        hidden = self._hiding(term, self.altered(scores))
        return found, {id_: score / idf(found, total) for id_, score in scores.items() if id_ not in hidden}

    def _ranked(self, terms: Sequence[str], count: int, among: Condition) -> dict[int, float]:
        if not terms:
            return {}
        condition, parameters = among
        rows = self._db.execute(
            f"""SELECT rowid, -bm25(chunks_fts) AS score FROM chunks_fts WHERE chunks_fts MATCH ? AND {condition}
                ORDER BY score DESC LIMIT ?""",
            (" OR ".join(terms), *parameters, -1 if self.awaits_redaction else count),
        )
        best: dict[int, float] = {}
        with closing(rows):
            while batch := rows.fetchmany(count):
                best = highest(best | self._as_shown(dict(batch), terms), count)
                if len(best) == count and min(best.values()) >= batch[-1][1]:  # no score ever rises
                    break
        return best

    def _as_shown(self, scores: dict[int, float], terms: Sequence[str]) -> dict[int, float]:
        """BM25 is a sum over terms, so a chunk that `redact` alters is scored by those that are left in it."""
        altered = self.altered(scores)
        shown: dict[int, float] = defaultdict(float)
        for term in terms if altered else ():
            for id_, score in self._scores(term, altered.keys() - self._hiding(term, altered)).items():
                shown[id_] += score
        return {id_: score for id_, score in scores.items() if id_ not in altered} | shown

    def _scores(self, term: str, ids: Iterable[int]) -> dict[int, float]:
        return dict(
            self._db.execute(
                f"SELECT rowid, -bm25(chunks_fts) FROM chunks_fts WHERE chunks_fts MATCH ? AND +rowid {IN_LIST}",
                (term, json.dumps(list(ids))),
            )
        )

    def _having(self, query: str, most: int) -> list[int]:
        condition, parameters = self.selection.of_chunks(_EACH_IN_SCOPE)
        found: list[int] = []
        with closing(
            self._db.execute(
                f"SELECT rowid FROM chunks_fts WHERE chunks_fts MATCH ? AND {condition}", (query, *parameters)
            )
        ) as rows:
            while ids := [id_ for (id_,) in islice(rows, min(most - len(found), _MOST_CHECKED_AT_ONCE))]:
                hidden = self._hiding(query, self.altered(ids))
                found += (id_ for id_ in ids if id_ not in hidden)
        return found

    def _hiding(self, query: str, altered: Mapping[int, Chunk]) -> set[int]:
        """Those that do not match `query` as they are shown."""
        if not altered:
            return set()
        names = self._db.execute(
            f"SELECT id, name_terms FROM chunks WHERE id {IN_LIST}", (json.dumps(list(altered)),)
        )
        texts = {id_: f"{index_terms(altered[id_].in_context)} {name}" for id_, name in names}
        return altered.keys() - matching(query, texts)


def highest(scores: Mapping[int, float], count: int) -> dict[int, float]:
    return dict(sorted(scores.items(), key=lambda item: -item[1])[:count])


def _term(word: str) -> str:
    """One character of an unspaced script is the start of the pairs that were indexed."""
    return f'"{word}"*' if len(word) == 1 and is_unspaced(word) else f'"{word}"'


def _phrases(words: Iterable[str]) -> list[str]:
    return [f'"{word}"' for word in words]
