"""The one writer of an index: files and their chunks, then vectors."""

import json
import os
import shutil
import time
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from itertools import chain, islice
from pathlib import PurePosixPath, PureWindowsPath

import numpy as np
from numpy.typing import NDArray
from sqlite_utils import Database

from ragctl.contract.errors import RefusedError
from ragctl.contract.passages import Chunk
from ragctl.host.capacity import usable_memory
from ragctl.store.flat_chunks import unflattened
from ragctl.store.location import Location
from ragctl.store.records import (
    FILE_COLUMNS,
    EmbedderRecord,
    FileRecord,
    GraphRecord,
    Root,
    State,
    file_to_row,
    name_terms,
)
from ragctl.store.sqlite import database, draft, transfer
from ragctl.store.sqlite.chunk_rows import CHUNK_COLUMNS, CHUNKS, ChunkInserter
from ragctl.store.sqlite.inventory import HAS_MARK, WITHOUT_VECTOR, Inventory
from ragctl.store.sqlite.keyword_index import KeywordIndex
from ragctl.store.sqlite.migrations import migrate
from ragctl.store.sqlite.schema import FORMAT
from ragctl.store.vectors import exact
from ragctl.store.vectors.graph_storage import graph_storage

_CHUNKS_READ_AHEAD = 64
_MOST_RELEASED = 50_000
_IS_USED = "EXISTS (SELECT 1 FROM chunks WHERE chunks.input_hash = vectors.input_hash)"


@contextmanager
def writing(
    location: Location, *, encrypt: bool = False, replace_damaged: bool = False
) -> Iterator["Writer"]:
    """Open the index for writing. The caller holds its lock."""
    encrypt |= location.is_encrypted
    if replace_damaged:
        try:
            with database.explained(location.folder):
                database.open_for_writing(location, verify=True).close()
        except RefusedError as error:
            if error.code != "index_damaged":
                raise
            database.set_aside(location)
    with database.explained(location.folder):
        if encrypt and not location.is_encrypted:
            transfer.encrypt(location)
        with closing(database.open_for_writing(location)) as db:
            if encrypt:
                transfer.remove_plain_files(location.folder)
            yield Writer(db, location)


