"""Gathers what goes into a bundle and writes it. The file appears whole or not at all."""

import hashlib
import math
import os
import shutil
import tempfile
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from zipfile import ZipFile, ZipInfo

from ragctl import models
from ragctl.answer import confidence
from ragctl.bundle import archive, layout, licences, wheels
from ragctl.bundle.manifest import Manifest, Member, Target
from ragctl.bundle.results import Contents
from ragctl.config import Settings
from ragctl.contract import VERSION
from ragctl.contract.errors import InputError, RefusedError
from ragctl.contract.events import Notice, Progress, Stream
from ragctl.models import Model
from ragctl.store.location import Location
from ragctl.store.sqlite import transfer
from ragctl.store.sqlite.erasure import erase
from ragctl.store.sqlite.reader import Index
from ragctl.store.sqlite.redacting import redact_stored
from ragctl.store.sqlite.schema import FORMAT as INDEX_FORMAT
from ragctl.store.sqlite.writer import writing
from ragctl.text.guard import Guard

_RUNNABLE_BYTES = (1 << 31) - 1  # past this a zip is ZIP64, which zipimport reads only from Python 3.13


@dataclass(frozen=True)
class Selection:
    models: tuple[str, ...] | None = None  # None is every built model
    index: bool = True
    target: Target | None = None
    extras: tuple[str, ...] = ()


def create(settings: Settings, out: Path, selection: Selection, *, replace: bool = False) -> Stream[Contents]:
    if out.is_dir() or not out.parent.is_dir():
        raise InputError("bad_path", f"Cannot write {out}.", "Name a file in a folder that exists.")
    if out.exists() and not replace:
        raise RefusedError("bundle_exists", f"{out} exists.", "Choose another name, or add --replace.")
    if selection.target and settings.offline:
        raise RefusedError(
            "offline", "--wheels downloads packages, and ragctl is offline.", "Run it with a network."
        )
    try:
        # Beside OUT: the last step is then a rename, and no copy of the index passes through a shared /tmp.
        with tempfile.TemporaryDirectory(prefix=f".{out.name}.", dir=out.parent) as scratch:
            unfinished = Path(scratch, "bundle")
            sources, chosen = yield from _gather(settings, selection, Path(scratch))
            members = yield from _write(unfinished, sources, selection)
            _require_intact(chosen, members)
            unfinished.replace(out)
    except OSError as error:
        raise RefusedError(
            "bundle_failed", f"Could not write {out}: {error}.", "Check the free space and the permissions."
        ) from error
    if settings.refuse or settings.redact:
        yield Notice("Your refuse and redact patterns stay behind: copy config.toml too.", warning=True)
    if chosen and (fit := settings.models / confidence.FILE_NAME).is_file():
        yield Notice(
            f"Your fitted confidence stays behind: copy {fit} to the far models folder.", warning=True
        )
    if selection.target and out.stat().st_size > _RUNNABLE_BYTES:
        yield Notice(
            f"Python before 3.13 cannot run a zip this large by itself. Use: {_run_by_name(out.name)}"
        )
    with archive.opened(out) as written:
        return written.contents()


def _run_by_name(name: str) -> str:
    """A command that runs a bundle's installer, whatever the bundle's size."""
    code = f"import sys,zipfile;exec(zipfile.ZipFile(sys.argv[2]).read('{layout.INSTALLER}'))"
    return f'python -c "{code}" --bundle "{name}"'


def _gather(
    settings: Settings, selection: Selection, staging: Path
) -> Stream[tuple[dict[str, Path], list[Model]]]:
    """Each member's name and the file that it is read from, and the models among them."""
    chosen = _choose_models(settings, selection.models)
    extras = selection.extras
    if selection.index:
        snapshot = yield from _snapshot(settings, staging / layout.INDEX)
        if selection.models != ():
            chosen = _with_embedder_of(snapshot, chosen, settings)
        extras += ("encrypt",) * snapshot.is_encrypted
    if not (chosen or selection.index or selection.target):
        raise RefusedError("model_missing", "There is nothing to bundle.", "Run `ragctl build-model` first.")
    if selection.target:
        yield from wheels.collect(selection.target, extras, staging / layout.WHEELS)
        shutil.copyfile(Path(__file__).with_name("installer.py"), staging / layout.INSTALLER)
    yield from licences.write(chosen, sorted(staging.glob(f"{layout.WHEELS}/*")), staging / layout.LICENCES)

    staged = sorted(path for path in staging.rglob("*") if path.is_file())
    sources = {path.relative_to(staging).as_posix(): path for path in staged}
    for model in chosen:
        for name in (models.MANIFEST_FILE, *model.manifest.files):
            if not (model.path / name).is_file():
                raise models.damaged(model.path, f"{name} is missing")
            sources[_member_name(model, name)] = model.path / name
    if faults := list(layout.faults(sources)):
        raise InputError("bad_path", f"Cannot bundle these: {'; '.join(faults)}.", "Leave out that model.")
    return sources, chosen


