"""Turning a finished build into an installed model: run it once, record it, and move it into place."""

import os
import shutil
from dataclasses import replace
from pathlib import Path

from ragctl.build.autotune.batch_size import choose_batch_size
from ragctl.contract.errors import RagctlError, RefusedError
from ragctl.models import MANIFEST_FILE, Manifest, Model, Role, file_sha256
from ragctl.runtime.compute import Compute
from ragctl.runtime.providers.catalogue import CPU
from ragctl.runtime.smoke_test import smoke_test


def install(staging: Path, manifest: Manifest, target: Path, threads: int) -> Model:
    staged, compute = Model(staging, manifest), Compute(threads, manifest.provider)
    _check(staged, compute)
    if manifest.role not in (Role.JUDGE, Role.GENERATOR) and manifest.provider != CPU:
        manifest = replace(manifest, batch_size=choose_batch_size(staged, compute))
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
        smoke_test(model, compute)
    except RagctlError as error:
        if error.code != "model_damaged":
            raise
        raise RefusedError(
            "model_check_failed",
            f"{model.manifest.name} does not run, so it was not installed. {error.__cause__ or error.message}",
            "Check the source's files, or try another --precision or --provider.",
        ) from error
