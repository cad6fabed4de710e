"""Fetching from the Hugging Face hub the files that a build reads, and no others."""

import contextlib
import os
import re
import shutil
import threading
from collections.abc import Collection, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from ragctl.build.checkpoint import SHARD_INDEX, WEIGHTS, Checkpoint
from ragctl.build.sources import Source
from ragctl.build.transfer import CONNECT_SECONDS, SILENCE_SECONDS, Transfer
from ragctl.contract.errors import RefusedError
from ragctl.contract.events import Notice, Progress, Stream

_CHECKPOINT_FILES = ("*.json", "*.jinja", "README.md", "tokenizer.model", "merges.txt", WEIGHTS)
_READY_MADE = "genai_config.json"
_BUILT_SHARE = 0.7  # of its checkpoint's size, that a model takes
_POLL_SECONDS = 0.2
_MEGABYTE = 1_000_000


def download(source: Source, target: Path) -> Stream[tuple[Path, str]]:
    """Returns the model's folder and its commit. It goes on from where an earlier attempt at that commit ended."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # the client reads it as it is imported
    import huggingface_hub as hub

    hub.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    with _explained(source):
        info = hub.model_info(
            source.repository, revision=source.revision, files_metadata=True, timeout=CONNECT_SECONDS
        )
    commit, listed = info.sha or "", {file.rfilename: file for file in info.siblings or []}
    root = _only_folder(target, re.sub(r"\W", "", commit)[:12] or "head")
    folder, prefix = root / source.subfolder, _prefix(source.subfolder)

    def transfer(name: str) -> Transfer:
        url = hub.hf_hub_url(source.repository, name, revision=commit or source.revision)
        with _explained(source):
            return _transfer(url, root / name, listed.get(name))

    names = wanted_files(listed, source.subfolder)
    is_ready_made = prefix + _READY_MADE in names
    if prefix + SHARD_INDEX in names and prefix + WEIGHTS not in names and not is_ready_made:
        for _ in _fetch(source, [transfer(prefix + SHARD_INDEX)]):
            yield Progress("download", 0, None, "MB")
        names += [prefix + shard for shard in Checkpoint(folder, source.id).shard_names]
    transfers = [transfer(name) for name in names]
    total, received = sum(each.size or 0 for each in transfers), sum(each.received for each in transfers)
    _require_room(source, root, max(total - received, 0), int(total * (1 if is_ready_made else _BUILT_SHARE)))
    resumed = f", of which {_megabytes(received)} is here already" if received >= _MEGABYTE else ""
    yield Notice(
        f"Downloading {source.id}{f' ({_megabytes(total)}{resumed})' if total >= _MEGABYTE else ''}."
    )
    for received in _fetch(source, transfers):
        yield Progress("download", min(received, total) // _MEGABYTE, total // _MEGABYTE, "MB")
    if source.subfolder and (root / "README.md").is_file():  # the card names the licence
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(root / "README.md", folder / "README.md")
    return folder, commit


def wanted_files(names: Collection[str], subfolder: str) -> list[str]:
    """But for the shards, which the index among these names."""
    prefix = _prefix(subfolder)
    inside = [name.removeprefix(prefix) for name in names if name.startswith(prefix)]
    ready_made = _READY_MADE in inside

    def is_wanted(name: str) -> bool:
        if re.search(r"[/\\:]", name):  # any other might lead out of the folder
            return re.fullmatch(r"\w*Pooling/config\.json", name) is not None
        return ready_made or any(fnmatchcase(name, pattern) for pattern in _CHECKPOINT_FILES)

    card = ["README.md"] if subfolder and "README.md" in names else []
    return card + [prefix + name for name in inside if is_wanted(name)]


def _prefix(subfolder: str) -> str:
    return f"{subfolder}/" if subfolder else ""


def _only_folder(parent: Path, name: str) -> Path:
    """Bytes of another commit must never be continued."""
    if not (parent / name).is_dir():
        shutil.rmtree(parent, ignore_errors=True)
        (parent / name).mkdir(parents=True)
    return parent / name


def _transfer(url: str, path: Path, listed: Any) -> Transfer:
    from huggingface_hub import get_hf_file_metadata

    if listed is None or listed.size is None:  # a mirror may list no sizes
        return Transfer(url, path, get_hf_file_metadata(url, timeout=SILENCE_SECONDS).size, None)
    return Transfer(url, path, listed.size, listed.lfs and listed.lfs.sha256)


def _require_room(source: Source, folder: Path, to_fetch: int, to_build: int) -> None:
    free = shutil.disk_usage(folder).free
    if free < to_fetch + to_build:
        raise RefusedError(
            "download_failed",
            f"{source.id} needs {_megabytes(to_fetch + to_build)} of disk ({_megabytes(to_fetch)} to download, and "
            f"about {_megabytes(to_build)} for the model built from it), and {folder} has {_megabytes(free)} free.",
            "Free some space, point RAGCTL_MODELS at a larger disk, or pick a smaller model from `build-model --list`.",
        )


def _fetch(source: Source, transfers: Sequence[Transfer]) -> Iterator[int]:
    """Yields how many bytes are on the disk, several times a second and at the end."""
    failures: list[Exception] = []
    stop = threading.Event()

    def fetch() -> None:
        try:
            for transfer in transfers:
                transfer.run(stop)
        except Exception as error:
            failures.append(error)

    # A daemon thread, which unlike an executor's does not hold up the exit after Ctrl-C.
    fetching = threading.Thread(target=fetch, name="ragctl-download", daemon=True)
    fetching.start()
    try:
        is_running = True
        while is_running:
            fetching.join(_POLL_SECONDS)
            is_running = fetching.is_alive()
            yield sum(transfer.received for transfer in transfers)
    finally:
        stop.set()
    if failures:
        raise _unreachable(source, failures[0]) from failures[0]


def _megabytes(size: int) -> str:
    return f"{size // _MEGABYTE:,} MB"


@contextlib.contextmanager
def _explained(source: Source) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the HTTP library behind the client, and so its errors, vary by release
        raise _unreachable(source, error) from error


def _unreachable(source: Source, error: BaseException) -> RefusedError:
    reason = next(iter(str(error).strip().splitlines()), type(error).__name__).rstrip(".")
    return RefusedError(
        "download_failed",
        f"Could not download {source.id}: {reason}.",
        "Check the name, the network and the free disk space (a gated model needs HF_TOKEN), and run it "
        "again to resume. Or copy the checkpoint here and give `ragctl build-model` its folder.",
    )
