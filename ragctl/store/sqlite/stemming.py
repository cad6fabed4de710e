"""The terms that FTS5 makes of a text, for a store that must rank as it does."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing

from ragctl.store.sqlite.schema import TOKENIZER


def terms_of(texts: Sequence[str]) -> list[list[str]]:
    """Each text's, in order."""
    terms: list[list[str]] = [[] for _ in texts]
    with closing(sqlite3.connect(":memory:")) as db:
        db.text_factory = lambda raw: raw.decode(errors="ignore")  # Porter's rules can cut a character in two
        db.executescript(
            f"""PRAGMA temp_store = MEMORY;
                CREATE VIRTUAL TABLE texts USING fts5 (text, content = '', tokenize = '{TOKENIZER}');
                CREATE VIRTUAL TABLE places USING fts5vocab (texts, instance)"""
        )
        db.executemany("INSERT INTO texts (rowid, text) VALUES (?, ?)", enumerate(texts))
        for at, term in db.execute("SELECT doc, term FROM places ORDER BY doc, offset"):
            terms[at].append(term)
    return terms
