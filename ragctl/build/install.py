"""Turning a finished build into an installed model: run it once, record it, and move it into place."""

import os
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from ragctl.contract.errors import RagctlError, RefusedError
from ragctl.models import MANIFEST_FILE, Manifest, Model, Role, file_sha256
from ragctl.runtime.chat import ChatTokenizer
from ragctl.runtime.compute import Compute
from ragctl.runtime.embedder import Embedder
from ragctl.runtime.generator import load_generator
from ragctl.runtime.reader import SpanReader
from ragctl.runtime.reranker import Reranker

_QUESTION = "When does the ferry leave?"
_PASSAGE = "The ferry leaves at noon."


def install(staging: Path, manifest: Manifest, target: Path, threads: int) -> Model:
    _check(Model(staging, manifest), Compute(threads, manifest.provider))
    paths = sorted(path for path in staging.rglob("*") if path.is_file())
    files = {path.relative_to(staging).as_posix(): file_sha256(path) for path in paths}
    manifest = replace(manifest, files=files)
    (staging / MANIFEST_FILE).write_text(manifest.to_json(), "utf-8")
    for path in [*paths, staging / MANIFEST_FILE]:
        with path.open("r+b") as file:  # or a power cut could leave a manifest over empty weights
            os.fsync(file.fileno())

    # No platform renames onto a folder that has files, so the old one steps aside first.
    retired = staging.with_name("retired")
    shutil.rmtree(retired, ignore_errors=True)
    if target.exists():
        target.rename(retired)
    staging.rename(target)
    return Model(target, manifest)


def _check(model: Model, compute: Compute) -> None:
    try:
        problem = "" if np.isfinite(_trial_output(model, compute)).all() else "Its output is not finite."
    except RagctlError as error:
        if error.code != "model_damaged":
            raise
        problem = str(error.__cause__ or error.message)
    if problem:
        raise RefusedError(
            "model_check_failed",
            f"{model.manifest.name} does not run, so it was not installed. {problem}",
            "Check the source's files, or try another --precision or --provider.",
        )


def _trial_output(model: Model, compute: Compute) -> ArrayLike:
    match model.manifest.role:
        case Role.EMBEDDER:
            return Embedder(model, compute).embed_query(_QUESTION)
        case Role.RERANKER:
            return Reranker(model, compute).score(_QUESTION, [_PASSAGE])
        case Role.READER:
            span = SpanReader(model, compute).read(_QUESTION, _PASSAGE)
            return span.logit if span else np.nan
        case Role.GENERATOR:
            chat = ChatTokenizer(model)
            before, after = chat.frame(_PASSAGE)
            prompt = before + chat.encode(_QUESTION) + after
            decoder = load_generator(model, compute).start(len(prompt) + 1)
            try:
                return decoder.step(int(decoder.prefill(prompt).argmax()))
            finally:
                decoder.close()
