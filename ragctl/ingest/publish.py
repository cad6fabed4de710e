"""One publish: brings a copy of the index in PostgreSQL up to date, sending only the files that differ."""

import hashlib
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from ragctl.contract.errors import RefusedError
from ragctl.contract.events import Notice, Progress, Stream
from ragctl.contract.requests import PublishRequest
from ragctl.contract.results import PublishResult
from ragctl.ingest.status import index_status
from ragctl.store.postgres.loading import Piece
from ragctl.store.postgres.offers import Offer
from ragctl.store.postgres.publisher import Publisher, publishing
from ragctl.store.postgres.schema import FORMAT
from ragctl.store.sqlite.export import ExportedChunk, ExportedFile, exported_chunks, exported_files
from ragctl.store.sqlite.reader import Index, Snapshot

CHUNKS_A_COMMIT = 500


def publish(request: PublishRequest, index: Index, redact: tuple[str, ...]) -> Stream[PublishResult]:
    # The lock comes first, or a run that waited for it would publish an older state over a newer.
    with publishing(request.url, wait=request.wait) as publisher, index.snapshot() as snapshot:
        if index.location.is_encrypted:
            _require_private_link(publisher)
            yield Notice(f"The index is encrypted, and its copy at {publisher.name} is not.")
        publisher.prepare()
        _require_a_copy(publisher)
        pending = _offer_every_file(publisher, snapshot, redact)
        result = publisher.take_offers_for_the_whole()
        if not request.allow_mass_delete:
            _refuse_mass_delete(result)
        total, pieces, sent = publisher.reserve(), _missing_pieces(publisher, snapshot), 0
        while batch := list(islice(pieces, CHUNKS_A_COMMIT)):
            publisher.load(batch)
            sent += len(batch)
            yield Progress("publishing", sent, total, "chunks")
        status, embedder = index_status(snapshot, index.location), snapshot.embedder()
        status = replace(status, index="", format=FORMAT, bytes=0, encrypted=False, pending=pending)
        if result.added or result.updated:
            yield Progress("building the graph", 0, None, "chunks")
            publisher.build_indexes(embedder, status.chunks - pending)
        publisher.show(status, embedder)
        publisher.remove_hidden()
    return replace(result, chunks=status.chunks, sent=sent, pending=pending)


def _offer_every_file(publisher: Publisher, snapshot: Snapshot, redact: tuple[str, ...]) -> int:
    """Gives the number of their chunks that have no vector."""
    pending = 0

    def offer(file: ExportedFile) -> Offer:
        nonlocal pending
        file = _without_secret_vectors(snapshot, file) if redact else file
        pending += file.pending
        made = Offer.of(file.record, file.version, len(file.chunks), file.pending, stale=file.stale)
        return made._replace(source=file.chunks.start)

    publisher.offer(map(offer, exported_files(snapshot, redact)))
    return pending


def _without_secret_vectors(snapshot: Snapshot, file: ExportedFile) -> ExportedFile:
    """Counts as pending the vectors that were made from text that `redact` now hides."""
    pending = file.pending
    if _altered(snapshot, file.chunks):
        pending = sum(content.vector is None for content in _contents(snapshot, file.chunks))
    # The version differs even where none is withheld, since ragctl 0.2 published such vectors under the plain one.
    return file._replace(pending=pending, version=hashlib.sha256(b"%s %d" % (file.version, pending)).digest())


def _altered(snapshot: Snapshot, ids: range) -> set[int]:
    return set(snapshot.altered(ids))


def _contents(snapshot: Snapshot, ids: range) -> Iterator[ExportedChunk]:
    altered = _altered(snapshot, ids)
    for id_, content in zip(ids, exported_chunks(snapshot, ids), strict=True):
        yield content._replace(vector=None) if id_ in altered else content


def _missing_pieces(publisher: Publisher, snapshot: Snapshot) -> Iterator[Piece]:
    for document in publisher.unfinished():
        missing = range(document.source + document.loaded, document.source + document.size)
        for id_, content in enumerate(_contents(snapshot, missing), document.id + document.loaded):
            yield Piece(id_, document.id, content.chunk.date or document.dated, content)


def _require_private_link(publisher: Publisher) -> None:
    if not publisher.is_private_link():
        raise RefusedError(
            "tls_required",
            f"The index is encrypted, and the connection to {publisher.name} is not.",
            "Turn on TLS in the server, and add sslmode=verify-full to the URL.",
        )


def _require_a_copy(publisher: Publisher) -> None:
    if (state := publisher.state()) and state.origin:
        raise RefusedError(
            "not_a_copy",
            f"The index at {publisher.name} was written by a cluster, and publishing would replace it.",
            "Update it with `ragctl index --cluster`, or publish to another database.",
        )


def _refuse_mass_delete(change: PublishResult) -> None:
    """It is most often the wrong index, as when --collection was left out."""
    before = change.removed + change.updated + change.unchanged
    if change.removed > before / 2:
        raise RefusedError(
            "mass_delete",
            f"This index lacks {change.removed} of the {before} files at {change.index}, so nothing was changed.",
            "Check --index or --collection. If the files are meant to go, add --allow-mass-delete.",
        )