class Writer(Inventory):
    def __init__(self, db: Database, location: Location) -> None:
        super().__init__(db)
        self._folder = location.folder
        self._is_encrypted = location.is_encrypted
        self.graphs = graph_storage(location, db)
        self.has_removed = False
        self._keywords = KeywordIndex(db)
        self._keyworded = 0  # the last chunk id that FTS5 holds
        # Of the chunks that this writer removed. None once it takes a pass over all vectors to find the unused.
        self._released: set[bytes] | None = None if self._meta("may_have_orphans") else set()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing. Transactions nest, so many files can share one commit and still fail alone."""
        outermost = not self._db.conn.in_transaction
        with self._db.atomic():
            if outermost:
                self._keyworded = self._last_chunk_id()
            yield
            # FTS5 writes a segment at every savepoint, so new chunks reach it together, just before the commit.
            if outermost:
                if not self._keywords.renew_page_keys():
                    self._set_meta("dead_keyword_rows", 1)
                self._db.execute(
                    """INSERT INTO chunks_fts (rowid, context, text, name)
                       SELECT id, context, text, name FROM chunk_terms WHERE id > ?""",
                    (self._keyworded,),
                )

    def upgrade(self) -> None:
        """Bring an older index to the current format. Its files are read again, as their extractor is old."""
        with self.transaction():
            if (format_ := self.format()) < FORMAT:
                migrate(self._db, format_)
            if format_ == 1:
                self._rename_chunks()
            if self._keywords.is_too_new():
                self._keywords.rebuild()
            if self._was_last_run_old():
                self.note_remnants(True)
                self.set_redacted_for(self.redacted_for())
                self._set_meta("last_erasing_run", self.indexed_at())

    def put_root(self, root: Root) -> None:
        options = {key: value for key, value in root._asdict().items() if key != "path"}
        permitted = {key: options.pop(key) for key in ("follow_links", "include_secrets")}
        self._set_meta("permissions", self._permissions() | {root.path: permitted})
        self._db.execute("REPLACE INTO roots VALUES (?, ?)", (os.fsencode(root.path), json.dumps(options)))

    def remove_root(self, path: str) -> None:
        self._db.execute("DELETE FROM roots WHERE path = ?", (os.fsencode(path),))
        self._set_meta("permissions", {root: of for root, of in self._permissions().items() if root != path})

    def move_root(self, old: str, new: str) -> None:
        """Point a root, and all that lies in it, at a new place. The old one may be another system's path."""
        flavour = PurePosixPath if old.startswith("/") else PureWindowsPath

        def moved(path: str) -> str | None:
            is_inside = flavour(path).is_relative_to(old)
            return os.path.join(new, *flavour(path).relative_to(old).parts) if is_inside else None

        for root in self.roots():
            if path := moved(root.path):
                self.remove_root(root.path)
                self.put_root(root._replace(path=path, names=()))  # the names would lead back
        for (stored,) in self._db.execute("SELECT path FROM files").fetchall():
            if path := moved(os.fsdecode(stored)):
                self._db.execute("UPDATE files SET path = ? WHERE path = ?", (os.fsencode(path), stored))
        if flavour(old).name != os.path.basename(new):
            self._rename_chunks()

    def set_embedder(self, embedder: EmbedderRecord) -> None:
        self._set_meta("embedder", embedder._asdict())

    def put_file(self, record: FileRecord) -> int:
        """Write a file's record and leave its chunks as they are."""
        row = file_to_row(record)
        slots = ", ".join("?" * len(row))
        self._db.execute(
            f"""INSERT INTO files ({FILE_COLUMNS}) VALUES ({slots})
                ON CONFLICT (path) DO UPDATE SET ({FILE_COLUMNS}) = ({slots})""",
            row + row,
        )
        file_id: int = self._db.execute("SELECT id FROM files WHERE path = ?", row[:1]).fetchone()[0]
        return file_id

    def replace_chunks(self, record: FileRecord, chunks: Iterable[Chunk]) -> int:
        """Write a file's record and its chunks, and count them. If `chunks` raises, the old ones stay."""
        unread = iter(chunks)
        read = list(islice(unread, _CHUNKS_READ_AHEAD))
        # A savepoint copies every page that it touches, and a file that was read to its end cannot fail alone.
        is_safe = len(read) < _CHUNKS_READ_AHEAD and self._db.conn.in_transaction
        with nullcontext() if is_safe else self.transaction():
            file_id = self.put_file(record)
            self._remove_chunks(file_id)
            count = ChunkInserter(self._db, file_id, self._name_terms(record.path)).insert(
                chain(read, unread)
            )
            if count > 0:
                self._set_meta("may_have_pending", True)
        return count

    def put_without_chunks(self, record: FileRecord) -> None:
        self.replace_chunks(record, ())

    def drafted_path(self) -> str | None:
        """The large file within which a run was cut off."""
        path: str | None = self._meta("draft")
        return path

    def write_draft(self, path: str, chunks: Iterable[Chunk]) -> None:
        """Outside any transaction. Adopt or discard the draft before anything is embedded or purged."""
        self._set_meta("draft", path)
        draft.write(self._db, self._name_terms(path), chunks)

    def adopt_draft(self, record: FileRecord) -> int:
        """As `replace_chunks`, with the draft's."""
        with self.transaction():
            file_id = self.put_file(record)
            self._remove_chunks(file_id)
            draft.hand_over(self._db, file_id)
            self._set_meta("draft", None)
            self._set_meta("may_have_pending", True)
            return self._count("chunks WHERE file_id = ?", file_id)

    def discard_draft(self) -> None:
        if self.drafted_path():
            draft.discard(self._db)
            self._set_meta("draft", None)

    def chunks_of(self, path: str) -> list[Chunk]:
        rows = self._db.execute(
            f"""SELECT {CHUNK_COLUMNS} FROM {CHUNKS} JOIN files ON files.id = chunks.file_id
                WHERE path = ? ORDER BY chunks.id""",
            (os.fsencode(path),),
        )
        return [unflattened(row) for row in rows]

    def remove_file(self, path: str) -> bool:
        """Forget a file, and say whether it had been indexed."""
        with self.transaction():
            file_id, state = self._db.execute(
                "SELECT id, state FROM files WHERE path = ?", (os.fsencode(path),)
            ).fetchone()
            self._remove_chunks(file_id)
            self._db.execute("DELETE FROM files WHERE id = ?", (file_id,))
        return State(state) is State.INDEXED

    def start_over(self) -> None:
        """Drop the vectors and mark every file for reading again. The old text stays searchable meanwhile."""
        with self.transaction():
            self._db.execute("DELETE FROM vectors")
            self._db.execute("DELETE FROM meta WHERE key IN ('graph', 'embedder', 'embedded_through')")
            self._db.execute("UPDATE files SET settled = 0, digest = NULL")
            self._set_meta("may_have_pending", True)

    def pending(self, after: int, count: int) -> list[tuple[int, bytes, str]]:
        """Chunks past id `after` that lack a vector, as (id, input hash, the embedder's input)."""
        rows = self._db.execute(
            f"SELECT id, input_hash, text, context FROM chunks WHERE id > ? AND {WITHOUT_VECTOR} ORDER BY id LIMIT ?",
            (max(after, self._embedded_through()), count),
        )
        return [
            (id_, key, Chunk(text, None, context, None, ()).in_context) for id_, key, text, context in rows
        ]

    def put_vectors(self, input_hashes: Sequence[bytes], embeddings: NDArray[np.float32]) -> None:
        rows = zip(input_hashes, map(bytes, exact.quantize(embeddings)), strict=True)
        with self.transaction():
            self._db.conn.executemany("INSERT INTO vectors (input_hash, vector) VALUES (?, ?)", rows)

    def vector_batches(self, after: int) -> Generator[tuple[exact.Ids, exact.Vectors], None, None]:
        with closing(
            self._db.execute("SELECT id, vector FROM vectors WHERE id > ? ORDER BY id", (after,))
        ) as rows:
            yield from exact.batches(rows)

    def set_graph(self, record: GraphRecord | None) -> None:
        self._set_meta("graph", record._asdict() if record else None)

    def note_all_embedded(self) -> None:
        with self.transaction():
            self._set_meta("may_have_pending", False)
            self._set_meta("embedded_through", self._last_chunk_id())

    def note_run_ended(self) -> None:
        with self.transaction():
            self._set_meta("indexed_at", time.time())
            self._set_meta("last_erasing_run", self.indexed_at())

    def set_redacted_for(self, fingerprint: str | None) -> None:
        self._set_meta("redacted_for", fingerprint)

    def outdate_redacted_files(self) -> None:
        """The next run over their roots reads them again."""
        self._db.execute(f"UPDATE files SET extractor = 0 WHERE {HAS_MARK}")

    def forget_redacted_digests(self) -> None:
        """With the rest of a file known, its digest would confirm a guess at what is hidden."""
        self._db.execute(f"UPDATE files SET digest = NULL WHERE {HAS_MARK}")

    def may_hold_remnants(self) -> bool:
        """Whether removed text may be anywhere, so that only writing everything afresh erases it."""
        return bool(self._meta("may_hold_remnants"))

    def note_remnants(self, may_hold: bool) -> None:
        self._set_meta("may_hold_remnants", may_hold)

    def size(self) -> int:
        size: int = self._db.execute(
            "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        ).fetchone()[0]
        return size

    def unused_vector_ids(self) -> list[int]:
        if not self._meta("may_have_orphans"):
            return []
        unused = f"SELECT id FROM vectors WHERE NOT {_IS_USED}"
        if self._released is None:
            return [id_ for (id_,) in self._db.execute(unused)]
        one = f"{unused} AND input_hash = ?"
        return [id_ for key in self._released for (id_,) in self._db.execute(one, (key,))]

    def vectors(self, ids: Sequence[int], *, only_used: bool = False) -> dict[int, bytes]:
        chosen = f"id IN (SELECT value FROM json_each(?)) AND {_IS_USED if only_used else 1}"
        return dict(self._db.execute(f"SELECT id, vector FROM vectors WHERE {chosen}", (json.dumps(ids),)))

    def remove_vectors(self, unused_ids: Sequence[int]) -> None:
        with self.transaction():
            self._db.conn.executemany("DELETE FROM vectors WHERE id = ?", zip(unused_ids))
            self._set_meta("may_have_orphans", False)

    def erase_keywords(self, *, rebuild: bool) -> None:
        with self.transaction():
            if rebuild:
                self._keywords.rebuild()
            elif self._meta("dead_keyword_rows"):
                self._keywords.merge()
            self._set_meta("dead_keyword_rows", 0)

    def unswept_since(self) -> float | None:
        """The time of the first removal since the database was last rewritten."""
        since: float | None = self._meta("unswept_since")
        return since

    def has_room_to_rewrite(self) -> bool:
        """It takes a copy in the log and a temporary one, which for an encrypted index is in memory."""
        fits_memory = not self._is_encrypted or usable_memory().available > 2 * self.size()
        return fits_memory and shutil.disk_usage(self._folder).free > 2 * self.size()

    def release_free_pages(self, *, rewrite: bool) -> None:
        # `execute` would free one page and stop.
        self._db.conn.executescript("VACUUM" if rewrite else "PRAGMA incremental_vacuum")
        if rewrite:
            self._db.execute("DELETE FROM meta WHERE key = 'unswept_since'")

    def empty_log(self) -> bool:
        """Until then, the log and the database both have pages as they were."""
        return database.empty_log(self._db, wait=self.has_removed)

    def remove_damaged_copies(self) -> None:
        for path in self._folder.glob("damaged-*"):
            path.unlink()

    def _remove_chunks(self, file_id: int) -> None:
        hashes = self._db.execute(
            "SELECT input_hash FROM chunks WHERE file_id = ? LIMIT ?", (file_id, _MOST_RELEASED)
        ).fetchall()
        if not hashes:
            return
        if self._released is not None:
            self._released.update(key for (key,) in hashes)
            if len(self._released) >= _MOST_RELEASED:
                self._released = None
        self.has_removed = True
        self._db.execute("INSERT OR IGNORE INTO meta VALUES ('unswept_since', ?)", (json.dumps(time.time()),))
        if not self._keywords.remove(file_id, self._keyworded, len(hashes)):
            self._set_meta("dead_keyword_rows", (self._meta("dead_keyword_rows") or 0) + len(hashes))
        self._db.execute("DELETE FROM chunks WHERE file_id = ?", (file_id,))
        self._db.execute(
            "DELETE FROM records WHERE table_id IN (SELECT id FROM tables WHERE file_id = ?)", (file_id,)
        )
        self._db.execute("DELETE FROM tables WHERE file_id = ?", (file_id,))
        self._set_meta("may_have_orphans", True)

    def _name_terms(self, path: str) -> str:
        return name_terms(
            path, [os.fsdecode(root) for (root,) in self._db.conn.execute("SELECT path FROM roots")]
        )

    def _rename_chunks(self) -> None:
        self.discard_draft()
        for file_id, path in self._db.execute("SELECT id, path FROM files").fetchall():
            self._db.execute(
                "UPDATE chunks SET name_terms = ? WHERE file_id = ?",
                (self._name_terms(os.fsdecode(path)), file_id),
            )
        self._keywords.rebuild()
        self._keyworded = self._last_chunk_id()

    def _last_chunk_id(self) -> int:
        last: int = self._db.execute("SELECT coalesce(max(id), 0) FROM chunks").fetchone()[0]
        return last

    def _set_meta(self, key: str, value: object) -> None:
        self._db.execute("REPLACE INTO meta VALUES (?, ?)", (key, json.dumps(value)))
