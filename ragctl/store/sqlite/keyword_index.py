"""Takes chunks out of the FTS5 index so that their words are gone from its pages.

An ordinary delete adds a second copy of each word, as a tombstone, and both last until every segment is merged.
From SQLite 3.42, FTS5 can erase in place instead, but an older SQLite then cannot search the table.
"""

from collections.abc import Iterator

from sqlite_utils import Database

from ragctl.store.sqlite.stemming import terms_of

ERASES_IN_PLACE = (3, 42)
# Merging a smaller index takes a moment, and leaves it readable by any SQLite.
_LEAST_CHUNKS_IN_PLACE = 20_000
_SHARE_IN_PLACE = 1 / 256  # for more than this, a merge is about as quick
# An older SQLite adds two levels with each merge, and at 2,000 calls the table damaged.
_MOST_LEVELS = 200
_STRUCTURE_RECORD, _PORTABLE_VERSION = 10, 4
_TERM_PREFIX, _SEGMENT_SHIFT = b"0", 37


class KeywordIndex:
    """All of it happens within the writer's transactions."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._room: float | None = None  # how many more chunks may be erased in place
        self._erased: list[str] = []

    def remove(self, file_id: int, through: int, count: int) -> bool:
        """A file's `count` chunks, of which FTS5 has those up to id `through`. False if it now needs a `merge`."""
        rows = "FROM chunk_terms WHERE file_id = ? AND id <= ?"
        if in_place := self._take_room(count):
            texts = self._db.execute(f"SELECT context, text, name {rows}", (file_id, through))
            self._erased += map(" ".join, texts)
            self._set_secure_delete(True)
        self._db.execute(
            f"""INSERT INTO chunks_fts (chunks_fts, rowid, context, text, name)
                SELECT 'delete', id, context, text, name {rows}""",
            (file_id, through),
        )
        if in_place:
            self._set_secure_delete(False)
        return in_place

    def renew_page_keys(self) -> bool:
        """A page's key is the start of its first word, and outlives that word. False if it now needs a `merge`."""
        if not self._erased:
            return True
        words = {_TERM_PREFIX + term.encode() for terms in terms_of(self._erased) for term in terms}
        starts = {word[:end] for word in words for end in range(2, len(word) + 1)}
        self._erased = []
        keys = self._db.execute("SELECT segid, term, pgno FROM chunks_fts_idx")
        for segment, key, page in [row for row in keys if row[1] in starts]:
            first = _first_word(self._block((segment << _SEGMENT_SHIFT) + (page >> 1)))
            if first is None:  # the page has moved on, in a merge that is under way
                return False
            self._db.execute(
                "UPDATE chunks_fts_idx SET term = ? WHERE segid = ? AND term = ?", (first, segment, key)
            )
        return True

    def merge(self) -> None:
        """Drop the tombstones and the words that they cancel."""
        self._db.execute("INSERT INTO chunks_fts (chunks_fts) VALUES ('optimize')")
        levels, segments, _, *rest = varints(self._block(_STRUCTURE_RECORD)[4:])
        # Only a merge into the last level drops them. An empty level is two zeros.
        is_clean = not segments or (levels > 1 and not any(rest[: 2 * (levels - 1)]))
        if not is_clean or levels > _MOST_LEVELS:
            self.rebuild()

    def rebuild(self) -> None:
        """From the chunks. Any SQLite can then read it, whichever wrote it."""
        if self.is_too_new():
            self._db.execute("UPDATE chunks_fts_config SET v = ? WHERE k = 'version'", (_PORTABLE_VERSION,))
        self._db.execute("INSERT INTO chunks_fts (chunks_fts) VALUES ('rebuild')")
        self._room = 0  # this connection would not mark the table as erased in place again

    def is_too_new(self) -> bool:
        (version,) = self._db.execute("SELECT v FROM chunks_fts_config WHERE k = 'version'").fetchone()
        return bool(version > _PORTABLE_VERSION and self._db.sqlite_version < ERASES_IN_PLACE)

    def _take_room(self, count: int) -> bool:
        if self._room is None:
            can_erase = self._db.sqlite_version >= ERASES_IN_PLACE
            total = self._db.execute("SELECT count(*) FROM chunks").fetchone()[0] if can_erase else 0
            self._room = total * _SHARE_IN_PLACE if total >= _LEAST_CHUNKS_IN_PLACE else 0
        self._room -= count
        return self._room >= 0

    def _set_secure_delete(self, is_on: bool) -> None:
        with self._db.atomic():  # at a savepoint FTS5 writes what it holds, still in the old way
            self._db.execute(
                "INSERT INTO chunks_fts (chunks_fts, rank) VALUES ('secure-delete', ?)", (int(is_on),)
            )

    def _block(self, id_: int) -> bytes:
        row = self._db.execute("SELECT block FROM chunks_fts_data WHERE id = ?", (id_,)).fetchone()
        return row[0] if row else b""


def varints(data: bytes) -> Iterator[int]:
    value = 0
    for byte in data:
        value = value << 7 | byte & 0x7F
        if byte < 0x80:
            yield value
            value = 0


def _first_word(page: bytes) -> bytes | None:
    """The header says where the footer is, and that where the first word is, whole and after its length."""
    at = next(varints(page[int.from_bytes(page[2:4]) :]), None)
    if at is None:
        return None
    length = next(varints(page[at:]))
    start = at + (length.bit_length() + 6) // 7
    return page[start : start + length]