def _choose_models(settings: Settings, names: tuple[str, ...] | None) -> list[Model]:
    if names is None:
        return [models.load(folder) for folder in models.model_folders(settings.models)]
    return list({(model := _built(settings, name)).path: model for name in names}.values())


def _built(settings: Settings, name: str) -> Model:
    if model := models.find(settings.models, name):
        return model
    raise RefusedError(
        "model_missing", f"The model {name} is not in {settings.models}.", f"Run `ragctl build-model {name}`."
    )


def _snapshot(settings: Settings, folder: Path) -> Stream[Location]:
    settings.require_local("A bundle")
    try:
        transfer.copy(Location(settings.index, settings.key), folder)
    except RefusedError as error:
        if error.code != "no_index":
            raise
        raise RefusedError(error.code, error.message, "Make one first, or add --no-index.") from error
    copy = Location(folder, settings.key)
    # The index itself may still hold what a run has yet to erase, or what a new pattern hides.
    with writing(copy) as writer:
        writer.upgrade()
        writer.discard_draft()
        pending = writer.count_pending()
        if settings.redact:
            redact_stored(writer, Guard(redact=settings.redact))
        if writer.redacted_for():
            writer.forget_redacted_digests()
        yield from erase(writer, settings.threads, math.inf, rewrite=True)
        if writer.count_pending() > pending:
            yield Notice(
                "Passages that `redact` newly alters go without vectors. Run `ragctl index` first to embed them.",
                warning=True,
            )
    return copy


def _with_embedder_of(index: Location, chosen: list[Model], settings: Settings) -> list[Model]:
    """Vectors are useless without the model that made them, and the far side cannot fetch it."""
    with Index(index).snapshot() as snapshot:
        recorded = snapshot.embedder() if snapshot.last_vector_id() else None
    if recorded is None:
        return chosen
    embedder = _built(settings, settings.embedder or recorded.name)
    recorded.require_match(embedder.manifest.name, embedder.manifest.fingerprint)
    return chosen if embedder in chosen else [embedder, *chosen]


def _write(path: Path, sources: dict[str, Path], selection: Selection) -> Stream[dict[str, Member]]:
    """Members are stored, not deflated: weights, wheels and ciphertext hardly shrink."""
    members, done, total = {}, 0, sum(source.stat().st_size for source in sources.values())
    path.touch(0o600)  # it holds the documents' text
    with path.open("wb") as file:
        with ZipFile(file, "w") as zip_file:
            for name, source in sources.items():
                info, digest = ZipInfo.from_file(source, name, strict_timestamps=False), hashlib.sha256()
                with source.open("rb") as reader, zip_file.open(info, "w") as writer:
                    while piece := reader.read(archive.PIECE_BYTES):
                        digest.update(piece)
                        done += writer.write(piece)
                        yield Progress("pack", done, total, "bytes")
                members[name] = Member(info.file_size, digest.hexdigest())
            created = datetime.now(UTC).isoformat(timespec="seconds")
            index_format = INDEX_FORMAT if selection.index else None
            manifest = Manifest(VERSION, created, index_format, selection.target, members)
            zip_file.writestr(layout.MANIFEST, manifest.to_bytes())
        file.flush()
        os.fsync(file.fileno())
    return members


def _require_intact(chosen: list[Model], members: dict[str, Member]) -> None:
    """Otherwise a bundle's hashes would vouch for a model that was damaged before it was packed."""
    for model in chosen:
        for name, digest in model.manifest.files.items():
            if members[_member_name(model, name)].sha256 != digest:
                raise models.damaged(model.path, f"{name} has changed since it was built")


def _member_name(model: Model, file: str) -> str:
    return f"{layout.MODELS}/{model.path.name}/{file}"
