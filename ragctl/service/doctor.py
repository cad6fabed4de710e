"""Examines the machine, the runtimes, the models and the index. It downloads nothing and repairs nothing."""

import os
import platform
from collections.abc import Iterator
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

import psutil

from ragctl import models
from ragctl.config import Settings
from ragctl.contract.errors import RagctlError
from ragctl.contract.events import Progress, Stream
from ragctl.contract.health import Check, Diagnosis, Verdict
from ragctl.models import DEFAULTS, Model, Role
from ragctl.runtime.compute import Compute
from ragctl.runtime.providers.catalogue import AUTO, CPU, PROVIDERS, provider_named
from ragctl.runtime.providers.hardware import runtime_wheels, vector_features
from ragctl.runtime.providers.placement import best_provider, load_placed, rebuild_command
from ragctl.store.records import EmbedderRecord, State
from ragctl.store.sqlite.health import Examination

if TYPE_CHECKING:
    from ragctl.service.service import Service

OK, ABSENT, WARNING, BROKEN = Verdict.OK, Verdict.ABSENT, Verdict.WARNING, Verdict.BROKEN
_ASK_BYTES = 1_000_000_000  # what an answer with the default models needs
_REBUILD = "Restore it, or start afresh with: ragctl index --rebuild"


def diagnose(service: "Service") -> Stream[Diagnosis]:
    settings = service.settings
    if settings.provider != AUTO:
        provider_named(settings.provider)
    checks = [*_machine(settings), *_packages()]
    if _none_broken(checks):
        checks += _providers(settings.provider)
    can_run = _none_broken(checks)

    index_checks, embedder = _index(service)
    wanted = {role: getattr(settings, role) or name for role, name in DEFAULTS.items()}
    if embedder and not settings.embedder:
        wanted[Role.EMBEDDER] = embedder.name
    found = {role: models.find_folder(settings.models, name) for role, name in wanted.items()}
    checks += [_missing(settings, role, wanted[role]) for role, folder in found.items() if folder is None]
    in_use = {folder: role for role, folder in found.items() if folder}
    folders = models.model_folders(settings.models)
    for done, folder in enumerate(folders):
        yield Progress("check", done, len(folders), "models")
        checks.append(_model(settings, folder, in_use.get(folder), can_run))

    checks += index_checks
    for model in models.installed(settings.models):
        if embedder and model.path == found[Role.EMBEDDER]:
            checks.append(_embedder_match(embedder, model))
    return Diagnosis(_none_broken(checks), checks)


def _none_broken(checks: list[Check]) -> bool:
    return all(check.verdict is not BROKEN for check in checks)


def _machine(settings: Settings) -> Iterator[Check]:
    features = vector_features()
    cpu = f"{platform.machine()}, using {settings.threads} of {os.cpu_count()} threads; {' '.join(features)}"
    if "SSE42" in features and "AVX2" not in features:
        remedy = (
            "Without AVX2 answers are slow: use `ask --extractive`. In a VM, pass the host's CPU through."
        )
        yield Check("machine", "cpu", WARNING, cpu, remedy)
    else:
        yield Check("machine", "cpu", OK, cpu)
    memory = psutil.virtual_memory()
    detail = f"{memory.available / 1e9:.1f} GB free of {memory.total / 1e9:.1f} GB"
    if memory.available < _ASK_BYTES:
        yield Check(
            "machine", "memory", WARNING, detail, "An answer needs about 1 GB; `ask --extractive` less."
        )
    else:
        yield Check("machine", "memory", OK, detail)


def _packages() -> Iterator[Check]:
    for family, wheels in runtime_wheels().items():
        listed = ", ".join(f"{wheel} {version}" for wheel, version in wheels.items())
        reinstall = (
            f"Run `pip uninstall {' '.join(wheels) or family}`, then install only the one that you want."
        )
        try:
            import_module(family.replace("-", "_"))
        except (ImportError, OSError) as error:
            yield Check("packages", family, BROKEN, f"It does not load: {error}", reinstall)
            continue
        if len(wheels) > 1:
            yield Check("packages", family, WARNING, f"{listed} overwrite each other's files", reinstall)
        else:
            yield Check("packages", family, OK, listed or "not from a known wheel")


def _providers(requested: str) -> Iterator[Check]:
    from ragctl.runtime.providers.devices import Device, probe

    for name, provider in PROVIDERS.items():
        if isinstance(found := probe(provider), Device):
            emulated = ", so auto passes it over" if found.kind == "CPU" and name != CPU else ""
            yield Check("providers", name, OK, f"computes on the {found}{emulated}")
        else:
            verdict = BROKEN if name == requested else WARNING if provider.is_added else ABSENT
            yield Check("providers", name, verdict, found.removeprefix("it is "), provider.remedy)
    yield Check("providers", AUTO, OK, f"takes {best_provider().provider}")


def _missing(settings: Settings, role: Role, name: str) -> Check:
    remedy = f"Run `ragctl build-model {name}`{' where there is a network' * settings.offline}."
    if name == DEFAULTS[role]:
        return Check("models", name, ABSENT, f"the default {role} is not built yet", remedy)
    return Check("models", name, BROKEN, f"the chosen {role} is not in {settings.models}", remedy)


def _model(settings: Settings, folder: Path, used_as: Role | None, can_run: bool) -> Check:
    check = partial(Check, "models", folder.name)
    try:
        model = models.load(folder)
        manifest = model.manifest
        if changed := model.damaged_files():
            raise models.damaged(folder, f"{', '.join(changed)} changed or vanished since it was built")
        if used_as not in (None, manifest.role):
            return check(
                BROKEN, f"it is chosen as the {used_as}, but built as the {manifest.role}", "Choose another."
            )
        facts = f"{manifest.role}, {manifest.precision}, intact"
        if not can_run:
            return check(WARNING, f"{facts}; not run", "Mend the packages or the provider above.")
        if sum((folder / name).stat().st_size for name in manifest.files) > psutil.virtual_memory().available:
            return check(
                WARNING, f"{facts}; too large to run now", "Free some memory, or use a smaller model."
            )
        from ragctl.runtime.smoke_test import smoke_test

        reasons: list[str] = []
        compute = Compute(settings.threads, settings.provider)
        runs_on = load_placed(
            model, compute, partial(smoke_test, model, engine=settings.engine), reasons.append
        )
    except RagctlError as error:
        return check(BROKEN if used_as else WARNING, error.message, error.hint)
    except OSError as error:
        return check(BROKEN if used_as else WARNING, f"It cannot be read: {error}", "Check its permissions.")
    facts += f"; runs on {runs_on}"
    if runs_on.startswith(manifest.provider):
        # What is wrong with the providers is said once, above.
        return check(OK, facts, "" if best_provider().provider == CPU else " ".join(reasons))
    rebuild = f"`{rebuild_command(model, settings.provider)}` builds the graph that suits it."
    return check(WARNING, f"{facts}, but was built for {manifest.provider}", " ".join(reasons) or rebuild)


def _index(service: "Service") -> tuple[list[Check], EmbedderRecord | None]:
    checks: list[Check] = []
    embedder = None
    try:
        with service.store.snapshot() as snapshot:
            embedder = snapshot.embedder()
            for check in _contents(Examination(snapshot, service.store.location)):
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


def _embedder_match(recorded: EmbedderRecord, model: Model) -> Check:
    try:
        recorded.require_match(model.manifest.name, model.manifest.fingerprint)
    except RagctlError as error:
        return Check("index", "embedder", BROKEN, error.message, error.hint)
    return Check("index", "embedder", OK, f"{model.manifest.name} matches the vectors")
