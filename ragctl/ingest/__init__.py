"""Brings an index up to date with its folders: text first, vectors second."""
