"""A published copy of an index, in PostgreSQL with pgvector."""
