"""Models that read a text in one pass: the embedder, the reranker and the span reader."""
