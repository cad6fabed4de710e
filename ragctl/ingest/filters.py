"""How a root's --include and --exclude patterns combine with new ones, and pass to a root inside it."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import PurePath


def added(remembered: Sequence[str], given: Sequence[str]) -> tuple[str, ...]:
    """An empty pattern drops the remembered ones. One given again moves to the end, since the last match decides."""
    kept = [] if "" in given else [pattern for pattern in remembered if pattern not in given]
    return (*kept, *filter(None, given))


def seen_from(folder: PurePath, patterns: Sequence[str]) -> tuple[str, ...]:
    """Patterns that match the same files when they start at `folder`, which is relative to where they do now."""
    rebased = []
    for pattern in patterns:
        negation, glob = ("!", pattern[1:]) if pattern.startswith("!") else ("", pattern)
        names = PurePath(glob).as_posix()
        if "/" not in names:  # it matches at any depth
            rebased.append(pattern)
            continue
        only_folders = "/" * glob.endswith(("/", "\\"))
        for rest in _past(folder.parts, names.lstrip("/").split("/")):
            rebased.append(f"{negation}/{'/'.join(rest)}{only_folders}")
    return tuple(dict.fromkeys(rebased))


def _past(folders: Sequence[str], globs: Sequence[str]) -> Iterator[Sequence[str]]:
    """What can be left of `globs` once they have matched `folders`."""
    if not (globs and folders):
        if "/".join(globs) not in ("", "*", "**"):  # naming a root overrules what matches all of it
            yield globs
    elif globs[0] == "**":
        yield from _past(folders[1:], globs)
        yield from _past(folders, globs[1:])
    elif fnmatchcase(folders[0], globs[0]):
        yield from _past(folders[1:], globs[1:])
