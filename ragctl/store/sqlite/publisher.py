"""Keeps the published USearch graph in step with the vectors: extends it, rebuilds it, or leaves it alone."""

import time
from collections.abc import Generator
from contextlib import closing

from ragctl.contract.events import Progress
from ragctl.store.records import GraphRecord
from ragctl.store.sqlite.writer import DEAD_SHARE, Writer
from ragctl.store.vectors.graph import Graph

# Readers scan the vectors that the graph lacks. Up to this many, that is cheaper than rewriting a large file.
_MAX_UNGRAPHED = 4096
_UNGRAPHED_SHARE = 0.1


def publish_graph(writer: Writer, threads: int, deadline: float) -> Generator[Progress, None, None]:
    """At the deadline, the graph covers the vectors that it has reached."""
    embedder = writer.embedder()
    record, covered = _worth_keeping(writer)
    watermark = record.watermark if record else 0
    total = writer.count_vectors(after=watermark)
    if embedder and total > min(_MAX_UNGRAPHED, _UNGRAPHED_SHARE * covered):
        dimensions = embedder.dimensions
        graph = Graph.load(writer.graphs, record, dimensions) if record else Graph(dimensions)
        done = 0
        with closing(writer.vector_batches(after=watermark)) as batches:
            for ids, batch in batches:
                graph.add(ids, batch, threads)
                watermark, done = int(ids[-1]), done + len(ids)
                yield Progress("linking", done, total, "vectors")
                if time.monotonic() > deadline:
                    break
        record = graph.write(writer.graphs, watermark)
    writer.set_graph(record)
    writer.graphs.remove_all_but(record.name if record else None)


def _worth_keeping(writer: Writer) -> tuple[GraphRecord | None, int]:
    """The published graph and its live entries, unless it is damaged or too many of them are dead."""
    if record := writer.graph():
        live = writer.count_vectors() - writer.count_vectors(after=record.watermark)
        if live >= (1 - DEAD_SHARE) * record.entries and writer.graphs.is_intact(record):
            return record, live
    return None, 0
