"""Owns what `extract` keeps between runs: its place, its key and its end. Any of it may be deleted."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ragctl.answer.confidence import FIELD_DECISION, key_for_reading, load_calibration
from ragctl.answer.tools import Keeping
from ragctl.config import Settings
from ragctl.contract.errors import RagctlError
from ragctl.contract.urls import without_passwords
from ragctl.models import Model
from ragctl.service.resources import Resources
from ragctl.service.scratch import digest, must_encrypt
from ragctl.store.location import PLAIN_NAME, Location
from ragctl.store.scope import lies_in
from ragctl.store.sqlite.kept_fields import KeptFields, kept_in, kept_in_memory


@contextmanager
def keeping(settings: Settings, generator: Model | None) -> Iterator[Keeping]:
    assert generator, "only the quick route goes without"
    calibration = load_calibration(settings.models, key_for_reading(generator), FIELD_DECISION)
    with _kept(settings) as kept:
        yield Keeping(kept, f"{generator.manifest.fingerprint} {generator.manifest.precision}", calibration)


@contextmanager
def _kept(settings: Settings) -> Iterator[KeptFields]:
    """They are in memory where nothing may be kept, or can be."""
    with ExitStack() as stack:
        kept = None
        if location := _location(settings):
            try:
                kept = stack.enter_context(kept_in(location))
            except RagctlError as error:
                if error.code in ("wrong_key", "index_damaged"):
                    shutil.rmtree(location.folder, ignore_errors=True)
                    kept = stack.enter_context(kept_in(location))
        yield kept or kept_in_memory()


def sweep(service: Resources, forgotten: Sequence[str] = ()) -> None:
    """Erases the findings of files that are neither on the disk nor in the index, and of `forgotten` places."""
    location = _location(service.settings)
    if not (location and location.folder.is_dir()):
        return
    indexed: set[str] = set()
    for each in service.per_collection():
        with suppress(RagctlError), each.store.snapshot() as snapshot:
            indexed.update(file.path for file in snapshot.listed_files())

    def is_gone(path: str) -> bool:
        return path not in indexed and (
            not os.path.exists(path) or any(lies_in(path, place) for place in forgotten)
        )

    with _kept(service.settings) as kept:
        kept.forget(is_gone)


def clear(settings: Settings) -> None:
    shutil.rmtree(_shelf(settings), ignore_errors=True)


def _location(settings: Settings) -> Location | None:
    """It first erases what was kept under laxer settings."""
    is_secret, patterns = must_encrypt(settings), digest(*settings.redact)
    for folder in _shelf(settings).glob("*/"):
        if not folder.name.endswith(patterns) or (is_secret and (folder / PLAIN_NAME).exists()):
            shutil.rmtree(folder, ignore_errors=True)
    if settings.is_piped or (is_secret and not settings.key):
        return None
    index = without_passwords(settings.remote) if settings.remote else str(settings.index)
    return Location(_shelf(settings) / f"{digest(index)}-{patterns}", settings.key if is_secret else None)


def _shelf(settings: Settings) -> Path:
    return settings.home / "fields"
