"""Nearest-neighbour search over the stored vectors: exact, or through a USearch graph."""
