"""Indexing straight into PostgreSQL: a cluster's workers write the chunks, and the client only the list of files."""
