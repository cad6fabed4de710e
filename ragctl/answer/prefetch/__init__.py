"""PipeRAG: retrieval that runs while the generator decodes, and the cost model that plans it."""
