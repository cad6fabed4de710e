"""Searches one consistent snapshot of an index. It never writes and never waits for the writer."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager

import numpy as np
from numpy.typing import NDArray
from sqlite_utils import Database

from ragctl.contract.errors import RefusedError
from ragctl.contract.passages import Passage
from ragctl.store.location import Location
from ragctl.store.records import GraphRecord, input_hash
from ragctl.store.scope import Scope
from ragctl.store.sqlite import database
from ragctl.store.sqlite.chunk_rows import CHUNK_COLUMNS, CHUNKS, chunk_from_row
from ragctl.store.sqlite.inventory import Inventory
from ragctl.store.vectors import exact
from ragctl.store.vectors.graph import Graph
from ragctl.store.vectors.graph_storage import DamagedGraphError, GraphStorage, graph_storage
from ragctl.text.words import all_words, is_unspaced

_IN_LIST = "IN (SELECT value FROM json_each(?))"
# A scope with no more chunks than this is scanned exactly; a larger one filters what the graph finds.
_MAX_SCANNED_SCOPE = 20_000
_MAX_GRAPH_RESULTS = 8192


class Index:
    """An index folder. It keeps the graph mapped from one snapshot to the next."""

    def __init__(self, location: Location) -> None:
        self.location = location
        self.folder = location.folder
        self._viewed: tuple[GraphRecord, Graph] | None = None

    @contextmanager
    def snapshot(self, scope: Scope | None = None) -> Iterator["Snapshot"]:
        with database.explained(self.folder), closing(database.open_for_reading(self.location)) as db:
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


class Snapshot(Inventory):
    def __init__(self, db: Database, index: Index, scope: Scope) -> None:
        super().__init__(db)
        self.warnings: list[str] = []
        self._index = index
        self._files_in_scope = None if scope == Scope() else json.dumps(self._file_ids(scope))

    def keyword(self, words: Sequence[str], count: int) -> dict[int, float]:
        """The chunks that best match any of `words`, as chunk id -> BM25."""
        if not words:
            return {}
        # One character of an unspaced script is the start of the pairs that were indexed.
        terms = (f'"{word}"*' if len(word) == 1 and is_unspaced(word) else f'"{word}"' for word in words)
        condition, parameters = self._in_scope("+rowid IN (SELECT id FROM chunks WHERE {})")
        rows = self._db.execute(
            f"""SELECT rowid, -bm25(chunks_fts) AS score FROM chunks_fts WHERE chunks_fts MATCH ? AND {condition}
                ORDER BY score DESC LIMIT ?""",
            (" OR ".join(terms), *parameters, count),
        )
        return dict(rows)

    def containing(self, literal: str) -> Iterator[tuple[int, str]]:
        """The id of chunks that hold `literal`, punctuation and all, best first, with their text in context."""
        condition, parameters = self._in_scope("{}")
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
        """The text of up to `count` chunks that have any of `words`, in no order and so at little cost."""
        condition, parameters = self._in_scope("{}")
        rows = self._db.execute(
            f"""SELECT chunks.context || char(10) || chunks.text
                FROM chunks_fts CROSS JOIN chunks ON id = chunks_fts.rowid
                WHERE chunks_fts MATCH ? AND {condition} LIMIT ?""",
            (" OR ".join(f'"{word}"' for word in words), *parameters, count),
        )
        return [text for (text,) in rows]

    def frequency(self, word: str | None, most: int) -> int:
        """How many chunks have `word`, or with None how many there are, counting no further than `most`."""
        if word is None:
            condition, parameters = self._in_scope("{}")
            return self._count(f"(SELECT 1 FROM chunks WHERE {condition} LIMIT ?)", *parameters, most)
        condition, parameters = self._in_scope("+rowid IN (SELECT id FROM chunks WHERE {})")
        matching = f"(SELECT 1 FROM chunks_fts WHERE chunks_fts MATCH ? AND {condition} LIMIT ?)"
        return self._count(matching, f'"{word}"', *parameters, most)

    def has_file_named(self, name: str) -> bool:
        return bool(self._count("files WHERE instr(lower(CAST(path AS TEXT)), lower(?))", name))

    def nearest(self, query: NDArray[np.float32], count: int, expansion: int | None) -> dict[int, float]:
        """The chunks nearest to `query`, as chunk id -> cosine. With no `expansion` the search is exact."""
        found = self._nearest_by_graph(query, count, expansion) if expansion else None
        if found is not None:
            return found
        in_scope, parameters = self._in_scope("{}")
        rows = self._db.execute(
            f"SELECT chunks.id, vector FROM vectors JOIN chunks USING (input_hash) WHERE {in_scope}",
            parameters,
        )
        return exact.scan(rows, query, count)

    def fetch(self, ids: Iterable[int]) -> dict[int, Passage]:
        rows = self._db.execute(
            f"SELECT chunks.id, chunks.file_id, {CHUNK_COLUMNS} FROM {CHUNKS} WHERE chunks.id {_IN_LIST}",
            (json.dumps(list(ids)),),
        ).fetchall()
        files = {file_id: self._files("id = ?", file_id)[0] for file_id in {row[1] for row in rows}}
        stale = {file_id: file.is_stale() for file_id, file in files.items()}
        passages = {}
        for id_, file_id, *stored in rows:
            file, chunk = files[file_id], chunk_from_row(tuple(stored))
            passages[id_] = Passage(
                id_,
                file.path,
                chunk,
                stale[file_id],
                date=chunk.date or file.dated,
                dated_by_author=bool(chunk.date or file.date),
            )
        return passages

    def copies(self, passage: Passage) -> dict[int, str]:
        """The other chunks that are the same as this one, as id -> path."""
        condition, parameters = self._in_scope("+{}")
        rows = self._db.execute(
            f"""SELECT chunks.id, path FROM chunks JOIN files ON files.id = file_id
                WHERE input_hash = ? AND chunks.id != ? AND {condition}""",
            (input_hash(passage.chunk), passage.id, *parameters),
        )
        return {id_: os.fsdecode(path) for id_, path in rows}

    def all_vectors(self) -> exact.Vectors:
        rows = self._db.execute("SELECT id, vector FROM vectors")
        return np.concatenate([batch for _, batch in exact.batches(rows)])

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
            live = self._nearest_among(f"vectors.id {_IN_LIST}", json.dumps(ids), query, count)
            # The graph knows neither deletions nor the scope, so ask for more until enough survive both.
            if len(live) >= count or wanted >= record.entries:
                return _best(found | live, count)
            wanted *= 4
        return None

    def _nearest_among(
        self, condition: str, parameter: object, query: NDArray[np.float32], count: int
    ) -> dict[int, float]:
        """Rank the live chunks, within the scope, of the vectors that meet `condition`."""
        in_scope, parameters = self._in_scope("+{}")  # the + keeps SQLite from starting at the scope's chunks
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
        if self._files_in_scope is None:
            return False
        in_scope = f"(SELECT 1 FROM chunks WHERE file_id {_IN_LIST} LIMIT {_MAX_SCANNED_SCOPE + 1})"
        return self._count(in_scope, self._files_in_scope) <= _MAX_SCANNED_SCOPE

    def _in_scope(self, template: str) -> tuple[str, tuple[str, ...]]:
        """An SQL condition that holds within the scope, and its parameters."""
        if self._files_in_scope is None:
            return "1", ()
        return template.format(f"file_id {_IN_LIST}"), (self._files_in_scope,)

    def _file_ids(self, scope: Scope) -> list[int]:
        matches = scope.matcher([root.path for root in self.roots()])
        return [
            id_ for id_, path in self._db.execute("SELECT id, path FROM files") if matches(os.fsdecode(path))
        ]


def _best(scores: dict[int, float], count: int) -> dict[int, float]:
    return dict(sorted(scores.items(), key=lambda item: -item[1])[:count])
