"""Settings: a flag beats an environment variable, which beats `config.toml`, which beats the default."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ragctl.config.file import config_file, read_config
from ragctl.config.passphrase import passphrase_from
from ragctl.contract.errors import InputError
from ragctl.contract.requests import Effort
from ragctl.contract.urls import checked_url, is_url, without_passwords
from ragctl.host.capacity import usable_cores

StrPath = str | os.PathLike[str]


@dataclass(frozen=True)
class Settings:
    home: Path
    index: Path
    models: Path
    threads: int
    offline: bool = False
    provider: str = "auto"
    engine: str = "auto"
    effort: Effort = Effort.AUTO
    # Model names; None means the catalogue's default, or for the embedder the index's own.
    embedder: str | None = None
    reranker: str | None = None
    generator: str | None = None
    refuse: tuple[str, ...] = ()
    redact: tuple[str, ...] = ()
    max_file_mb: int | None = None
    extract_seconds: int | None = None
    extract_memory_mb: int | None = None
    key: str | None = field(default=None, repr=False)  # the passphrase of an encrypted index
    judge: str | None = None
    collections: tuple[str, ...] = ()  # the indexes to read, if they were named; `index` is then the first
    is_piped: bool = False  # `index` holds one piped document, and is deleted when the command ends
    # The index's URL. `index` then names no folder in use.
    remote: str | None = field(default=None, repr=False)
    token: str | None = field(default=None, repr=False)  # RAGCTL_TOKEN, to serve with and to send to `remote`

    @property
    def collections_folder(self) -> Path:
        return self.home / "indexes"

    @property
    def collection(self) -> str | None:
        """The name of `index`, if it is one of the home's."""
        is_named = self.index.parent == self.collections_folder and is_collection_name(self.index.name)
        return self.index.name if is_named else None

    def in_collections(self, names: Sequence[str]) -> "Settings":
        """These settings, turned to the named indexes. With no name they stay as they are."""
        for name in names:
            if not is_collection_name(name):
                raise InputError(
                    "bad_collection",
                    f"{name[:80]!r} cannot name a collection.",
                    "A name has up to 64 letters, digits, dots, dashes and underscores. --index takes a folder.",
                )
        if not names:
            return self
        return replace(self.at(self.collections_folder / names[0]), collections=tuple(dict.fromkeys(names)))

    def at(self, index: Path) -> "Settings":
        """These settings, turned to the index in that folder."""
        return replace(self, index=index, collections=(), remote=None)

    def require_local(self, purpose: str) -> None:
        if self.remote:
            raise InputError(
                "remote_index",
                f"{purpose} needs an index on this machine, and {without_passwords(self.remote)} is remote.",
                "Name one with --index DIR or --collection NAME.",
            )


def load_settings(
    *,
    home: StrPath | None = None,
    index: StrPath | None = None,
    models: StrPath | None = None,
    threads: int | None = None,
    provider: str | None = None,
    offline: bool | None = None,
    key: str | None = None,
    collections: Sequence[str] = (),
) -> Settings:
    """Resolve the settings. The arguments are the flags; None leaves the choice to the next source."""
    if index and collections:
        raise InputError("usage", "--index and --collection both choose the index.", "Leave out one.")
    home = absolute(home or os.environ.get("RAGCTL_HOME") or _platform_home())
    values = read_config(config_file(home))

    def folder(flag: StrPath | None, name: str, default: str) -> Path:
        given = flag or os.environ.get(f"RAGCTL_{name.upper()}")
        return absolute(given or home / os.path.expanduser(values.get(name, default)))

    if threads is not None and threads < 1:
        raise InputError("bad_option", f"--threads is {threads}.", "It must be 1 or more.")
    if offline is None:
        offline = _switch("HF_HUB_OFFLINE") or _switch("RAGCTL_OFFLINE")
    place = os.fspath(index or os.environ.get("RAGCTL_INDEX") or values.get("index", ""))
    chosen: dict[str, Any] = {
        "index": home / "remote" if is_url(place) else folder(index, "index", "indexes/default"),
        "remote": checked_url(place) if is_url(place) else None,
        "models": folder(models, "models", "models"),
        "threads": threads or values.get("threads") or usable_cores(),
        "provider": provider,
        "offline": offline,
        "token": os.environ.get("RAGCTL_TOKEN") or None,
        "effort": _effort(values.get("effort"), home),
        "key": passphrase_from("RAGCTL_KEY") if key is None else key,
    }
    values |= {key: value for key, value in chosen.items() if value is not None}
    return Settings(home=home, **values).in_collections(collections)


def collection_names(settings: Settings) -> list[str]:
    return sorted(
        folder.name for folder in settings.collections_folder.glob("*/") if is_collection_name(folder.name)
    )


def is_collection_name(name: str) -> bool:
    """One folder's name, on every system."""
    return re.fullmatch(r"\w[\w.-]{0,63}", name) is not None and not name.endswith(".")


def absolute(path: StrPath) -> Path:
    return Path(os.path.abspath(os.path.expanduser(path)))


def _effort(in_file: str | None, home: Path) -> Effort | None:
    in_environment = os.environ.get("RAGCTL_EFFORT") or None
    hint = f"It must be one of: {', '.join(Effort)}."
    if in_file not in (None, *Effort):
        raise InputError("bad_config", f"In {config_file(home)}, effort is {in_file!r}.", hint)
    if in_environment not in (None, *Effort):
        raise InputError("bad_config", f"RAGCTL_EFFORT is {in_environment!r}.", hint)
    chosen = in_environment or in_file
    return Effort(chosen) if chosen else None


def _platform_home() -> str:
    import platformdirs

    return platformdirs.user_data_dir("ragctl", appauthor=False)


def _switch(variable: str) -> bool | None:
    value = os.environ.get(variable)
    return value.lower() in ("1", "true", "yes", "on") if value else None
