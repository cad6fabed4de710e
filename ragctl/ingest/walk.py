"""Finds the files of a root, and says why any other is left out."""

import os
import stat
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from pathspec import GitIgnoreSpec

from ragctl.contract.results import FileProblem
from ragctl.extract.kept_out import why_kept_out
from ragctl.host.charset import decode
from ragctl.store.records import Root, Signature, signature_of
from ragctl.store.scope import compile_patterns, lies_in

IGNORE_FILES = (".gitignore", ".ragignore")  # of two in one folder, the later decides
LEAVES_THE_ROOT = "a link that leaves the root; --follow-links follows it"

# The ignore files in force, outermost first: (its folder with a trailing separator, its path, its patterns).
_Ignores = tuple[tuple[str, str, GitIgnoreSpec], ...]


@dataclass
class Listing:
    files: dict[str, Signature] = field(default_factory=dict)
    skipped: list[FileProblem] = field(default_factory=list)
    unreadable: list[FileProblem] = field(default_factory=list)  # whatever the index has there must be kept


class Walker:
    def __init__(self, root: Root, all_roots: Sequence[str], own_folders: Sequence[str]) -> None:
        self._root = root
        self._all_roots = all_roots
        self._own_folders = own_folders
        self._inside = os.path.join(root.path, "")
        self._include = compile_patterns(root.include) if root.include else None
        self._exclude = compile_patterns(root.exclude) if root.exclude else None

    def walk(self) -> Listing:
        """Every file that the root owns. A root nested in it owns its own."""
        listing = Listing()
        if not os.path.isdir(self._root.path):
            self._visit_file(self._root.path, listing)
            return listing
        followed: list[str] = []
        stack = [(self._root.path, self._inherited_ignores())]
        while stack:
            folder, ignores = stack.pop()
            try:
                with os.scandir(folder) as scan:
                    entries = {entry.name: entry for entry in scan}
                ignores += _read_ignores(folder, entries)
            except OSError as error:
                listing.unreadable.append(FileProblem(folder, describe(error)))
                continue
            for name, entry in sorted(entries.items()):
                path = entry.path
                is_plain = entry.is_file(follow_symlinks=False)
                is_folder = not is_plain and _is_folder(entry)
                if path in self._all_roots or self._why_left_out(path, name, is_folder, ignores):
                    continue
                if os.name == "nt" and _has_hidden_attribute(entry.stat(follow_symlinks=False)):
                    continue
                if not is_plain and _is_link(entry) and (reason := self._why_not_followed(path, followed)):
                    listing.skipped.append(FileProblem(path, reason))
                elif is_folder:
                    stack.append((path, ignores))
                else:
                    self._visit_file(path, listing, entry)
        return listing

    def explain(self, path: str) -> str | None:
        """Why the walk does not take `path`, which lies in the root; None if it does."""
        current, ignores = self._root.path, self._inherited_ignores()
        for name in Path(path).relative_to(current).parts:
            with suppress(OSError):
                ignores += _read_ignores(current, IGNORE_FILES)
            current = os.path.join(current, name)
            reason = self._why_left_out(current, name, os.path.isdir(current), ignores)
            if os.name == "nt" and os.path.lexists(current) and _has_hidden_attribute(os.lstat(current)):
                reason = "hidden"
            if not reason and _is_link_at(current):
                reason = self._why_not_followed(current, [])
            if reason:
                return reason if current == path else f"its folder {current} is {reason}"
        listing = Listing()
        self._visit_file(path, listing)
        return next((problem.reason for problem in listing.skipped + listing.unreadable), None)

    def _why_left_out(self, path: str, name: str, is_folder: bool, ignores: _Ignores) -> str | None:
        if name[0] == ".":
            return "hidden"
        if name[:2] == "~$":
            return "an Office lock file"
        if is_folder and path in self._own_folders:
            return "ragctl's own"
        if is_folder:
            path += os.sep
        if self._exclude and self._exclude.match_file(path[len(self._inside) :]):
            return "excluded by --exclude"
        for folder, source, patterns in reversed(ignores):
            ignored = patterns.check_file(path[len(folder) :]).include
            if ignored:
                return f"ignored by {source}"
            if ignored is not None:
                break
        if self._include and not is_folder and not self._include.match_file(path[len(self._inside) :]):
            return "not selected by --include"
        return None

    def _why_not_followed(self, link: str, followed: list[str]) -> str | None:
        target = os.path.realpath(link)
        if lies_in(link, target) or any(lies_in(place, target) for place in (self._root.path, *followed)):
            return "a symlink loop"
        if not os.path.lexists(target):
            return "a broken symlink"
        if any(lies_in(target, place) for place in (*self._all_roots, *self._own_folders, *followed)):
            return f"a link to {target}, which is walked under its own name"
        if not self._root.follow_links:
            return LEAVES_THE_ROOT
        if not os.path.isdir(target):
            return self._why_kept_out(target)
        followed.append(target)
        return None

    def _why_kept_out(self, path: str) -> str | None:
        return why_kept_out(os.path.basename(path), include_secrets=self._root.include_secrets)

    def _visit_file(self, path: str, listing: Listing, entry: os.DirEntry[str] | None = None) -> None:
        if reason := self._why_kept_out(path):  # even a root: the shell names each file of `docs/*`
            listing.skipped.append(FileProblem(path, reason))
            return
        try:
            status = entry.stat() if entry else os.stat(path)  # on Windows the entry already has it
        except FileNotFoundError:
            pass  # deleted since its folder was listed
        except OSError as error:
            listing.unreadable.append(FileProblem(path, describe(error)))
        else:
            if stat.S_ISREG(status.st_mode):
                listing.files[path] = signature_of(status)
            else:
                listing.skipped.append(FileProblem(path, "not a regular file (a FIFO, socket or device)"))

    def _inherited_ignores(self) -> _Ignores:
        """Ignore files above the root, up to its repository's top or an enclosing root."""
        above = [str(folder) for folder in Path(self._root.path).parents]
        tops = [i for i, folder in enumerate(above) if folder in self._all_roots or _is_repository(folder)]
        if not tops or _is_repository(self._root.path):
            return ()
        ignores: _Ignores = ()
        for folder in reversed(above[: tops[0] + 1]):
            with suppress(OSError):
                ignores += _read_ignores(folder, os.listdir(folder))
        # Naming a root overrules a file that would ignore all of it.
        return tuple(found for found in ignores if not found[2].match_file(self._inside[len(found[0]) :]))


