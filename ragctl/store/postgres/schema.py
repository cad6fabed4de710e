"""The tables of a published index, and the version that names their format.

A document is one version of a file's chunks, and never changes. It is loaded while hidden, and one transaction
then shows the new documents and hides the old. So a reader meets one whole state, and a load can resume.
"""

from ragctl.contract.errors import RefusedError

FORMAT = 3
SCHEMA_NAME = "ragctl"

CHUNK_TABLES = ("chunks", "keywords", "vectors")

# How many of the chunks that are shown have each term. A row is often updated, and so is left room in its page.
_TERMS = """CREATE TABLE ragctl.terms (lexeme text COLLATE "C" PRIMARY KEY, chunks bigint NOT NULL)
    WITH (fillfactor = 50)"""
_FOR_SCOPES = """CREATE INDEX keywords_by_document ON ragctl.keywords (document);
CREATE INDEX keywords_by_date ON ragctl.keywords (dated);
CREATE INDEX vectors_by_date ON ragctl.vectors (dated)"""

SCHEMA = f"""
CREATE SCHEMA IF NOT EXISTS ragctl;
-- It lets a role name the tables, and no more. With it, SELECT is all that a reader must be granted.
GRANT USAGE ON SCHEMA ragctl TO PUBLIC;

-- One row. `state` is JSON, and null until the first publish is complete.
CREATE TABLE ragctl.meta (format integer NOT NULL, next_chunk bigint NOT NULL, state text);

-- A document's chunks have the ids from its own onwards.
CREATE TABLE ragctl.documents (
    id bigint PRIMARY KEY,
    version bytea NOT NULL UNIQUE,
    size integer NOT NULL,
    hidden boolean NOT NULL DEFAULT true
);
CREATE INDEX hidden_documents ON ragctl.documents (id) WHERE hidden;

-- Paths are bytes because a file's name need not be valid UTF-8. `record` is JSON, and null in a copy.
CREATE TABLE ragctl.files (
    path bytea PRIMARY KEY,
    document bigint UNIQUE,
    dated text NOT NULL,
    dated_by_author boolean NOT NULL,
    stale boolean NOT NULL,
    indexed boolean NOT NULL,
    reason text,
    pending integer NOT NULL,
    record text
);

-- These three open with the same columns, so that one condition scopes any of them. `dated` is the chunk's own
-- date, or else its file's. Apart, their rows are small enough to stay in their pages.
CREATE TABLE ragctl.chunks (
    id bigint PRIMARY KEY,
    document bigint NOT NULL,
    dated text COLLATE "C" NOT NULL,
    input_hash bytea NOT NULL,
    table_id bigint,
    record_id bigint,
    text text NOT NULL,
    heading text,
    context text NOT NULL,
    page integer,
    parts text NOT NULL,
    date text,
    columns text,
    caption text,
    sheet text,
    transposed boolean,
    cells text,
    position integer,
    first_row integer,
    last_row integer,
    types text,
    role text,
    inherited text
);
CREATE INDEX chunks_by_document ON ragctl.chunks (document);
CREATE INDEX chunks_by_input ON ragctl.chunks (input_hash);
CREATE INDEX first_rows ON ragctl.chunks (document) WHERE position = 1;

CREATE TABLE ragctl.keywords (
    id bigint PRIMARY KEY,
    document bigint NOT NULL,
    dated text COLLATE "C" NOT NULL,
    tokens integer NOT NULL,
    terms tsvector NOT NULL
);
{_TERMS};

-- The dimensions are left open, so that another embedder's vectors can be loaded beside those in use.
CREATE TABLE ragctl.vectors (
    id bigint PRIMARY KEY,
    document bigint NOT NULL,
    dated text COLLATE "C" NOT NULL,
    vector halfvec NOT NULL
);
CREATE INDEX vectors_by_document ON ragctl.vectors (document);
{_FOR_SCOPES}
"""

# By the format that each starts from.
MIGRATIONS = {
    1: """ALTER TABLE ragctl.chunks ADD COLUMN types text, ADD COLUMN role text, ADD COLUMN inherited text;
        CREATE INDEX first_rows ON ragctl.chunks (document) WHERE position = 1""",
    # Whoever could read the index must be able to read the new table too.
    2: f"""{_TERMS};
        INSERT INTO ragctl.terms SELECT lexeme, count(*) FROM ragctl.keywords, unnest(tsvector_to_array(terms)) lexeme
            WHERE document IN (SELECT id FROM ragctl.documents WHERE NOT hidden) GROUP BY lexeme;
        DO $$ DECLARE reader text; BEGIN
            FOR reader IN SELECT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END
                FROM pg_class, aclexplode(relacl)
                WHERE oid = 'ragctl.keywords'::regclass AND privilege_type = 'SELECT'
            LOOP EXECUTE 'GRANT SELECT ON ragctl.terms TO ' || reader; END LOOP;
        END $$;
        {_FOR_SCOPES};
        ALTER TABLE ragctl.files ADD COLUMN record text;
        ALTER TABLE ragctl.documents DROP COLUMN tokens""",
}

# Readers and workers take `meta` before any other table. So a change of the tables that first waits for it
# waits holding nothing that they need, and cannot deadlock with them.
ENTER = "LOCK ragctl.meta IN ACCESS SHARE MODE"
SHUT_OTHERS_OUT = "LOCK ragctl.meta IN ACCESS EXCLUSIVE MODE"

# This and the graph are built after the first load, which is much quicker without them.
KEYWORD_INDEX = "CREATE INDEX IF NOT EXISTS keywords_by_term ON ragctl.keywords USING gin (terms)"

# For one transaction. The extension may be in any schema, and the role's own path may lack that one.
FIND_PGVECTOR = """SELECT set_config('search_path', extnamespace::regnamespace::text, true)
    FROM pg_extension WHERE extname = 'vector'"""


def chunk_columns(format_: int) -> str:
    """In the order of a flattened chunk. A reader may not migrate, so it takes format 1 as it is."""
    return f"""text, heading, context, page, parts, date,
        columns, caption, sheet, transposed, cells, position, first_row, last_row, {typing_columns(format_)}"""


def typing_columns(format_: int, of: str = "") -> str:
    return ", ".join(
        f"{of}{name}" if format_ > 1 else "NULL::text" for name in ("types", "role", "inherited")
    )


def graph_index(dimensions: int) -> str:
    return f"""CREATE INDEX IF NOT EXISTS vectors_of_{dimensions:d} ON ragctl.vectors
               USING hnsw ((vector::halfvec({dimensions:d})) halfvec_cosine_ops)
               WHERE vector_dims(vector) = {dimensions:d}"""


def require_format(format_: int, name: str) -> None:
    if format_ > FORMAT:
        raise RefusedError(
            "newer_format", f"The index at {name} was published by a newer ragctl.", "Upgrade ragctl."
        )


def storable(text: str) -> str:
    """PostgreSQL's text holds neither NUL nor a lone surrogate. Each stand-in is as long, so offsets hold."""
    return text.replace("\0", "\ufffd").encode(errors="replace").decode()
