"""The quick route: a small judge picks one entry, and the answer is quoted from it."""
