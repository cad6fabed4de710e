"""How vectors are grouped for fetching. The groups do not depend on the query."""

BUCKET_SIZE = 64  # at least, unless the index has fewer
BUCKETS_A_REQUEST = 32


def bucket_count(vectors: int) -> int:
    """The vector at a place is in the bucket `place % count`, so that none is left with only a few."""
    return max(vectors // BUCKET_SIZE, 1)
