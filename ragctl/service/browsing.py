"""Looks through what is indexed, with no model: its status, collections and files, and the text around a citation."""

from bisect import bisect
from dataclasses import replace

from ragctl.config import collection_names
from ragctl.contract.browsing import (
    Collection,
    CollectionsResult,
    FilesResult,
    IndexedFile,
    PassageResult,
    RowsResult,
)
from ragctl.contract.errors import RagctlError, RefusedError
from ragctl.contract.handles import file_id, place_of
from ragctl.contract.requests import (
    CollectionsRequest,
    FilesRequest,
    OriginalRequest,
    PassageRequest,
    RowsRequest,
    StatusRequest,
)
from ragctl.contract.results import FileStatus, IndexStatus
from ragctl.contract.tables import MOST_ROWS
from ragctl.service.resources import Resources
from ragctl.store.scope import Scope
from ragctl.store.sqlite.reader import Index
from ragctl.text.highlight import to_entry

LookUp = StatusRequest | FilesRequest | CollectionsRequest | PassageRequest | RowsRequest | OriginalRequest


def look_up(service: Resources, request: LookUp) -> object:
    match request:
        case StatusRequest():
            return _status(service, request)
        case FilesRequest():
            return _files(service, request)
        case CollectionsRequest():
            return _collections(service)
        case PassageRequest():
            return _passage(service, request)
        case RowsRequest():
            return _rows(service, request)
        case OriginalRequest():
            from ragctl.service.originals import original

            if service.remote:
                raise RefusedError(
                    "file_withheld", "The file is on another machine.", "Its passages can still be read."
                )
            return original(service.local, request.id)


def _status(service: Resources, request: StatusRequest) -> IndexStatus | FileStatus:
    from ragctl.ingest.status import file_status, index_status

    settings = service.settings
    if remote := service.remote:
        with remote.snapshot() as published:
            return published.status() if request.file is None else published.file_status(request.file)
    with service.local.snapshot() as snapshot:
        if request.file is None:
            return index_status(snapshot, service.local.location)
        return file_status(snapshot, request.file, (settings.index, settings.home, settings.models))


def _files(service: Resources, request: FilesRequest) -> FilesResult:
    found = []
    for store in (each.store for each in service.per_collection()):
        with store.snapshot(Scope(request.path, None, request.since, request.until)) as snapshot:
            found += [
                IndexedFile(*file, file_id(file.path), store.collection) for file in snapshot.listed_files()
            ]
    return FilesResult(sorted(found, key=lambda file: file.path))


def _collections(service: Resources) -> CollectionsResult:
    current = {each.settings.index for each in service.per_collection()}
    stores = {name: service.in_collections([name]).local for name in collection_names(service.settings)}
    return CollectionsResult(
        [
            _described(name, store, current=store.folder in current)
            for name, store in stores.items()
            if store.location.database.is_file()
        ]
    )


def _passage(service: Resources, request: PassageRequest) -> PassageResult:
    place = place_of(request.id)
    with service.store.snapshot() as snapshot:  # a file's chunks have consecutive ids
        near = snapshot.fetch(
            range(max(place.chunk_id - request.around, 0), place.chunk_id + request.around + 1)
        )
    cited = near.get(place.chunk_id)
    if cited is None or file_id(cited.path) != place.file_id or place.end > len(cited.chunk.text):
        raise _gone()
    entries = [
        to_entry(other, (place.start, place.end) if other is cited and place.start < place.end else None)
        for _, other in sorted(near.items())
        if other.path == cited.path
    ]
    return PassageResult(cited.path, place.file_id, cited.collection, cited.stale, entries)


def _rows(service: Resources, request: RowsRequest) -> RowsResult:
    place = place_of(request.id)
    with service.store.snapshot() as snapshot:
        named = snapshot.fetch([place.chunk_id]).get(place.chunk_id)
        if not (named and named.chunk.record and file_id(named.path) == place.file_id):
            raise _gone()
        if snapshot.table_size(named.id) > MOST_ROWS:
            raise RefusedError("too_large", f"That table has over {MOST_ROWS:,} rows.", "Open its file.")
        stored = snapshot.table(named.id)
    part = stored.parts[bisect(stored.chunk_ids, named.id) - 1]
    own = [at for at, other in enumerate(stored.parts) if other == part]
    texts, table = [[column[at] for column in stored.texts] for at in own], named.chunk.record.table
    return RowsResult(
        named.path, table.sheet, named.stale, list(table.columns), [stored.numbers[at] for at in own], texts
    )


def _gone() -> RefusedError:
    cause = "That passage is not in the index: its file has been read again, or removed."
    return RefusedError("passage_gone", cause, "Ask or search again.")


def _described(name: str, store: Index, *, current: bool) -> Collection:
    """One that is locked or damaged does not hide the others."""
    collection = Collection(name, str(store.folder), current, store.location.is_encrypted)
    try:
        with store.snapshot() as snapshot:
            embedder = snapshot.embedder()
            return replace(
                collection,
                files=snapshot.count_files(),
                chunks=snapshot.count_chunks(),
                embedder=embedder.name if embedder else None,
                indexed_at=snapshot.indexed_at(),
            )
    except RagctlError as error:
        return replace(collection, problem=error.message)
