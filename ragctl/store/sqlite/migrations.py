"""Older index formats: a reader sees one as if it were current, and the next writer makes it so."""

from sqlite_utils import Database

from ragctl.store.sqlite.schema import FORMAT, KEYWORDS, TABLES
from ragctl.text.words import index_terms

# What each format lacks in the tables that it has, as (name, type, value in an old row).
_MISSING_COLUMNS = {
    1: {
        "files": [("extractor", "INTEGER NOT NULL", "1"), ("date", "TEXT", "NULL")],
        "chunks": [
            ("name_terms", "TEXT NOT NULL", "''"),
            ("date", "TEXT", "NULL"),
            ("record_id", "INTEGER", "NULL"),
        ],
    },
    2: {
        "tables": [("types", "TEXT", "NULL")],
        "records": [("role", "TEXT NOT NULL", "''"), ("inherited", "TEXT", "NULL")],
    },
}


def present_as_current(db: Database, format_: int) -> None:
    """Temporary views shadow the old tables, for this connection alone. Nothing is written to disk."""
    for table, columns in _MISSING_COLUMNS[format_].items():
        added = ", ".join(f"{value} AS {name}" for name, _, value in columns)
        db.execute(f"CREATE TEMP VIEW {table} AS SELECT *, {added} FROM main.{table}")
    for statement in TABLES if format_ == 1 else ():
        db.execute(statement.replace("CREATE TABLE", "CREATE TEMP TABLE"))


def migrate(db: Database, format_: int) -> None:
    """Within the caller's transaction, so a kill leaves the old format whole. After 1, it fills the keywords."""
    for table, columns in _MISSING_COLUMNS[format_].items():
        for name, kind, value in columns:
            db.execute(f"ALTER TABLE {table} ADD COLUMN {name} {kind} DEFAULT {value}")
    if format_ == 1:
        for statement in ["DROP TABLE chunks_fts", "DROP VIEW chunk_terms", *TABLES, *KEYWORDS]:
            db.execute(statement)
        db.conn.create_function("index_terms", 1, index_terms)
        db.execute(
            """UPDATE chunks SET text_terms = nullif(index_terms(text), text),
                                 context_terms = nullif(index_terms(context), context)"""
        )
    db.execute(f"PRAGMA user_version = {FORMAT}")
