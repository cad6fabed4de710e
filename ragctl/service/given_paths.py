"""Makes the paths that a request names searchable, and changes none of the user's indexes."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from ragctl import models
from ragctl.contract.errors import InputError, RefusedError
from ragctl.contract.events import Notice, Stream
from ragctl.contract.requests import IndexRequest
from ragctl.contract.results import Citation, Hit, IndexResult
from ragctl.ingest.roots import new_root, resolve
from ragctl.models import Model, Role
from ragctl.service import scratch
from ragctl.service.indexing import index_run
from ragctl.service.resources import Resources
from ragctl.store.lock import writer_lock
from ragctl.store.records import Root, owner
from ragctl.store.scope import lies_in
from ragctl.store.sqlite.lending import stored_vectors
from ragctl.store.sqlite.writer import writing

# What makes a scratch index useless. It is made again.
_OUTDATED = ("wrong_key", "key_missing", "model_mismatch", "index_damaged", "newer_format")

_Source = TypeVar("_Source", Citation, Hit)


def turned_to(service: Resources, paths: Sequence[str], *, vectors: bool = True) -> Stream[Resources]:
    """The service, turned to an index that holds `paths` as they are now, and tells of files that it lacks.

    That is the user's own if it already does, so narrow what is read with `Scope(within=resolve(path))`.
    """
    turned, result = yield from up_to_date(service, paths, vectors=vectors)
    places, is_piped = list(map(resolve, paths)), service.settings.is_piped
    for problem in (*result.failed, *result.skipped):
        is_warning = is_piped or problem in result.failed or problem.path in places
        yield Notice(
            f"{'The piped document' if is_piped else problem.path}: {problem.reason}", warning=is_warning
        )
    return turned


def up_to_date(
    service: Resources, paths: Sequence[str], *, vectors: bool = True, max_time: float | None = None
) -> Stream[tuple[Resources, IndexResult]]:
    if service.settings.collections[1:]:
        raise InputError("usage", "A path is read with one collection.", "Name one, or select with --path.")
    places = tuple(dict.fromkeys(map(resolve, paths)))
    request = IndexRequest(places, not vectors, max_time, wait=True, allow_mass_delete=True)
    if not service.settings.is_piped:
        return (yield from _own_or_scratch(service, request))
    result = yield from index_run(service, request).stream()  # its index is a temporary one already
    if not result.chunks and (problem := next(iter((*result.failed, *result.skipped)), None)):
        raise InputError("unreadable_input", f"The piped document cannot be read: {problem.reason}.")
    return service, result


def without_ids(sources: Sequence[_Source]) -> list[_Source]:
    """Those of a scratch index would lead nowhere in the user's own, or to another passage."""
    return [replace(source, id="", file_id="") for source in sources]


def _own_or_scratch(service: Resources, request: IndexRequest) -> Stream[tuple[Resources, IndexResult]]:
    settings, roots, recorded = service.settings, [], None
    if missing := [path for path in request.paths if not os.path.exists(path)]:
        scratch.sweep(settings)
        raise InputError("bad_path", f"{missing[0]} does not exist.", "Check the path.")
    if not settings.remote:
        with service.local.inventory_or_blank() as inventory:
            roots, recorded = inventory.roots(), inventory.embedder()
    embedder = models.chosen_name(settings, Role.EMBEDDER, of_index=recorded and recorded.name)
    turned = service.under(replace(scratch.settings_for(settings, request.paths), embedder=embedder))
    scratch.sweep(settings, in_use=turned.settings.index)
    if all(owner(path, roots) for path in request.paths) and (held := (yield from _held(service, request))):
        scratch.discard(turned.settings.index)
        return service, held
    update = partial(_update, turned, service, request, _roots_for(request.paths, roots))
    try:
        return turned, (yield from update())
    except RefusedError as error:
        if error.code not in _OUTDATED:
            raise
    scratch.discard(turned.settings.index)
    return turned, (yield from update())


def _held(service: Resources, request: IndexRequest) -> Stream[IndexResult | None]:
    """What a run would report, if it would have nothing to do."""
    try:
        result = yield from index_run(service, replace(request, dry_run=True)).stream()
    except RefusedError:  # such as another embedder in the settings, which a scratch index can take
        return None
    lacks_vectors = result.pending and not request.keyword_only
    return None if result.added or result.updated or result.removed or lacks_vectors else result


def _update(
    turned: Resources, own: Resources, request: IndexRequest, roots: list[Root]
) -> Stream[IndexResult]:
    location = turned.local.location
    request = replace(request, encrypt=bool(location.passphrase))
    with writer_lock(location.folder, wait=True):
        scratch.note_use(location.folder)
        with writing(location, encrypt=request.encrypt) as writer, writer.transaction():
            for root in writer.roots():
                writer.remove_root(root.path)
            for root in roots:
                writer.put_root(root)
    run = index_run(turned, request)
    means = replace(
        run.means,
        own_folders=(*run.means.own_folders, own.settings.index),
        load_embedder=lambda model: partial(_embed, own, model),
    )
    return (yield from replace(run, means=means).stream())


def _embed(own: Resources, model: Model, texts: Sequence[str]) -> NDArray[np.float32]:
    """Only what the user's index has no vector for."""
    vectors = {}
    if not own.settings.remote and own.local.location.database.is_file():
        with own.local.snapshot() as snapshot:
            if (recorded := snapshot.embedder()) and recorded.fingerprint == model.manifest.fingerprint:
                vectors = stored_vectors(snapshot.db, texts)
    if new := [text for text in texts if text not in vectors]:
        vectors |= zip(new, own.loaded.embedder(model).embed_documents(new), strict=True)
    return np.stack([vectors[text] for text in texts])


def _roots_for(paths: Sequence[str], remembered: Sequence[Root]) -> list[Root]:
    """The index's roots in and around `paths`, so that what it keeps out stays out unless it is named."""
    roots = {
        root.path: root._replace(names=())
        for root in remembered
        if any(lies_in(root.path, path) or lies_in(path, root.path) for path in paths)
    }
    for path in paths:
        if path not in roots and (around := owner(path, remembered)):
            roots[path] = new_root(path, around)
    return list(roots.values())
