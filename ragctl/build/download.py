"""Fetching from the Hugging Face hub the files that a build reads, and no others."""

import contextlib
import os
import threading
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path

from ragctl.build.sources import Source
from ragctl.contract.errors import RefusedError
from ragctl.contract.events import Notice, Progress, Stream

_CHECKPOINT_FILES = ("*.json", "*.jinja", "README.md", "tokenizer.model", "merges.txt", "model*.safetensors")
_POLL_SECONDS = 0.2
_CONNECT_SECONDS = 60  # a closed network may drop packets rather than refuse them
_MEGABYTE = 1_000_000


def download(source: Source, target: Path) -> Stream[tuple[Path, str]]:
    """Returns the model's folder and its commit. Files that an earlier attempt finished are kept."""
    # The client reads these as it is imported.
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
    import huggingface_hub as hub

    hub.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    try:
        info = hub.model_info(
            source.repository, revision=source.revision, files_metadata=True, timeout=_CONNECT_SECONDS
        )
    except Exception as error:  # the HTTP library behind the client, and so its errors, vary by release
        raise _unreachable(source, error) from error
    sizes = {file.rfilename: file.size or 0 for file in info.siblings or []}
    names = wanted_files(sizes, source.subfolder)
    total = sum(sizes[name] for name in names) // _MEGABYTE
    size = f" ({total} MB)" if total else ""  # a mirror may not give sizes
    yield Notice(f"Downloading {source.id}{size}.")
    failures: list[Exception] = []

    def fetch() -> None:
        try:
            for name in names:
                # A real folder, as onnxruntime refuses weights behind the hub cache's symbolic links.
                hub.hf_hub_download(source.repository, name, revision=info.sha, local_dir=target)
        except Exception as error:
            failures.append(error)

    # A daemon thread, which unlike an executor's does not hold up the exit after Ctrl-C.
    fetching = threading.Thread(target=fetch, name="ragctl-download", daemon=True)
    fetching.start()
    while fetching.is_alive():
        yield Progress("download", min(total, _bytes_under(target) // _MEGABYTE), total, "MB")
        fetching.join(_POLL_SECONDS)
    if failures:
        raise _unreachable(source, failures[0]) from failures[0]
    yield Progress("download", total, total, "MB")
    if source.subfolder and (target / "README.md").is_file():  # the card names the licence
        (target / source.subfolder).mkdir(parents=True, exist_ok=True)
        (target / "README.md").replace(target / source.subfolder / "README.md")
    return target / source.subfolder, info.sha or ""


def wanted_files(names: Iterable[str], subfolder: str) -> list[str]:
    prefix = f"{subfolder}/" if subfolder else ""
    inside = [name.removeprefix(prefix) for name in names if name.startswith(prefix)]
    ready_made = "genai_config.json" in inside

    def is_wanted(name: str) -> bool:
        if "/" in name:
            return fnmatchcase(name, "*Pooling/config.json")
        return ready_made or any(fnmatchcase(name, pattern) for pattern in _CHECKPOINT_FILES)

    card = ["README.md"] if subfolder and "README.md" in names else []
    return card + [prefix + name for name in inside if is_wanted(name)]


def _bytes_under(folder: Path) -> int:
    total = 0
    for path in folder.rglob("*"):
        with contextlib.suppress(OSError):  # renamed as it finished
            total += path.stat().st_size
    return total


def _unreachable(source: Source, error: BaseException) -> RefusedError:
    reason = next(iter(str(error).strip().splitlines()), type(error).__name__).rstrip(".")
    return RefusedError(
        "download_failed",
        f"Could not download {source.id}: {reason}.",
        "Check the name, the network and the free disk space (a gated model needs HF_TOKEN), and run it "
        "again. Or copy the checkpoint here and give `ragctl build-model` its folder.",
    )
