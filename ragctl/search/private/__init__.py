"""Vector search by a server that never sees the query."""
