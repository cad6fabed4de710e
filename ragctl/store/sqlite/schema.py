"""The tables of an index, and the version that names their format."""

FORMAT = 1

SCHEMA = f"""
BEGIN;

CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

-- Paths are BLOBs because a file's name need not be valid UTF-8.
CREATE TABLE roots (path BLOB PRIMARY KEY, options TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE files (
    id INTEGER PRIMARY KEY,
    path BLOB NOT NULL UNIQUE,
    size INTEGER NOT NULL,
    mtime_ns INTEGER NOT NULL,
    ctime_ns INTEGER NOT NULL,
    settled INTEGER NOT NULL,
    digest BLOB,
    state TEXT NOT NULL,
    reason TEXT,
    read_error TEXT,
    chunked_for TEXT NOT NULL,
    encoding TEXT,
    scans INTEGER NOT NULL
);
CREATE INDEX files_by_digest ON files (digest);

CREATE TABLE chunks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    file_id INTEGER NOT NULL REFERENCES files (id),
    input_hash BLOB NOT NULL,
    text TEXT NOT NULL,
    heading TEXT,
    context TEXT NOT NULL,
    page INTEGER,
    parts TEXT NOT NULL,
    -- What FTS5 was given, where that differs. It is kept because deleting a row from FTS5 takes the very
    -- same text, and Unicode tables change between Python versions.
    text_terms TEXT,
    context_terms TEXT
);
CREATE INDEX chunks_by_file ON chunks (file_id);
CREATE INDEX chunks_by_input ON chunks (input_hash);

CREATE VIEW chunk_terms AS
SELECT id, file_id, coalesce(context_terms, context) AS context, coalesce(text_terms, text) AS text FROM chunks;

CREATE VIRTUAL TABLE chunks_fts USING fts5 (
    context, text, content = chunk_terms, content_rowid = id, tokenize = 'porter unicode61 remove_diacritics 2'
);

-- The USearch file's keys are these ids, so a deleted one must never come back.
CREATE TABLE vectors (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    input_hash BLOB NOT NULL UNIQUE,
    vector BLOB NOT NULL
);

-- An encrypted index keeps its USearch graph here, where SQLCipher covers it.
CREATE TABLE graph_pieces (id INTEGER PRIMARY KEY, name TEXT NOT NULL, data BLOB NOT NULL);

PRAGMA user_version = {FORMAT};
COMMIT;
"""
