"""Older index formats: a reader sees one as if it were current, and the next writer makes it so."""

from sqlite_utils import Database

from ragctl.store.sqlite.schema import FORMAT, KEYWORDS, TABLES
from ragctl.text.words import index_terms

# What format 2 added to the tables of format 1, as (name, type, value in an old row).
_ADDED_COLUMNS = {
    "files": [("extractor", "INTEGER NOT NULL", "1"), ("date", "TEXT", "NULL")],
    "chunks": [
        ("name_terms", "TEXT NOT NULL", "''"),
        ("date", "TEXT", "NULL"),
        ("record_id", "INTEGER", "NULL"),
    ],
}


def present_as_current(db: Database) -> None:
    """Temporary views shadow the old tables, for this connection alone. Nothing is written to disk."""
    for table, columns in _ADDED_COLUMNS.items():
        added = ", ".join(f"{value} AS {name}" for name, _, value in columns)
        db.execute(f"CREATE TEMP VIEW {table} AS SELECT *, {added} FROM main.{table}")
    for statement in TABLES:
        db.execute(statement.replace("CREATE TABLE", "CREATE TEMP TABLE"))


def migrate(db: Database) -> None:
    """Within the caller's transaction, so a kill leaves the old format whole. The caller fills the keywords."""
    for table, columns in _ADDED_COLUMNS.items():
        for name, kind, value in columns:
            db.execute(f"ALTER TABLE {table} ADD COLUMN {name} {kind} DEFAULT {value}")
    for statement in ["DROP TABLE chunks_fts", "DROP VIEW chunk_terms", *TABLES, *KEYWORDS]:
        db.execute(statement)
    db.conn.create_function("index_terms", 1, index_terms)
    db.execute(
        """UPDATE chunks SET text_terms = nullif(index_terms(text), text),
                             context_terms = nullif(index_terms(context), context)"""
    )
    db.execute(f"PRAGMA user_version = {FORMAT}")
