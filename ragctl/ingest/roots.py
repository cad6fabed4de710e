"""Decides which roots an index will have and which a run refreshes, following the links that named them."""

import os
from collections.abc import Sequence
from pathlib import PurePath
from typing import Any, NamedTuple

from ragctl.contract.errors import InputError
from ragctl.contract.requests import IndexRequest
from ragctl.host.charset import require_encoding
from ragctl.ingest import filters
from ragctl.store.records import Root, owner
from ragctl.store.scope import compile_patterns, lies_in

# These lead somewhere else in every process.
_FLEETING = ("/dev/fd/", "/dev/std", "/proc/")


class Roots(NamedTuple):
    kept: list[Root]
    refreshed: list[Root]
    replaced: dict[str, Root]  # by the path of the root that takes its place


def resolve(path: str) -> str:
    return os.path.realpath(os.path.expanduser(path))


def name_of(given: str) -> str:
    """How a root is remembered to have been given."""
    name = os.path.abspath(os.path.expanduser(given))
    return name if resolve(name) == resolve(given) and not name.startswith(_FLEETING) else resolve(given)


def checked_move(move: tuple[str, str], roots: Sequence[Root]) -> tuple[str, str]:
    old, new = _remembered(move[0], roots), resolve(move[1])
    if not os.path.exists(new):
        raise InputError("bad_path", f"{new} does not exist.", "Check the path.")
    if overlapping := [r.path for r in roots if lies_in(r.path, new) or lies_in(new, r.path)]:
        raise InputError("bad_path", f"{new} overlaps the root {overlapping[0]}.", "Forget that root first.")
    return old, new


def choose_roots(request: IndexRequest, remembered: Sequence[Root], only: str | None = None) -> Roots:
    """A request that names nothing refreshes every root, or those in `only`."""
    _check_options(request)
    roots = {root.path: root for root in remembered}
    for given in request.forget:
        roots.pop(_remembered(given, remembered), None)
    named = [(resolve(given), name_of(given)) for given in request.paths]
    for path, _ in named:
        if path not in roots and not os.path.exists(path):
            raise InputError("bad_path", f"{path} does not exist.", "Check the path.")
    if request.move_root and resolve(request.move_root[1]) in roots:
        named.append((resolve(request.move_root[1]), name_of(request.move_root[1])))
    wanted = [path for path, _ in named]
    if not named and not request.forget:
        if not roots:
            raise InputError(
                "no_roots", "The index has no folders to refresh.", "Name one: ragctl index PATH"
            )
        wanted = [only] if only else list(roots)
    arrivals, left = _follow_links(roots, list(roots) if request.rebuild else wanted)
    for path, name in named:
        root = roots.get(path) or new_root(path, owner(path, roots.values()))
        roots[path] = _with_names(root, [name])
        left.pop(path, None)
    roots |= {
        path: _with_options(roots[path], request)
        for path in (wanted if named else wanted + arrivals)
        if path in roots
    }
    wanted += arrivals
    kept = [root for root in roots.values() if root.path not in left]
    refreshed = [root for root in kept if request.rebuild or any(lies_in(root.path, path) for path in wanted)]
    return Roots(kept, refreshed, {new: roots[old] for old, new in left.items()})


def _follow_links(roots: dict[str, Root], wanted: Sequence[str]) -> tuple[list[str], dict[str, str]]:
    """Add the places to which the names of the wanted roots have been turned.

    Returns those places, and the roots to which no name leads any more, as old path -> new.
    """
    arrivals, left = [], {}
    for path, root in list(roots.items()):
        places = root.places()
        moved = [place for place in places if place != path]
        if moved and any(lies_in(a, b) or lies_in(b, a) for a in (path, *moved) for b in wanted):
            gone = {name for place in moved for name in places[place]}
            roots[path] = root._replace(names=tuple(name for name in roots[path].names if name not in gone))
            left[path] = moved[0]
            for place in moved:
                roots[place] = _with_names(
                    roots.get(place) or root._replace(path=place, names=()), places[place]
                )
            arrivals += moved
    return arrivals, {old: new for old, new in left.items() if not roots[old].names}


def new_root(path: str, around: Root | None) -> Root:
    """What the root around it keeps out stays out."""
    if around is None:
        return Root(path)
    folder = PurePath(path).relative_to(around.path)
    include, exclude = (filters.seen_from(folder, patterns) for patterns in (around.include, around.exclude))
    return around._replace(path=path, names=(), include=include, exclude=exclude)


def _with_names(root: Root, names: Sequence[str]) -> Root:
    return root._replace(names=tuple(dict.fromkeys((*root.names, *names))))


def _remembered(given: str, roots: Sequence[Root]) -> str:
    """The root that `given` names. It is tried as written too, since it may be a path of another system."""
    for path in (given, name_of(given), resolve(given)):
        for root in roots:
            if path == root.path or path in root.names:
                return root.path
    raise InputError(
        "unknown_root",
        f"{given} is not a root of this index.",
        "`ragctl status` lists the roots. To drop part of one, use --exclude or a .ragignore file.",
    )


def _check_options(request: IndexRequest) -> None:
    compile_patterns([*(request.include or ()), *(request.exclude or ())])
    if request.encoding and request.encoding != "auto":
        require_encoding(request.encoding)


def _with_options(root: Root, request: IndexRequest) -> Root:
    if request.clear_filters:
        root = root._replace(include=(), exclude=())
    options: dict[str, Any] = {
        name: value
        for name in ("ocr", "encoding", "follow_links", "include_secrets")
        if (value := getattr(request, name)) is not None
    }
    if request.encoding == "auto":
        options["encoding"] = None
    return root._replace(
        include=filters.added(root.include, request.include or ()),
        exclude=filters.added(root.exclude, request.exclude or ()),
        **options,
    )
