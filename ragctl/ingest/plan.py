"""Decides what an index run will do, and refuses a run that looks like an accident. It changes nothing."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from ragctl.contract.errors import RefusedError
from ragctl.contract.events import Notice
from ragctl.contract.requests import IndexRequest
from ragctl.contract.results import FileProblem
from ragctl.ingest.prepare import EXTRACTOR_VERSION, extractor_for
from ragctl.ingest.roots import choose_roots
from ragctl.ingest.walk import LEAVES_THE_ROOT, Listing, Walker
from ragctl.store.records import FileRecord, Root, Signature, State, digest_of, owner, signature_of
from ragctl.store.scope import lies_in

# In a root of at least this many files, losing over half at once is taken for a fault of the disk or share.
GUARDED_FILES = 20


class Inventory(Protocol):
    """What a plan must know of an index."""

    def roots(self) -> list[Root]: ...
    def file(self, path: str) -> FileRecord | None: ...
    def signatures(
        self, root: Root, chunked_for: str | None, extractor: int
    ) -> dict[str, Signature | None]: ...


class Visit(NamedTuple):
    """A file that is new, or may have changed."""

    path: str
    signature: Signature
    root: Root


class Focus(NamedTuple):
    """The part of a refresh that a watcher needs."""

    root: str
    saved: tuple[str, ...] | None = None  # with these, the root is not walked and nothing is removed
    gone: frozenset[str] | None = None  # with these, any other file that has vanished stays for now


@dataclass
class Plan:
    roots: list[Root] = field(default_factory=list)
    forgotten: list[str] = field(default_factory=list)
    visits: list[Visit] = field(default_factory=list)
    removals: list[str] = field(default_factory=list)
    vanished: set[str] = field(default_factory=set)  # the removals that no rule asked for
    unchanged: int = 0
    behind_links: int = 0  # files that stay as they are until their root is told whether to follow links
    skipped: list[FileProblem] = field(default_factory=list)
    unreadable: list[FileProblem] = field(default_factory=list)

    def warnings(self) -> Iterator[Notice]:
        if self.behind_links:
            yield Notice(
                f"{self.behind_links:,} indexed file(s) lie behind links that leave the root, and are no longer "
                "kept up to date. Add --follow-links to go on reading them, or --no-follow-links to remove them.",
                warning=True,
            )

    def changes_files(self, inventory: Inventory) -> bool:
        """A file with a problem on record is visited by every run, mostly just to be listed again."""

        def is_news(visit: Visit) -> bool:
            known = inventory.file(visit.path)
            if known is None:
                return True
            if known.read_error:
                return os.access(visit.path, os.R_OK)
            is_same = known.settled and (known.signature, known.extractor) == (
                visit.signature,
                extractor_for(visit.root),
            )
            return not is_same or (known.state is State.INDEXED and not known.scans)

        return bool(self.removals or self.forgotten) or any(map(is_news, self.visits))


def make_plan(
    request: IndexRequest,
    inventory: Inventory,
    own_folders: Sequence[str],
    chunked_for: str | None,
    focus: Focus | None = None,
) -> Plan:
    remembered = inventory.roots()
    if focus and focus.saved is not None:
        return _plan_saved(focus.saved, remembered, own_folders)
    roots, refreshed, replaced = choose_roots(request, remembered, focus and focus.root)
    # A nested root that is gone was deleted from the root around it, which answers for its files.
    gone = [r for r in refreshed if not os.path.exists(r.path) and owner(os.path.dirname(r.path), refreshed)]
    roots, refreshed = ([root for root in group if root not in gone] for group in (roots, refreshed))
    root_paths = [root.path for root in roots]
    plan = Plan(forgotten=[root.path for root in remembered if root.path not in root_paths])
    for root in remembered:
        if root.path in plan.forgotten:
            plan.removals += [
                path for path in inventory.signatures(root, None, EXTRACTOR_VERSION) if not owner(path, roots)
            ]
    for root in refreshed:
        known = inventory.signatures(root, chunked_for, extractor_for(root))
        if any(path != root.path and lies_in(path, root.path) for path in root_paths):
            known = {path: signature for path, signature in known.items() if owner(path, roots) == root}
        listing = Walker(root, root_paths, own_folders).walk()
        behind_links = _behind_links(root, listing, root_paths, own_folders) & known.keys()
        plan.behind_links += len(behind_links)
        plan.roots.append(root if behind_links else root._replace(follow_links=bool(root.follow_links)))
        visits = [
            Visit(path, signature, root)
            for path, signature in listing.files.items()
            if known.get(path) != signature or request.rebuild
        ]
        removals = [
            path
            for path in known
            if path not in listing.files
            and path not in behind_links
            and not any(lies_in(path, problem.path) for problem in listing.unreadable)
        ]
        # A file that still exists is leaving because of an ignore rule, which is deliberate.
        vanished = [path for path in removals if not os.path.lexists(path)]
        plan.vanished.update(vanished)
        if not request.allow_mass_delete:
            _guard(root, listing, len(known), vanished, visits, inventory)
            if old := replaced.get(root.path):
                had = inventory.signatures(old, None, EXTRACTOR_VERSION)
                vanished = [path for path in had if not os.path.lexists(root.path + path[len(old.path) :])]
                _guard(root, listing, len(had), vanished, visits, inventory, f", which replaces {old.path},")
        plan.visits += visits
        plan.removals += removals
        plan.unchanged += len(listing.files) - len(visits)
        plan.skipped += listing.skipped
        plan.unreadable += listing.unreadable
    staying = plan.vanished - focus.gone if focus and focus.gone is not None else set()
    plan.removals = sorted(set(plan.removals) - staying)
    return plan


def _behind_links(
    root: Root, listing: Listing, root_paths: Sequence[str], own_folders: Sequence[str]
) -> set[str]:
    """What an earlier ragctl, which followed every link, would have taken besides."""
    if root.follow_links is not None or all(problem.reason != LEAVES_THE_ROOT for problem in listing.skipped):
        return set()
    return (
        Walker(root._replace(follow_links=True), root_paths, own_folders).walk().files.keys() - listing.files
    )


def _plan_saved(saved: Sequence[str], roots: Sequence[Root], own_folders: Sequence[str]) -> Plan:
    plan = Plan()
    for path in saved:
        root = owner(path, roots)
        if root and not Walker(root, [root.path for root in roots], own_folders).explain(path):
            with suppress(OSError):
                plan.visits.append(Visit(path, signature_of(os.stat(path)), root))
    return plan


def _guard(
    root: Root,
    listing: Listing,
    known: int,
    vanished: list[str],
    visits: list[Visit],
    inventory: Inventory,
    aside: str = "",
) -> None:
    if not os.path.exists(root.path) and not listing.unreadable and known:
        problem = "is missing"
    elif vanished and len(vanished) == known and not listing.files:
        problem = "is suddenly empty"
    elif (
        known >= GUARDED_FILES
        and len(vanished) > known / 2
        and (lost := _count_lost(vanished, visits, inventory)) > known / 2
    ):
        problem = f"has lost {lost} of its {known} files"
    else:
        return
    raise RefusedError(
        "mass_delete",
        f"{root.path}{aside} {problem}, so nothing was changed.",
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
