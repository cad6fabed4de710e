"""Which files a search may see: by their place, and by their date."""

import os
from collections.abc import Callable, Sequence
from pathlib import PurePath
from typing import NamedTuple

from pathspec import GitIgnoreSpec

from ragctl.contract.errors import InputError
from ragctl.contract.paths import pure_path, separator_of


class Scope(NamedTuple):
    patterns: tuple[str, ...] = ()  # gitignore-style patterns, or absolute paths; any one may match
    within: str | None = None  # a file or folder that the file must also lie in
    since: str | None = None  # a year, a month or a day, in ISO 8601; both ends are inclusive
    until: str | None = None

    @property
    def period(self) -> tuple[str, str]:
        """Bounds to compare with as text. A year or a month ends where it sorts with a ~ after it."""
        return self.since or "", f"{self.until or ''}~"

    def of_files(self, paths: Sequence[str]) -> "Scope":
        return (
            self._replace(patterns=(), within=paths[0])
            if len(paths) == 1
            else self._replace(patterns=tuple(paths))
        )

    def matcher(self, roots: Sequence[str]) -> Callable[[str], bool]:
        """The roots and paths may be another system's, as those of a shared index are."""
        places = [*self.patterns, *(os.path.realpath(p) for p in self.patterns if os.path.isabs(p))]
        relative = compile_patterns(self.patterns)
        # Only a pattern that asks to may match the folders above a root.
        anywhere = compile_patterns([p for p in self.patterns if os.path.isabs(p) or p.startswith("**")])
        # A pattern may start inside a root, or with the root's own name.
        bases = [_as_folder(base) for root in roots for base in (root, str(pure_path(root).parent))]

        def matches(path: str) -> bool:
            if self.within and not lies_in(path, self.within):
                return False
            slashed = path.replace(separator_of(path), "/")
            return (
                not self.patterns
                or any(lies_in(path, place) for place in places)
                or any(path.startswith(base) and relative.match_file(slashed[len(base) :]) for base in bases)
                or anywhere.match_file(slashed)
            )

        return matches


def lies_in(path: str, place: str) -> bool:
    """Whether `path` is `place` or is under it. Both are absolute and resolved."""
    return path == place or path.startswith(_as_folder(place))


def _as_folder(place: str) -> str:
    return place.removesuffix(separator_of(place)) + separator_of(place)


def compile_patterns(patterns: Sequence[str]) -> GitIgnoreSpec:
    try:
        return GitIgnoreSpec.from_lines(
            PurePath(pattern).as_posix() if os.sep == "\\" and os.sep in pattern else pattern
            for pattern in patterns
        )
    except ValueError as error:
        raise InputError("bad_pattern", f"{error}.", "Patterns are written as in .gitignore.") from error