def describe(error: OSError) -> str:
    return f"cannot be read: {(error.strerror or str(error)).lower()}"


def _read_ignores(folder: str, names: Iterable[str]) -> _Ignores:
    found = []
    for name in IGNORE_FILES:
        source = os.path.join(folder, name)
        if name in names and os.path.isfile(source):
            # Spelt as Python spells the names of files, which depends on the locale.
            text = os.fsdecode(decode(Path(source).read_bytes(), None).encode())
            patterns = GitIgnoreSpec.from_lines(filter(_is_valid_pattern, text.split("\n")))
            found.append((os.path.join(folder, ""), source, patterns))
    return tuple(found)


def _is_valid_pattern(line: str) -> bool:
    """git passes over a line that it cannot parse, and so do we."""
    try:
        GitIgnoreSpec.from_lines([line])
    except ValueError:
        return False
    return True


def _is_repository(folder: str) -> bool:
    return os.path.exists(os.path.join(folder, ".git"))


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a link that points at itself
        return False


def _is_link(entry: os.DirEntry[str]) -> bool:
    """A symlink, or on Windows a junction too."""
    return entry.is_symlink() or (
        os.name == "nt" and entry.is_dir() and os.path.realpath(entry) != entry.path
    )


def _is_link_at(path: str) -> bool:
    folder, name = os.path.split(path)
    return os.path.islink(path) or (
        os.name == "nt"
        and os.path.isdir(path)
        and os.path.realpath(path) != os.path.join(os.path.realpath(folder), name)
    )


def _has_hidden_attribute(status: os.stat_result) -> bool:
    return bool(getattr(status, "st_file_attributes", 0) & stat.FILE_ATTRIBUTE_HIDDEN)
