"""Checks the index: its database, keywords, vectors, graph and roots."""

import os
from collections.abc import Iterator
from functools import partial

from ragctl.contract.errors import RagctlError
from ragctl.contract.health import ABSENT, BROKEN, OK, WARNING, Check
from ragctl.models import Model
from ragctl.store.records import EmbedderRecord, State
from ragctl.store.sqlite.health import Examination
from ragctl.store.sqlite.reader import Index

_REBUILD = "Restore it, or start afresh with: ragctl index --rebuild"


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
        if os.path.exists(root.path):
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
