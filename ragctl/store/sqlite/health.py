"""Checks an index for damage, without writing to it or waiting for its writer."""

from ragctl.contract.passages import Chunk
from ragctl.store.location import Location
from ragctl.store.records import GraphRecord
from ragctl.store.sqlite.inventory import Inventory
from ragctl.store.sqlite.keyword_index import varints
from ragctl.store.vectors.graph_storage import graph_storage

_TOTALS_RECORD = 1  # FTS5 keeps there its number of rows, then each column's number of tokens


class Examination(Inventory):
    """Each check reads all that it covers, and returns what is wrong, or None."""

    def __init__(self, snapshot: Inventory, location: Location) -> None:
        super().__init__(snapshot._db)
        self.location = location

    def database_fault(self) -> str | None:
        (finding,) = self._db.execute("PRAGMA integrity_check(1)").fetchone()
        return None if finding == "ok" else " ".join(finding.split())

    def keyword_fault(self) -> str | None:
        """FTS5's own `integrity-check` is an INSERT, which would take the writer's lock."""
        missing = self._count("chunks WHERE id NOT IN (SELECT id FROM chunks_fts_docsize)")
        extra = self._count("chunks_fts_docsize WHERE id NOT IN (SELECT id FROM chunks)")
        if missing or extra:
            return f"it lacks {missing:,} chunks, and holds {extra:,} that were deleted"
        totals = self._db.execute(
            "SELECT block FROM chunks_fts_data WHERE id = ?", (_TOTALS_RECORD,)
        ).fetchone()
        recorded, found = sum(list(varints(totals[0] if totals else b""))[1:]), self._count_postings()
        return None if found == recorded else f"it holds {found:,} words, and should hold {recorded:,}"

    def graph_fault(self, record: GraphRecord) -> str | None:
        is_intact = graph_storage(self.location, self._db).is_intact(record)
        return None if is_intact else f"{record.name} is missing or damaged"

    def vector_sample(self, count: int) -> list[tuple[str, bytes]]:
        """Up to `count` vectors, each after its embedder's input. They are spread from the oldest to the newest."""
        first, last = (
            self._db.execute("SELECT coalesce(min(id), 0) FROM vectors").fetchone()[0],
            self.last_vector_id(),
        )
        sample = {}
        for step in range(count):
            for text, context, vector in self._db.execute(
                """SELECT text, context, vector FROM vectors CROSS JOIN chunks USING (input_hash)
                   WHERE vectors.id >= ? ORDER BY vectors.id LIMIT 1""",
                (first + (last - first) * step // (count - 1),),
            ):
                sample[Chunk(text, None, context, None, ()).in_context] = vector
        return list(sample.items())

    def _count_postings(self) -> int:
        self._db.execute("PRAGMA query_only = OFF")  # for this connection's temporary schema alone
        try:
            self._db.execute(
                "CREATE VIRTUAL TABLE IF NOT EXISTS temp.words USING fts5vocab(main, chunks_fts, row)"
            )
        finally:
            self._db.execute("PRAGMA query_only = ON")
        count: int = self._db.execute("SELECT coalesce(sum(cnt), 0) FROM temp.words").fetchone()[0]
        return count
