"""Decides what an index run will do, and refuses a run that looks like an accident. It changes nothing."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ragctl.contract.errors import InputError, RefusedError
from ragctl.contract.requests import IndexRequest
from ragctl.contract.results import FileProblem
from ragctl.extract import require_encoding
from ragctl.ingest.prepare import EXTRACTOR_VERSION
from ragctl.ingest.walk import Listing, Walker
from ragctl.store.records import Root, Signature, digest_of
from ragctl.store.scope import compile_patterns, lies_in
from ragctl.store.sqlite.inventory import Inventory

# In a root of at least this many files, losing over half at once is taken for a fault of the disk or share.
_GUARDED_FILES = 20


class Visit(NamedTuple):
    """A file that is new, or may have changed."""

    path: str
    signature: Signature
    root: Root


@dataclass
class Plan:
    roots: list[Root] = field(default_factory=list)
    forgotten: list[str] = field(default_factory=list)
    visits: list[Visit] = field(default_factory=list)
    removals: list[str] = field(default_factory=list)
    unchanged: int = 0
    skipped: list[FileProblem] = field(default_factory=list)
    unreadable: list[FileProblem] = field(default_factory=list)


def resolve(path: str) -> str:
    return os.path.realpath(os.path.expanduser(path))


def owner(path: str, roots: Sequence[Root]) -> Root | None:
    """The innermost root that holds `path`."""
    return max(
        (root for root in roots if lies_in(path, root.path)), key=lambda root: len(root.path), default=None
    )


def checked_move(move: tuple[str, str], roots: Sequence[Root]) -> tuple[str, str]:
    old, new = _remembered(move[0], roots), resolve(move[1])
    if not os.path.exists(new):
        raise InputError("bad_path", f"{new} does not exist.", "Check the path.")
    if overlapping := [r.path for r in roots if lies_in(r.path, new) or lies_in(new, r.path)]:
        raise InputError("bad_path", f"{new} overlaps the root {overlapping[0]}.", "Forget that root first.")
    return old, new


def choose_roots(request: IndexRequest, remembered: Sequence[Root]) -> tuple[list[Root], list[Root]]:
    """Every root that the index will have, and those among them that this run refreshes."""
    options = _root_options(request)
    roots = {root.path: root for root in remembered}
    for given in request.forget:
        roots.pop(_remembered(given, remembered), None)
    named = [resolve(path) for path in request.paths]
    for path in named:
        if path not in roots and not os.path.exists(path):
            raise InputError("bad_path", f"{path} does not exist.", "Check the path.")
    if request.move_root and resolve(request.move_root[1]) in roots:
        named.append(resolve(request.move_root[1]))
    if not named and not request.forget:
        if not roots:
            raise InputError(
                "no_roots", "The index has no folders to refresh.", "Name one: ragctl index PATH"
            )
        named = list(roots)
    for path in named:
        inherited = owner(path, list(roots.values())) or Root(path)
        roots[path] = inherited._replace(path=path, **options)
    refreshed = [r for r in roots.values() if request.rebuild or any(lies_in(r.path, path) for path in named)]
    return list(roots.values()), refreshed


def make_plan(
    request: IndexRequest, inventory: Inventory, own_folders: Sequence[str], chunked_for: str | None
) -> Plan:
    remembered = inventory.roots()
    roots, refreshed = choose_roots(request, remembered)
    # A nested root that is gone was deleted from the root around it, which answers for its files.
    gone = [r for r in refreshed if not os.path.exists(r.path) and owner(os.path.dirname(r.path), refreshed)]
    roots, refreshed = ([root for root in group if root not in gone] for group in (roots, refreshed))
    root_paths = [root.path for root in roots]
    plan = Plan(roots=refreshed, forgotten=[root.path for root in remembered if root.path not in root_paths])
    for root in remembered:
        if root.path in plan.forgotten:
            plan.removals += [
                path for path in inventory.signatures(root, None, EXTRACTOR_VERSION) if not owner(path, roots)
            ]
    for root in refreshed:
        known = inventory.signatures(root, chunked_for, EXTRACTOR_VERSION)
        if any(path != root.path and lies_in(path, root.path) for path in root_paths):
            known = {path: signature for path, signature in known.items() if owner(path, roots) == root}
        listing = Walker(root, root_paths, own_folders).walk()
        visits = [
            Visit(path, signature, root)
            for path, signature in listing.files.items()
            if known.get(path) != signature or request.rebuild
        ]
        removals = [
            path
            for path in known
            if path not in listing.files
            and not any(lies_in(path, problem.path) for problem in listing.unreadable)
        ]
        if not request.allow_mass_delete:
            _guard(root, listing, len(known), removals, visits, inventory)
        plan.visits += visits
        plan.removals += removals
        plan.unchanged += len(listing.files) - len(visits)
        plan.skipped += listing.skipped
        plan.unreadable += listing.unreadable
    plan.removals = sorted(set(plan.removals))
    return plan


def _remembered(given: str, roots: Sequence[Root]) -> str:
    """The root that `given` names. It is tried as written too, since it may be a path of another system."""
    for path in (given, resolve(given)):
        if any(root.path == path for root in roots):
            return path
    raise InputError(
        "unknown_root",
        f"{given} is not a root of this index.",
        "`ragctl status` lists the roots. To drop part of one, use --exclude or a .ragignore file.",
    )


def _root_options(request: IndexRequest) -> dict[str, Any]:
    options: dict[str, Any] = {}
    for name, patterns in (("include", request.include), ("exclude", request.exclude)):
        if patterns is not None:
            compile_patterns(patterns)
            options[name] = tuple(filter(None, patterns))
    if request.ocr is not None:
        options["ocr"] = request.ocr
    if request.encoding is not None:
        options["encoding"] = None if request.encoding == "auto" else request.encoding
        if options["encoding"]:
            require_encoding(request.encoding)
    return options


def _guard(
    root: Root, listing: Listing, known: int, removals: list[str], visits: list[Visit], inventory: Inventory
) -> None:
    # A file that still exists is leaving because of an ignore rule, which is deliberate.
    vanished = [path for path in removals if not os.path.lexists(path)]
    if not os.path.exists(root.path) and not listing.unreadable and known:
        problem = "is missing"
    elif vanished and len(vanished) == known and not listing.files:
        problem = "is suddenly empty"
    elif (
        known >= _GUARDED_FILES
        and len(vanished) > known / 2
        and (lost := _count_lost(vanished, visits, inventory)) > known / 2
    ):
        problem = f"has lost {lost} of its {known} files"
    else:
        return
    raise RefusedError(
        "mass_delete",
        f"{root.path} {problem}, so nothing was changed.",
        "If it is a drive or share, mount it. If the files are meant to go, add --allow-mass-delete, or --forget it.",
    )


def _count_lost(vanished: list[str], visits: list[Visit], inventory: Inventory) -> int:
    """How many of the vanished files did not simply move."""
    records = [record for path in vanished if (record := inventory.file(path))]
    sizes = {record.signature[0] for record in records}
    arrived = set()
    for visit in visits:
        if visit.signature[0] in sizes:
            with suppress(OSError):
                arrived.add(digest_of(visit.path))
    return sum(record.digest not in arrived for record in records)
