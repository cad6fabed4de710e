"""Keeps the published USearch graph in step with the vectors: extends it, rebuilds it, or leaves it alone."""

import time
from collections.abc import Generator
from contextlib import closing

from ragctl.contract.events import Progress
from ragctl.store.records import GraphRecord
from ragctl.store.sqlite.writer import Writer
from ragctl.store.vectors.graph import Graph
from ragctl.store.vectors.graph_storage import QUICK_CHECKSUM_BYTES

DEAD_SHARE = 0.25  # of the graph's entries, at most
# Readers scan the vectors that the graph lacks. Up to this many, that is cheaper than rewriting a large file.
_MAX_UNGRAPHED = 4096
_UNGRAPHED_SHARE = 0.1


def publish_graph(
    writer: Writer, threads: int, deadline: float, *, after_changes: bool = False
) -> Generator[Progress, None, None]:
    """At the deadline, the graph covers the vectors that it has reached."""
    embedder = writer.embedder()
    record, covered = _worth_keeping(writer, after_changes)
    watermark = record.watermark if record else 0
    total = writer.count_vectors(after=watermark)
    if embedder and _is_behind(covered, total):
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


def _is_behind(covered: int, ungraphed: int) -> bool:
    return ungraphed > min(_MAX_UNGRAPHED, _UNGRAPHED_SHARE * covered)


def _worth_keeping(writer: Writer, after_changes: bool) -> tuple[GraphRecord | None, int]:
    """The published graph and its live entries, unless it is damaged or too many of them are dead."""
    if record := writer.graph():
        ungraphed = writer.count_vectors(after=record.watermark)
        live = writer.count_vectors() - ungraphed
        # Reading a large graph takes longer than a small change. It waits for a run that extends it, or is idle.
        can_wait = after_changes and record.size > QUICK_CHECKSUM_BYTES and not _is_behind(live, ungraphed)
        is_sound = writer.graphs.is_in_place if can_wait else writer.graphs.is_intact
        if live >= (1 - DEAD_SHARE) * record.entries and is_sound(record):
            return record, live
    return None, 0
