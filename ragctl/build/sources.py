"""Where a model comes from: a catalogue name, a Hugging Face id or a local folder."""

import re
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from ragctl.build.checkpoint import combined_sha256
from ragctl.contract.errors import InputError
from ragctl.models import CATALOGUE, Role, catalogue_entry
from ragctl.runtime.providers.catalogue import CPU

# owner/name, then an optional folder inside the repository, then an optional @revision.
_HUB_ID = re.compile(r"(\w[\w.-]*/\w[\w.-]*)((?:/\w[\w.-]*)*)(?:@([\w./-]+))?")
_DEFINING_FILES = ("*.json", "*/config.json", "*.jinja", "*.safetensors", "*.onnx*")


@dataclass(frozen=True)
class Source:
    id: str  # as the manifest records it
    name: str  # the default for the installed model
    revision: str | None  # None takes what the hub has
    role: Role | None = None
    folder: Path | None = None  # set for a local source
    repository: str = ""
    subfolder: str = ""


def resolve(text: str, provider: str = CPU) -> Source:
    """A catalogue name comes first, so that its meaning does not depend on the working directory."""
    if entry := catalogue_entry(text):
        subfolder = entry.other_subfolders.get(provider, entry.subfolder)
        return Source(entry.source, entry.name, entry.revision, entry.role, None, entry.source, subfolder)
    if text and (folder := Path(text).expanduser().resolve()).is_dir():
        files = sorted(
            {path for pattern in _DEFINING_FILES for path in folder.glob(pattern) if path.is_file()}
        )
        name = re.sub(r"[^\w.-]+", "-", folder.name).strip(".-")
        # A copy of a catalogue checkpoint takes the catalogue's name, so that it is found as a default.
        name = next((e.name for e in CATALOGUE.values() if e.source.endswith(f"/{name}")), name)
        return Source(str(folder), name, combined_sha256(files), folder=folder)
    if match := _HUB_ID.fullmatch(text):
        repository, subfolder, revision = match.groups()
        name = repository.partition("/")[2]
        return Source(repository + subfolder, name, revision, None, None, repository, subfolder.lstrip("/"))
    close = get_close_matches(text, CATALOGUE, n=1)
    raise InputError(
        "unknown_model",
        f"{text!r} is not a catalogue name, a Hugging Face id or a folder.",
        f"Did you mean {close[0]}?" if close else "`ragctl build-model --list` shows the catalogue.",
    )
