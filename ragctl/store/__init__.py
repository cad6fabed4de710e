"""The index on disk: SQLite holds everything, and a USearch file makes vector search fast."""
