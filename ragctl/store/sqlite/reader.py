"""Searches one consistent snapshot of an index. It never writes and never waits for the writer."""

import json
import os
from collections.abc import Iterator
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
from ragctl.store.sqlite.keyword_search import KeywordSearch, highest
from ragctl.store.sqlite.passages import IN_LIST
from ragctl.store.sqlite.pooling import content_hash
from ragctl.store.sqlite.reading import reading
from ragctl.store.vectors import exact
from ragctl.store.vectors.graph import Graph
from ragctl.store.vectors.graph_storage import DamagedGraphError, GraphStorage, graph_storage
from ragctl.text.guard import Guard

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


class Snapshot(KeywordSearch):
    """It is `Searchable`, which says what each method gives."""

    def __init__(self, db: Database, index: Index, scope: Scope) -> None:
        super().__init__(db, scope, index.redactions, index.collection)
        self.warnings: list[str] = []
        if self.awaits_redaction:  # whatever is searched for, or the warning itself would confirm a secret
            self.warnings.append(
                "`redact` has changed. `ragctl index` erases what it hides, and embeds the rest."
            )
        self._index = index

    def version(self) -> str:
        (last,) = self._db.execute("SELECT max(id) FROM chunks").fetchone()
        awaited = f"/{hash(self._guard.fingerprint)}" * self.awaits_redaction  # it withholds vectors
        return f"{self.indexed_at()}/{last}/{self.count_chunks()}/{self.last_vector_id()}{awaited}"

    def has_file_named(self, name: str) -> bool:
        return bool(self._count("files WHERE instr(lower(CAST(path AS TEXT)), lower(?))", name))

    def nearest(self, query: NDArray[np.float32], count: int, expansion: int | None) -> dict[int, float]:
        """The vector of a chunk that `redact` alters is of the secret too, so it does not count."""
        wanted = count
        while True:
            found = self._nearest_as_stored(query, wanted, expansion)
            altered = self.altered(found)
            if len(found) - len(altered) >= count or len(found) < wanted:
                return highest({id_: cosine for id_, cosine in found.items() if id_ not in altered}, count)
            wanted *= 4

    def copies(self, passage: Passage) -> dict[int, str]:
        if self.altered([passage.id]):
            return {}
        found = self.chunks_with(content_hash(self._db, passage.id))
        return {id_: path for id_, path in found.items() if id_ != passage.id}

    def chunks_with(self, input_hash: bytes) -> dict[int, str]:
        """As id -> path. One that `redact` alters is no longer the same as the rest."""
        condition, parameters = self.selection.of_chunks("+{}")
        rows = self._db.execute(
            f"SELECT chunks.id, path FROM chunks JOIN files ON files.id = file_id WHERE input_hash = ? AND {condition}",
            (input_hash, *parameters),
        ).fetchall()
        altered = self.altered(id_ for id_, _ in rows)
        return {id_: os.fsdecode(path) for id_, path in rows if id_ not in altered}

    def distinct_vectors(self) -> tuple[exact.Ids, exact.Vectors]:
        rows = self._db.execute(
            "SELECT min(chunks.id), vector FROM vectors JOIN chunks USING (input_hash) GROUP BY vectors.id"
        )
        ids, vectors = map(np.concatenate, zip(*list(exact.batches(rows)) or [exact.NONE], strict=True))
        if altered := self.altered(map(int, ids)):
            is_shown = ~np.isin(ids, list(altered))
            return ids[is_shown], vectors[is_shown]
        return ids, vectors

    def _nearest_as_stored(
        self, query: NDArray[np.float32], count: int, expansion: int | None
    ) -> dict[int, float]:
        found = self._nearest_by_graph(query, count, expansion) if expansion else None
        if found is not None:
            return found
        in_scope, parameters = self.selection.of_chunks()
        rows = self._db.execute(
            f"SELECT chunks.id, vector FROM vectors JOIN chunks USING (input_hash) WHERE {in_scope}",
            parameters,
        )
        return exact.scan(rows, query, count)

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
                return highest(found | live, count)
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
