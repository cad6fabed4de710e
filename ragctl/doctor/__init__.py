"""Examines the machine, the runtimes, the models and the index. It downloads nothing and repairs nothing."""

from ragctl.config import Settings
from ragctl.contract.events import Progress, Stream
from ragctl.contract.health import BROKEN, Check, Diagnosis
from ragctl.doctor.index import check_embedder_match, check_index, check_remote, check_sqlite, check_vectors
from ragctl.doctor.machine import check_machine, check_packages, check_providers
from ragctl.doctor.models import advise_generator, check_model, report_missing
from ragctl.models import DEFAULTS, Role, chosen_name, find_folder, installed, model_folders
from ragctl.runtime.providers.catalogue import AUTO, provider_named
from ragctl.store.interface import Remote, Store
from ragctl.store.sqlite.reader import Index


def diagnose(settings: Settings, store: Index | Store[Remote]) -> Stream[Diagnosis]:
    if settings.provider != AUTO:
        provider_named(settings.provider)
    checks = [*check_machine(settings), *check_packages()]
    if _none_broken(checks):
        checks += check_providers(settings.provider)
    can_run = _none_broken(checks)
    checks.append(check_sqlite())

    index_checks, embedder = check_index(store) if isinstance(store, Index) else check_remote(store)
    of_index = {Role.EMBEDDER: embedder and embedder.name}
    wanted = {role: chosen_name(settings, role, of_index=of_index.get(role)) for role in DEFAULTS}
    found = {role: find_folder(settings.models, name) for role, name in wanted.items()}
    checks += [
        report_missing(settings, role, wanted[role]) for role, folder in found.items() if folder is None
    ]
    in_use = {folder: role for role, folder in found.items() if folder}
    folders = model_folders(settings.models)
    for done, folder in enumerate(folders):
        yield Progress("check", done, len(folders), "models")
        checks.append(check_model(settings, folder, in_use.get(folder), can_run))
    if can_run:
        checks.append(advise_generator(settings))

    checks += index_checks
    for model in installed(settings.models):
        if embedder and model.path == found[Role.EMBEDDER]:
            checks.append(check_embedder_match(embedder, model))
            bearing = [c for c in checks if c.area == "index" or c.subject == model.path.name]
            if can_run and _none_broken(bearing) and isinstance(store, Index):
                checks += check_vectors(settings, store, model)
    return Diagnosis(_none_broken(checks), checks)


def _none_broken(checks: list[Check]) -> bool:
    return all(check.verdict is not BROKEN for check in checks)
