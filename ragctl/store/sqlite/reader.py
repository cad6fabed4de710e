"""Searches one consistent snapshot of an index. It never writes and never waits for the writer."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager

import numpy as np
from numpy.typing import NDArray
from sqlite_utils import Database

from ragctl.contract.errors import RefusedError
from ragctl.contract.passages import Passage
from ragctl.store.location import Location
from ragctl.store.records import GraphRecord
from ragctl.store.redactions import Redactions
from ragctl.store.scope import Scope
from ragctl.store.sqlite import database
from ragctl.store.sqlite.inventory import Inventory
from ragctl.store.sqlite.passages import IN_LIST, Passages
from ragctl.store.sqlite.reading import reading
from ragctl.store.vectors import exact
from ragctl.store.vectors.graph import Graph
from ragctl.store.vectors.graph_storage import DamagedGraphError, GraphStorage, graph_storage
from ragctl.text.guard import Guard
from ragctl.text.words import all_words, is_unspaced

_MAX_GRAPH_RESULTS = 8192


class Index:
    """An index folder. It keeps the graph mapped, and what `guard` hides, from one snapshot to the next."""

    def __init__(self, location: Location, guard: Guard | None = None) -> None:
        self.location = location
        self.folder = location.folder
        self.collection = location.collection
        self.guard = guard or Guard()
        self.redactions = Redactions(self.guard)
        self._viewed: tuple[GraphRecord, Graph] | None = None

    @contextmanager
    def snapshot(self, scope: Scope | None = None) -> Iterator["Snapshot"]:
        with reading(self.location) as db:
            yield Snapshot(db, self, scope or Scope())

    @contextmanager
    def inventory_or_blank(self) -> Iterator[Inventory]:
        """What the index holds, or an empty inventory where there is no index yet."""
        with ExitStack() as stack:
            try:
                inventory: Inventory = stack.enter_context(self.snapshot())
            except RefusedError as error:
                if error.code != "no_index":
                    raise
                inventory = Inventory(stack.enter_context(closing(database.blank())))
            yield inventory

    def view(self, storage: GraphStorage, record: GraphRecord, dimensions: int) -> Graph:
        viewed = self._viewed
        if viewed is None or viewed[0] != record or not storage.is_in_place(record):
            self._viewed = None
            viewed = self._viewed = record, Graph.view(storage, record, dimensions)
        return viewed[1]


class Snapshot(Passages):
    """It is `Searchable`, which says what each method gives."""

    def __init__(self, db: Database, index: Index, scope: Scope) -> None:
        super().__init__(db, scope, index.redactions, index.collection)
        self.warnings: list[str] = []
        self._index = index

    def version(self) -> str:
        (last,) = self._db.execute("SELECT max(id) FROM chunks").fetchone()
        return f"{self.indexed_at()}/{last}/{self.count_chunks()}/{self.last_vector_id()}"

    def keyword(self, words: Sequence[str], count: int) -> dict[int, float]:
        if not words:
            return {}
        # One character of an unspaced script is the start of the pairs that were indexed.
        terms = (f'"{word}"*' if len(word) == 1 and is_unspaced(word) else f'"{word}"' for word in words)
        condition, parameters = self.selection.of_chunks("+rowid IN (SELECT id FROM chunks WHERE {})")
        rows = self._db.execute(
            f"""SELECT rowid, -bm25(chunks_fts) AS score FROM chunks_fts WHERE chunks_fts MATCH ? AND {condition}
                ORDER BY score DESC LIMIT ?""",
            (" OR ".join(terms), *parameters, count),
        )
        return dict(rows)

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
            yield from rows

    def sample(self, words: Sequence[str], count: int) -> list[str]:
        condition, parameters = self.selection.of_chunks()
        files = self._redacted(
            f"""chunks.id IN (SELECT id FROM chunks_fts CROSS JOIN chunks ON id = chunks_fts.rowid
                              WHERE chunks_fts MATCH ? AND {condition} LIMIT ?)""",
            " OR ".join(f'"{word}"' for word in words),
            *parameters,
            count,
        )
        return [chunk.in_context for chunks in files.values() for chunk in chunks.values()]

    def frequency(self, word: str | None, most: int) -> int:
        if word is None:
            condition, parameters = self.selection.of_chunks()
            return self._count(f"(SELECT 1 FROM chunks WHERE {condition} LIMIT ?)", *parameters, most)
        condition, parameters = self.selection.of_chunks("+rowid IN (SELECT id FROM chunks WHERE {})")
        matching = f"(SELECT 1 FROM chunks_fts WHERE chunks_fts MATCH ? AND {condition} LIMIT ?)"
        return self._count(matching, f'"{word}"', *parameters, most)

    def has_file_named(self, name: str) -> bool:
        return bool(self._count("files WHERE instr(lower(CAST(path AS TEXT)), lower(?))", name))

    def nearest(self, query: NDArray[np.float32], count: int, expansion: int | None) -> dict[int, float]:
        found = self._nearest_by_graph(query, count, expansion) if expansion else None
        if found is not None:
            return found
        in_scope, parameters = self.selection.of_chunks()
        rows = self._db.execute(
            f"SELECT chunks.id, vector FROM vectors JOIN chunks USING (input_hash) WHERE {in_scope}",
            parameters,
        )
        return exact.scan(rows, query, count)

    def copies(self, passage: Passage) -> dict[int, str]:
        condition, parameters = self.selection.of_chunks("+{}")
        rows = self._db.execute(
            f"""SELECT chunks.id, path FROM chunks JOIN files ON files.id = file_id
                WHERE input_hash = (SELECT input_hash FROM chunks WHERE id = ?)
                AND chunks.id != ? AND {condition}""",
            (passage.id, passage.id, *parameters),
        )
        return {id_: os.fsdecode(path) for id_, path in rows}

    def distinct_vectors(self) -> tuple[exact.Ids, exact.Vectors]:
        rows = self._db.execute(
            "SELECT min(chunks.id), vector FROM vectors JOIN chunks USING (input_hash) GROUP BY vectors.id"
        )
        ids, vectors = zip(*list(exact.batches(rows)) or [exact.NONE], strict=True)
        return np.concatenate(ids), np.concatenate(vectors)

    def _nearest_by_graph(
        self, query: NDArray[np.float32], count: int, expansion: int
    ) -> dict[int, float] | None:
        record = self.graph()
        graph = record and self._view(record, len(query))
        if record is None or graph is None or self._scope_is_small():
            return None
        found = self._nearest_among("vectors.id > ?", record.watermark, query, count)
        wanted = count
        while wanted <= _MAX_GRAPH_RESULTS:
            ids = graph.search(query, wanted, expansion)
            live = self._nearest_among(f"vectors.id {IN_LIST}", json.dumps(ids), query, count)
            # The graph knows neither deletions nor the scope, so ask for more until enough survive both.
            if len(live) >= count or wanted >= record.entries:
                return _best(found | live, count)
            wanted *= 4
        return None

    def _nearest_among(
        self, condition: str, parameter: object, query: NDArray[np.float32], count: int
    ) -> dict[int, float]:
        """Rank the live chunks, within the scope, of the vectors that meet `condition`."""
        in_scope, parameters = self.selection.of_chunks(
            "+{}"
        )  # the + keeps SQLite from starting at the scope's chunks
        rows = self._db.execute(
            f"""SELECT chunks.id, vector FROM vectors CROSS JOIN chunks USING (input_hash)
                WHERE {condition} AND {in_scope}""",
            (parameter, *parameters),
        )
        return exact.scan(rows, query, count)

    def _view(self, record: GraphRecord, dimensions: int) -> Graph | None:
        try:
            return self._index.view(graph_storage(self._index.location, self._db), record, dimensions)
        except DamagedGraphError as error:
            with self._index.snapshot() as latest:
                replaced = latest.graph() != record  # by a writer, since this snapshot began
            if not replaced:
                self.warnings.append(f"{error}, so vector search is slower. `ragctl index` rebuilds it.")
            return None

    def _scope_is_small(self) -> bool:
        if self.selection.is_everything:
            return False
        condition, parameters = self.selection.of_chunks()
        in_scope = f"(SELECT 1 FROM chunks WHERE {condition} LIMIT {exact.MAX_SCANNED_SCOPE + 1})"
        return self._count(in_scope, *parameters) <= exact.MAX_SCANNED_SCOPE


def _best(scores: dict[int, float], count: int) -> dict[int, float]:
    return dict(sorted(scores.items(), key=lambda item: -item[1])[:count])
