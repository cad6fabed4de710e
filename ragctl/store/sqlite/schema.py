"""The tables of an index, and the version that names their format."""

FORMAT = 3
# Not 2, which SQLite 3.26 cannot open. `other_spellings` folds the letters that 1 leaves.
TOKENIZER = "porter unicode61 remove_diacritics 1"

TABLES = [
    # `columns` is a JSON list of names, and `types` one of [what it holds, unit, convention].
    """CREATE TABLE tables (
        id INTEGER PRIMARY KEY,
        file_id INTEGER NOT NULL REFERENCES files (id),
        columns TEXT NOT NULL,
        caption TEXT NOT NULL,
        sheet TEXT,
        transposed INTEGER NOT NULL,
        types TEXT
    )""",
    "CREATE INDEX tables_by_file ON tables (file_id)",
    # `cells` is a JSON list of [text as displayed, stored number or ISO date or null], one for each column.
    # `role` says why a row is not data, and `inherited` lists the columns in which it shares the cell above.
    """CREATE TABLE records (
        id INTEGER PRIMARY KEY,
        table_id INTEGER NOT NULL REFERENCES tables (id),
        position INTEGER NOT NULL,
        first_row INTEGER NOT NULL,
        last_row INTEGER NOT NULL,
        cells TEXT NOT NULL,
        role TEXT NOT NULL DEFAULT '',
        inherited TEXT
    )""",
    "CREATE INDEX records_by_table ON records (table_id)",
]
KEYWORDS = [
    """CREATE VIEW chunk_terms AS
       SELECT id, file_id, coalesce(context_terms, context) AS context, coalesce(text_terms, text) AS text,
              name_terms AS name
       FROM chunks""",
    f"""CREATE VIRTUAL TABLE chunks_fts USING fts5 (
        context, text, name, content = chunk_terms, content_rowid = id,
        tokenize = '{TOKENIZER}'
    )""",
]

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
    scans INTEGER NOT NULL,
    extractor INTEGER NOT NULL DEFAULT 1,
    date TEXT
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
    context_terms TEXT,
    name_terms TEXT NOT NULL DEFAULT '',
    date TEXT,
    record_id INTEGER
);
CREATE INDEX chunks_by_file ON chunks (file_id);
CREATE INDEX chunks_by_input ON chunks (input_hash);

{"; ".join(TABLES + KEYWORDS)};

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
