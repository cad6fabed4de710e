"""What the bundle commands report. The field names are their JSON."""

from dataclasses import dataclass

from ragctl.bundle.manifest import Target


@dataclass(frozen=True)
class Contents:
    path: str
    bytes: int
    sha256: str
    format: int
    ragctl: str
    created: str
    models: list[str]
    index: bool
    encrypted: bool
    wheels: int
    target: Target | None


@dataclass(frozen=True)
class Installation:
    models_folder: str
    installed: list[str]
    kept: list[str]
    index: str | None
