"""One publish: brings a copy of the index in PostgreSQL up to date, sending only the files that differ."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from ragctl.contract.errors import RefusedError
from ragctl.contract.events import Notice, Progress, Stream
from ragctl.contract.requests import PublishRequest
from ragctl.contract.results import PublishResult
from ragctl.ingest.status import index_status
from ragctl.store.postgres.publisher import Document, Piece, Publisher, publishing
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
        files = list(exported_files(snapshot, redact))
        if redact:
            files = [_without_secret_vectors(snapshot, file) for file in files]
        with_text = [file for file in files if file.size]
        result = _compared(publisher, with_text)
        if not request.allow_mass_delete:
            _refuse_mass_delete(result)
        documents = publisher.reserve(with_text)
        total = sum(file.size - documents[file.version].loaded for file in with_text)
        pieces, sent = _missing_pieces(snapshot, with_text, documents), 0
        while batch := list(islice(pieces, CHUNKS_A_COMMIT)):
            publisher.load(batch)
            sent += len(batch)
            yield Progress("publishing", sent, total, "chunks")
        embedder = snapshot.embedder()
        if embedder and (result.added or result.updated):
            yield Progress("building the graph", 0, None, "chunks")
            publisher.build_graph(embedder.dimensions)
        status = replace(
            index_status(snapshot, index.location), index="", format=FORMAT, bytes=0, encrypted=False
        )
        status = replace(status, pending=sum(file.pending for file in files))
        publisher.show(files, documents, status, embedder)
        publisher.remove_hidden()
    return replace(result, chunks=status.chunks, sent=sent, pending=status.pending)


def _without_secret_vectors(snapshot: Snapshot, file: ExportedFile) -> ExportedFile:
    """Counts as pending the vectors that were made from text that `redact` now hides."""
    pending = file.pending
    if _altered(snapshot, file):
        pending = sum(content.vector is None for _, content in _contents(snapshot, file, 0))
    # The version differs even where none is withheld, since ragctl 0.2 published such vectors under the plain one.
    return file._replace(pending=pending, version=hashlib.sha256(b"%s %d" % (file.version, pending)).digest())


def _altered(snapshot: Snapshot, file: ExportedFile) -> set[int]:
    """By their places in the file."""
    first = file.first_chunk or 0
    return {id_ - first for id_ in snapshot.altered(range(first, first + file.size))}


def _contents(snapshot: Snapshot, file: ExportedFile, skip: int) -> Iterator[tuple[int, ExportedChunk]]:
    altered = _altered(snapshot, file)
    for place, content in enumerate(exported_chunks(snapshot, file, skip), skip):
        yield place, content._replace(vector=None) if place in altered else content


def _compared(publisher: Publisher, files: Sequence[ExportedFile]) -> PublishResult:
    before, now = publisher.shown(), {file.record.path: file.version for file in files}
    unchanged = len(before.items() & now.items())
    return PublishResult(
        publisher.name,
        added=len(now.keys() - before.keys()),
        updated=len(now.keys() & before.keys()) - unchanged,
        removed=len(before.keys() - now.keys()),
        unchanged=unchanged,
    )


def _missing_pieces(
    snapshot: Snapshot, files: Sequence[ExportedFile], documents: dict[bytes, Document]
) -> Iterator[Piece]:
    for file in files:
        document = documents[file.version]
        for place, content in _contents(snapshot, file, document.loaded):
            yield Piece(document.id + place, document.id, content.chunk.date or file.record.dated, content)


def _require_private_link(publisher: Publisher) -> None:
    if not publisher.is_private_link():
        raise RefusedError(
            "tls_required",
            f"The index is encrypted, and the connection to {publisher.name} is not.",
            "Turn on TLS in the server, and add sslmode=verify-full to the URL.",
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
