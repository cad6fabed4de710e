"""The local index: one SQLite database, plain or encrypted."""
