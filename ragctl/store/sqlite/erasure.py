"""Erases what a writer has removed: from the vectors, the graph, the keyword index, free pages and the log."""

import time
import zlib
from collections.abc import Sequence

import numpy as np

from ragctl.contract.errors import BusyError
from ragctl.contract.events import Notice, Stream
from ragctl.store.records import GraphRecord
from ragctl.store.sqlite.publisher import DEAD_SHARE, publish_graph
from ragctl.store.sqlite.writer import Writer
from ragctl.store.vectors.graph import Graph, places_of

_NEIGHBOURS = 64
# When SQLite moves a row, it now and then leaves a copy in a page's unused space. Only a rewrite reaches that,
# which takes seconds for each gigabyte. So in a large index, one rewrite serves the removals of half a day.
_ALWAYS_REWRITTEN_BYTES = 16 << 20
_SWEEP_SECONDS = 12 * 3600


def erase(
    writer: Writer,
    threads: int,
    deadline: float,
    *,
    keep_vectors: bool = False,
    rewrite: bool = False,
    after_changes: bool = False,
) -> Stream[None]:
    """`keep_vectors` is for a run that leaves files unread: one of them may be a removed file, renamed.

    `rewrite` writes the keyword index and the database afresh, whatever is known to be in them.
    """
    has_remnants = writer.may_hold_remnants() and not keep_vectors
    rewrite |= has_remnants
    if not keep_vectors:
        _erase_unused_vectors(writer)
    if has_remnants and (record := writer.graph()):
        live = writer.count_vectors() - writer.count_vectors(after=record.watermark)
        writer.set_graph(record if live == record.entries else None)
    writer.erase_keywords(rebuild=rewrite)
    yield from publish_graph(writer, threads, deadline, after_changes=after_changes)
    writer.release_free_pages(rewrite=rewrite or _is_sweep_due(writer, deadline))
    if has_remnants:
        writer.note_remnants(False)
    if not writer.empty_log() and writer.has_removed:
        yield Notice(
            "A reader still has the index open as it was, so removed text stays until it closes or the next run.",
            warning=True,
        )


def purge(writer: Writer, threads: int, deadline: float) -> Stream[None]:
    """Take nothing on trust, and write every part afresh."""
    writer.set_graph(None)
    yield from erase(writer, threads, deadline, rewrite=True)
    if not writer.empty_log():
        raise BusyError("busy", "A reader kept the purge from emptying the log.", "Run it again.")
    writer.remove_damaged_copies()


def _is_sweep_due(writer: Writer, deadline: float) -> bool:
    if (since := writer.unswept_since()) is None:
        return False
    is_old = time.time() - since >= _SWEEP_SECONDS and time.monotonic() < deadline
    return writer.size() <= _ALWAYS_REWRITTEN_BYTES or (is_old and writer.has_room_to_rewrite())


def _erase_unused_vectors(writer: Writer) -> None:
    """The graph comes first, since only the rows say what to look for in it."""
    unused, record = writer.unused_vector_ids(), writer.graph()
    if record and (linked := [id_ for id_ in unused if id_ <= record.watermark]):
        if len(linked) <= DEAD_SHARE * record.entries and writer.graphs.is_intact(record):
            _overwrite(writer, record, linked)
        else:
            writer.set_graph(None)
    writer.remove_vectors(unused)


def _overwrite(writer: Writer, record: GraphRecord, ids: Sequence[int]) -> None:
    """Each takes on its nearest live neighbour's vector, so that a walk through it still leads the right way."""
    dead = set(writer.vectors(ids).values())
    graph = Graph.view(writer.graphs, record, len(next(iter(dead))))
    data, patches = graph.viewed, dict[int, bytes]()
    for vector, offsets in places_of(data, dead).items():
        near = graph.search(np.frombuffer(vector, np.int8).astype(np.float32), _NEIGHBOURS, _NEIGHBOURS)
        live = writer.vectors(near, only_used=True)
        stand_in = next((live[id_] for id_ in near if id_ in live), bytes(len(vector)))
        patches |= dict.fromkeys(offsets, stand_in)
    checksum = done = 0
    for offset, patch in sorted(patches.items()):
        checksum, done = zlib.crc32(patch, zlib.crc32(data[done:offset], checksum)), offset + len(patch)
    checksum = zlib.crc32(data[done:], checksum)
    writer.set_graph(None)  # so that neither a reader nor a kill meets it half done
    writer.graphs.overwrite(record, patches)
    writer.set_graph(record._replace(crc32=checksum))
