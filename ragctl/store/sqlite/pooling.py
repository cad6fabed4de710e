"""What must be known of an index to search it together with others."""

import math

from sqlite_utils import Database


def idf(matching: int, total: int) -> float:
    """FTS5's, with its floor."""
    value = math.log((total - matching + 0.5) / (matching + 0.5))
    return value if value > 0 else 1e-6


def content_hash(db: Database, chunk_id: int) -> bytes:
    found: bytes = db.execute("SELECT input_hash FROM chunks WHERE id = ?", (chunk_id,)).fetchone()[0]
    return found
