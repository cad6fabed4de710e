"""The terms that FTS5 makes of a text that is not in an index, and whether a query would find it."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager

from ragctl.store.sqlite.schema import TOKENIZER


def terms_of(texts: Sequence[str]) -> list[list[str]]:
    """Each text's, in order."""
    terms: list[list[str]] = [[] for _ in texts]
    with _indexed(enumerate(texts)) as db:
        db.text_factory = lambda raw: raw.decode(errors="ignore")  # Porter's rules can cut a character in two
        db.execute("CREATE VIRTUAL TABLE places USING fts5vocab (texts, instance)")
        for at, term in db.execute("SELECT doc, term FROM places ORDER BY doc, offset"):
            terms[at].append(term)
    return terms


def matching(query: str, texts: Mapping[int, str]) -> set[int]:
    """The keys of the texts that an FTS5 query finds."""
    with _indexed(texts.items()) as db:
        return {key for (key,) in db.execute("SELECT rowid FROM texts WHERE texts MATCH ?", (query,))}


@contextmanager
def _indexed(texts: Iterable[tuple[int, str]]) -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(":memory:")) as db:
        db.executescript(
            f"""PRAGMA temp_store = MEMORY;
                CREATE VIRTUAL TABLE texts USING fts5 (text, content = '', tokenize = '{TOKENIZER}')"""
        )
        db.executemany("INSERT INTO texts (rowid, text) VALUES (?, ?)", texts)
        yield db
