"""Models that read a text in one pass: the embedder, the reranker, the judge and the span reader."""
