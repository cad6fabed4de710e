"""Cited answers from a folder of documents, entirely on your machine."""

__version__ = "0.1.0"
