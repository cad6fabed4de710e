"""Making a model: fetch a checkpoint, write its graph, check that it runs, and install it atomically."""

import re
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

from filelock import FileLock, Timeout

from ragctl import models
from ragctl.build.checkpoint import Checkpoint
from ragctl.build.download import download
from ragctl.build.install import install
from ragctl.build.recipes import default_precision, write_model
from ragctl.build.sources import Source, resolve
from ragctl.contract.errors import InputError, RefusedError
from ragctl.contract.events import Notice, Stream
from ragctl.models import PRECISIONS, Builder, Model, Role
from ragctl.runtime.generation.paged_cache import PAGING_PROVIDERS
from ragctl.runtime.providers.catalogue import AUTO, CPU
from ragctl.runtime.providers.placement import choose_provider, require_provider

_PROVIDER_FAILURES = ("provider_unavailable", "missing_extra", "model_check_failed")


@dataclass(frozen=True)
class _Spec:
    """The model that was asked for. A role or precision of None is left to the checkpoint."""

    source: str  # as the user wrote it
    origin: Source
    target: Path
    role: Role | None
    precision: str | None
    provider: str
    paged_attention: bool


def build_model(
    source: str,
    models_dir: Path,
    *,
    role: Role | None = None,
    precision: str | None = None,
    name: str | None = None,
    provider: str = CPU,
    paged_attention: bool = False,
    offline: bool = False,
    threads: int = 2,
) -> Stream[Model]:
    """Build `source` as `models_dir/name`, unless the same model is already there and intact."""
    require_provider(provider)
    best = choose_provider(provider)
    origin = resolve(source, best.provider)
    name = origin.name if name is None else name
    _validate(name, precision)
    listed = models.catalogue_entry(origin.name)
    if paged_attention and (best.provider not in PAGING_PROVIDERS or precision == "fp32"):
        hint = f"Use --provider {' or '.join(PAGING_PROVIDERS)}, and any precision but fp32."
        raise InputError("bad_option", "Paged attention needs a GPU and fp16 activations.", hint)
    on_cpu = precision or (listed.cpu_precision if listed else None)
    spec = _Spec(source, origin, models_dir / name, role, precision, best.provider, paged_attention)
    if best.provider == CPU:
        spec = replace(spec, precision=on_cpu)
    yield from (Notice(reason) for reason in best.reasons)
    try:
        return (yield from _build(spec, offline=offline, threads=threads))
    except RefusedError as error:
        may_fall_back = provider == AUTO and best.provider != CPU and not paged_attention
        if not may_fall_back or error.code not in _PROVIDER_FAILURES:
            raise
        yield Notice(f"Building {name} for the CPU, not for {best.provider}. {error}")
    for_cpu = replace(spec, origin=resolve(source), provider=CPU, precision=on_cpu)
    return (yield from _build(for_cpu, offline=offline, threads=threads))


def _build(spec: _Spec, *, offline: bool, threads: int) -> Stream[Model]:
    origin, target, models_dir = spec.origin, spec.target, spec.target.parent
    if model := _already_built(spec):
        return model
    if offline and origin.folder is None:
        raise RefusedError(
            "model_missing",
            f"The model {target.name} is not built in {models_dir}, and ragctl is offline.",
            f"Run `ragctl build-model {spec.source}` with a network, or give build-model a local copy's folder.",
        )

    workspace = models_dir / ".building" / target.name
    staging = workspace / "staging"
    try:
        workspace.parent.mkdir(parents=True, exist_ok=True)
        lock = yield from _take_lock(workspace)
        try:
            if model := _already_built(spec):
                return model  # by the process that held the lock
            shutil.rmtree(staging, ignore_errors=True)
            staging.mkdir(parents=True)
            if origin.folder:
                folder, revision = origin.folder, origin.revision or ""
            else:
                folder, revision = yield from download(origin, workspace / origin.id.replace("/", "--"))
            manifest = yield from write_model(
                Checkpoint(folder, spec.source),
                staging,
                name=target.name,
                source=origin.id,
                revision=revision,
                role=spec.role or origin.role,
                precision=spec.precision,
                provider=spec.provider,
                paged_attention=spec.paged_attention,
            )
            model = install(staging, manifest, target, threads)
            shutil.rmtree(workspace, ignore_errors=True)  # only now: a failed build keeps its download
            return model
        finally:
            shutil.rmtree(staging, ignore_errors=True)
            lock.release()
    except OSError as error:
        raise RefusedError(
            "build_failed",
            f"Could not build {target.name} in {models_dir}: {error}.",
            "Free some space, or point RAGCTL_MODELS at a folder that you can write to.",
        ) from error


def _validate(name: str, precision: str | None) -> None:
    if not re.fullmatch(r"\w[\w.-]{0,99}", name):
        hint = "Give --as a name made of letters, digits, dots and dashes."
        raise InputError("bad_model_name", f"{name!r} cannot name a model.", hint)
    if precision not in (None, *PRECISIONS):
        hint = f"Choose one of: {', '.join(PRECISIONS)}."
        raise InputError("bad_precision", f"There is no precision {precision!r}.", hint)


def _already_built(spec: _Spec) -> Model | None:
    origin, target = spec.origin, spec.target
    if not (target / models.MANIFEST_FILE).exists():
        if target.exists() and (target.is_file() or any(target.iterdir())):
            hint = "Move it away, or choose another name with --as."
            raise RefusedError("name_taken", f"{target} exists and is not a ragctl model.", hint)
        return None
    try:
        model = models.load(target)
    except RefusedError as error:
        if error.code == "newer_format":
            raise
        return None
    built = model.manifest
    same = (
        (built.source, built.provider) == (origin.id, spec.provider)
        and origin.revision in (None, built.revision)
        and spec.role in (None, built.role)
        and built.paged_attention == (spec.paged_attention and built.role is Role.GENERATOR)
        and (
            built.builder is Builder.READY_MADE
            or built.precision == (spec.precision or default_precision(built.role, spec.provider))
        )
    )
    return model if same and not model.damaged_files() else None


def _take_lock(workspace: Path) -> Stream[FileLock]:
    # Not tied to a thread: whoever drives this generator may do so from several.
    lock = FileLock(workspace.with_name(f"{workspace.name}.lock"), thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        yield Notice(f"Waiting for another process that is building {workspace.name}.")
        lock.acquire()
    return lock
