"""Settings: a flag beats an environment variable, which beats `config.toml`, which beats the default."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ragctl.contract.errors import InputError, RefusedError
from ragctl.contract.urls import checked_url, is_url, without_passwords
from ragctl.host.capacity import usable_cores

StrPath = str | os.PathLike[str]

KEY_COMMAND_SECONDS = 60  # time to answer a keychain's prompt


@dataclass(frozen=True)
class Settings:
    home: Path
    index: Path
    models: Path
    threads: int
    offline: bool = False
    provider: str = "auto"
    engine: str = "auto"
    # Model names; None means the catalogue's default, or for the embedder the index's own.
    embedder: str | None = None
    reranker: str | None = None
    reader: str | None = None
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
    is_brief: bool = False  # the process ends after one answer
    # The index's URL. `index` then names no folder in use.
    remote: str | None = field(default=None, repr=False)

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


FILE_KEYS: dict[str, type] = {
    **dict.fromkeys(("index", "models", "provider", "engine"), str),
    **dict.fromkeys(("embedder", "reranker", "reader", "judge", "generator"), str),
    **dict.fromkeys(("threads", "max_file_mb", "extract_seconds", "extract_memory_mb"), int),
    **dict.fromkeys(("refuse", "redact"), list),
    "offline": bool,
}
_KIND_NAMES = {
    str: "a string",
    int: "a whole number above 0",
    list: "a list of strings",
    bool: "true or false",
}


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
    values = _read_file(home / "config.toml")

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


def passphrase_from(variable: str) -> str | None:
    """The value of `variable`, or else what the file `variable`_FILE holds, or `variable`_COMMAND prints."""
    if value := os.environ.get(variable):
        return value
    if file := os.environ.get(f"{variable}_FILE"):
        try:
            raw = Path(file).read_bytes()
        except OSError as error:
            raise RefusedError(
                "key_unreadable", f"Cannot read {file}: {error.strerror}.", f"Check {variable}_FILE."
            ) from error
    elif os.environ.get(f"{variable}_COMMAND"):
        raw = _output_of(f"{variable}_COMMAND")
    else:
        return None
    try:
        return decode_unicode(raw).rstrip("\r\n")
    except ValueError:  # random bytes make a good key too
        return raw.hex()


def _output_of(variable: str) -> bytes:
    """Its errors and prompts reach the user. Stdin is kept from it, since that may hold a batch or a document."""
    import subprocess

    try:
        done = subprocess.run(
            os.environ[variable],
            shell=True,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            timeout=KEY_COMMAND_SECONDS,
        )
        problem = f"exited with {done.returncode}" if done.returncode else "printed nothing"
        if done.returncode == 0 and done.stdout.strip(b"\r\n"):
            return done.stdout
    except subprocess.TimeoutExpired:
        problem = f"did not end within {KEY_COMMAND_SECONDS} seconds"
    # The command itself is not repeated: it may hold a PIN.
    raise RefusedError(
        "key_unreadable", f"{variable} {problem}.", "Run it by hand. It must print the passphrase."
    )


def decode_unicode(raw: bytes) -> str:
    """UTF-8, or the UTF-16 that Windows PowerShell's `>` writes. Never a guess: passphrases depend on it."""
    import webencodings

    return str(webencodings.decode(raw, "utf-8", errors="strict")[0])


def absolute(path: StrPath) -> Path:
    return Path(os.path.abspath(os.path.expanduser(path)))


def _platform_home() -> str:
    import platformdirs

    return platformdirs.user_data_dir("ragctl", appauthor=False)


def _switch(variable: str) -> bool | None:
    value = os.environ.get(variable)
    return value.lower() in ("1", "true", "yes", "on") if value else None


def _read_file(path: Path) -> dict[str, Any]:
    if not path.is_file():
        return {}
    import tomllib

    try:
        values = tomllib.loads(decode_unicode(path.read_bytes()))
    except (OSError, ValueError) as error:
        raise InputError("bad_config", f"Cannot read {path}: {error}.", "Correct it or remove it.") from error
    return {key: _checked(path, key, value) for key, value in values.items()}


def _checked(path: Path, key: str, value: Any) -> Any:
    kind = FILE_KEYS.get(key)
    if kind is None:
        raise InputError(
            "bad_config",
            f"{path} has an unknown key, {key}.",
            f"The keys are: {', '.join(sorted(FILE_KEYS))}.",
        )
    if not _is_valid(value, kind):
        raise InputError("bad_config", f"In {path}, {key} is {value!r}.", f"It must be {_KIND_NAMES[kind]}.")
    if kind is not list:
        return value
    for pattern in value:
        try:
            re.compile(pattern)
        except re.error as error:
            raise InputError(
                "bad_config", f"In {path}, the {key} pattern {pattern!r} is invalid: {error}.", "Correct it."
            ) from error
    return tuple(value)


def _is_valid(value: object, kind: type) -> bool:
    if isinstance(value, list):
        return kind is list and all(isinstance(item, str) for item in value)
    return type(value) is kind and not (type(value) is int and value < 1)
