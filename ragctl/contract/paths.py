"""An indexed file's path, which is another system's if the index was made there."""

from pathlib import PurePath, PurePosixPath, PureWindowsPath


def separator_of(path: str) -> str:
    return "\\" if path[1:2] == ":" or path.startswith("\\\\") else "/"


def pure_path(path: str) -> PurePath:
    return PurePosixPath(path) if separator_of(path) == "/" else PureWindowsPath(path)
