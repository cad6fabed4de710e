import re
import sqlite3
from contextlib import closing
from pydoc_data.topics import topics

from ragctl.text.words import content_words, stems


def stemmed_by_fts5(words):
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute(
            "CREATE VIRTUAL TABLE words USING fts5 (word, tokenize = 'porter unicode61 remove_diacritics 2')"
        )
        db.execute("CREATE VIRTUAL TABLE terms USING fts5vocab (words, instance)")
        db.executemany("INSERT INTO words (rowid, word) VALUES (?, ?)", enumerate(words))
        return {words[row]: {term} for row, term in db.execute("SELECT doc, term FROM terms")}


def test_stems_agree_with_fts5():
    manual = " ".join(re.findall(r"\b[A-Za-z]+\b", " ".join(topics.values())))
    words = set(content_words(f"{manual} cafés naïvely ms kgs 1990s mp3s"))
    # FTS5 has two rules that Porter added after the paper, for "possibly" and "technology".
    expected = stemmed_by_fts5([word for word in words if not re.search("(bl|log)(y|ies)$", word)])
    assert len(expected) > 2000
    assert {word: stems(word) for word in expected} == expected
