"""Installs a bundle: verify it, unpack it beside its targets, and only then rename it into place.

Models go first and the index last, so that no index ever appears without its embedder.
"""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from ragctl import models
from ragctl.bundle import archive, layout, placement
from ragctl.bundle.results import Installation
from ragctl.config import Settings
from ragctl.contract.errors import RefusedError
from ragctl.contract.events import Notice, Stream
from ragctl.models import Manifest, Role
from ragctl.store.location import Location
from ragctl.store.lock import writer_lock


@dataclass(frozen=True)
class Choices:
    index: bool = True
    replace_index: bool = False
    replace_models: bool = False
    sha256: str | None = None
    wait: bool = False


def install(settings: Settings, path: Path, choices: Choices) -> Stream[Installation]:
    with archive.opened(path) as bundle:
        contents = yield from bundle.verify(choices.sha256)
        offered = {name: bundle.model(name) for name in contents.models}
        with_index = contents.index and choices.index
        if with_index:
            settings.require_local("Installing a bundle's index")
        loses_encryption = with_index and Location(settings.index).is_encrypted and not contents.encrypted
        try:
            needed = [
                name
                for name, manifest in offered.items()
                if _is_needed(settings.models / name, manifest, replace=choices.replace_models)
            ]
            yield from _place(settings, bundle, needed, with_index, choices)
        except OSError as error:
            raise RefusedError(
                "install_failed",
                f"Could not install {path}: {error}.",
                "Check the free space and the permissions. On Windows, stop `ragctl serve` first.",
            ) from error
    if loses_encryption:
        yield Notice("The old index was encrypted and this one is not: run `ragctl index --encrypt`.", True)
    yield from _unchosen_models(settings, offered)
    kept = [name for name in offered if name not in needed]
    return Installation(str(settings.models), needed, kept, str(settings.index) if with_index else None)


def _place(
    settings: Settings, bundle: archive.Archive, names: list[str], with_index: bool, choices: Choices
) -> Stream[None]:
    with ExitStack() as stack:
        if with_index:
            stack.enter_context(writer_lock(settings.index, wait=choices.wait))
            if Location(settings.index).database.exists() and not choices.replace_index:
                raise RefusedError(
                    "index_exists",
                    f"There is already an index in {settings.index}.",
                    "Add --replace-index to overwrite it, --no-index to keep it, or --index DIR for another.",
                )
            new_index = stack.enter_context(placement.staging_index(settings.index))
            yield from bundle.extract(layout.INDEX, new_index, 0o600)
        # With nothing to add and nothing left by a kill, the models folder may be read-only.
        if names or (settings.models / placement.WORKSPACE).exists():
            new_models = stack.enter_context(placement.staging_models(settings.models, wait=choices.wait))
            for name in names:
                yield from bundle.extract(f"{layout.MODELS}/{name}", new_models / name, 0o666)
            # Undone on the way out, should the index fail.
            stack.enter_context(placement.committing_models(new_models, settings.models, names))
        if with_index:
            placement.commit_index(new_index, Location(settings.index, settings.key))


def _is_needed(folder: Path, offered: Manifest, *, replace: bool) -> bool:
    """Another build of the same checkpoint is kept: it was tuned for this machine."""
    if not (folder / models.MANIFEST_FILE).exists():
        if folder.exists() and (folder.is_file() or any(folder.iterdir())):
            raise RefusedError("name_taken", f"{folder} exists and is not a ragctl model.", "Move it away.")
        return True
    try:
        present = models.load(folder)
    except RefusedError as error:
        if error.code == "newer_format" and not replace:
            raise
        return True
    if present.manifest != offered and replace:
        return True
    if (present.manifest.role, present.manifest.fingerprint) != (offered.role, offered.fingerprint):
        raise RefusedError(
            "model_exists",
            f"{folder} holds a different model of that name.",
            "Add --replace-models to overwrite it. An index made with the old one will need --rebuild.",
        )
    return bool(present.damaged_files())


def _unchosen_models(settings: Settings, offered: dict[str, Manifest]) -> Iterator[Notice]:
    for role in (Role.RERANKER, Role.JUDGE, Role.GENERATOR):  # an index names its own embedder
        chosen = models.chosen_name(settings, role)
        spare = [name for name, manifest in offered.items() if manifest.role is role]
        if spare and not models.find_folder(settings.models, chosen):
            remedy = f'put {role} = "{spare[0]}" in {settings.home / "config.toml"}'
            yield Notice(f"The {role} {chosen} is not here. To use the bundle's, {remedy}.", warning=True)
    roles = {manifest.role for manifest in offered.values()}
    judge = models.chosen_name(settings, Role.JUDGE)
    if Role.READER in roles and Role.JUDGE not in roles and not models.find_folder(settings.models, judge):
        yield Notice(
            "The bundle has no judge, and its span reader is no longer used. Run "
            f"`ragctl build-model {judge}` where there is a network, and make the bundle again.",
            warning=True,
        )
