"""Whole documents, for summaries and comparisons: which ones a question names, and what they say."""
