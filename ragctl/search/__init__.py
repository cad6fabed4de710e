"""Finds the passages that match a query: by keyword and by vector, fused, then reranked."""
