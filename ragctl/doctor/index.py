"""Checks the index: its database, keywords, vectors, graph and roots."""

import os
import sqlite3
from collections.abc import Iterator
from functools import partial

import numpy as np

from ragctl.config import Settings
from ragctl.contract.errors import RagctlError
from ragctl.contract.health import ABSENT, BROKEN, OK, WARNING, Check
from ragctl.models import Model
from ragctl.runtime.compute import Compute
from ragctl.runtime.providers.placement import load_placed
from ragctl.store.interface import Remote, Store
from ragctl.store.records import EmbedderRecord, State
from ragctl.store.sqlite.health import Examination
from ragctl.store.sqlite.reader import Index
from ragctl.store.sqlite.version import require_sqlite

_REBUILD = "Restore it, or start afresh with: ragctl index --rebuild"
_SAMPLED_VECTORS = 32
# Cosines to the stored vector. One build of a model gives over 0.999, and its build in another precision less.
_SAME_BUILD, _SAME_MODEL = 0.98, 0.9


def check_sqlite() -> Check:
    try:
        require_sqlite()
    except RagctlError as error:
        return Check("packages", "sqlite", BROKEN, error.message, error.hint)
    return Check("packages", "sqlite", OK, f"SQLite {sqlite3.sqlite_version}, with FTS5 and JSON1")


def check_index(store: Index) -> tuple[list[Check], EmbedderRecord | None]:
    checks: list[Check] = []
    embedder = None
    try:
        with store.snapshot() as snapshot:
            embedder = snapshot.embedder()
            for check in _contents(Examination(snapshot, store.location)):
                checks.append(check)  # one by one, so that a failure keeps those before it
    except RagctlError as error:
        verdict = {"no_index": ABSENT, "key_missing": WARNING}.get(error.code, BROKEN)
        checks.append(
            Check("index", "keywords" if checks else "database", verdict, error.message, error.hint)
        )
    return checks, embedder


def check_remote(store: Store[Remote]) -> tuple[list[Check], EmbedderRecord | None]:
    try:
        with store.snapshot() as snapshot:
            status, embedder = snapshot.status(), snapshot.embedder()
    except RagctlError as error:
        return [Check("index", "server", BROKEN, error.message, error.hint)], None
    return [
        Check("index", "server", OK, f"{status.index} (files: {status.files:,}, chunks: {status.chunks:,})")
    ], embedder


def _contents(index: Examination) -> Iterator[Check]:
    folder = index.location.folder
    check = partial(Check, "index")
    if fault := index.database_fault():
        yield check("database", BROKEN, f"{folder} is damaged: {fault}", _REBUILD)
        return
    yield check(
        "database", OK, f"{folder} (files: {index.count_files():,}, chunks: {index.count_chunks():,})"
    )
    if fault := index.keyword_fault():
        yield check("keywords", BROKEN, f"The keyword index is damaged: {fault}", _REBUILD)
    else:
        yield check("keywords", OK, "they match the chunks")

    if pending := index.count_pending():
        yield check("vectors", WARNING, f"chunks without one: {pending:,}", "Run: ragctl index")
    else:
        yield check("vectors", OK, "every chunk has one")
    if (graph := index.graph()) is None:
        yield check("graph", ABSENT, "none, so vectors are scanned exactly")
    elif fault := index.graph_fault(graph):
        yield check("graph", WARNING, f"{fault}, so search is slower", "Run: ragctl index")
    else:
        yield check("graph", OK, f"intact (vectors: {graph.entries:,})")

    for root in index.roots():
        if root.is_superseded():
            yield check(
                "root", WARNING, f"{root.names[0]} no longer leads to {root.path}", "Run: ragctl index"
            )
        elif os.path.exists(root.path):
            yield check("root", OK, root.path)
        else:
            remedy = f"Mount it, or run: ragctl index --forget {root.path}"
            yield check("root", WARNING, f"{root.path} is missing", remedy)
    if failed := sum(record.state is State.FAILED for record in index.troubled_files()):
        yield check("files", WARNING, f"{failed:,} could not be read", "`ragctl status` says why.")


def check_embedder_match(recorded: EmbedderRecord, model: Model) -> Check:
    try:
        recorded.require_match(model.manifest.name, model.manifest.fingerprint)
    except RagctlError as error:
        return Check("index", "embedder", BROKEN, error.message, error.hint)
    return Check("index", "embedder", OK, f"{model.manifest.name} matches the vectors")


def check_vectors(settings: Settings, store: Index, model: Model) -> Iterator[Check]:
    """Embed a sample again: a model that was damaged for a while leaves no other trace. `model` is intact."""
    from ragctl.runtime.encoders.embedder import Embedder

    check = partial(Check, "index", "sample")
    try:
        with store.snapshot() as snapshot:
            sample = Examination(snapshot, store.location).vector_sample(_SAMPLED_VECTORS)
        if not sample:
            return
        compute = Compute(settings.threads, settings.provider)
        embedder = load_placed(model, compute, partial(Embedder, model), lambda _reason: None)
        fresh = embedder.embed_documents([text for text, _ in sample])
    except RagctlError as error:
        yield check(WARNING, error.message, error.hint)
        return
    stored = np.array([np.frombuffer(vector, np.int8) for _, vector in sample], np.float32)
    cosines = (fresh * stored).sum(axis=1) / np.maximum(np.linalg.norm(stored, axis=1), 1)
    if differing := int((cosines < _SAME_BUILD).sum()):
        yield check(
            BROKEN if cosines.min() < _SAME_MODEL else WARNING,
            f"{differing} of {len(sample)} vectors differ from what {model.manifest.name} gives now "
            f"(cosine down to {cosines.min():.2f}): it was damaged, or another build, when they were made",
            "Embed everything again with: ragctl index --rebuild",
        )
    else:
        yield check(OK, f"embedded again, {len(sample)} of {len(sample)} vectors come out the same")
