"""Keeps an index up to date as its files change: decides which run to make, and when.

A saved file is read at once, by a run that walks nothing and removes nothing. All else is left to a refresh of
its root, which first looks without the lock, and has the mass-delete guard.
"""

import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import replace
from typing import Any

from ragctl.contract.errors import InputError, RagctlError
from ragctl.contract.events import Notice, Stream
from ragctl.contract.requests import IndexRequest
from ragctl.contract.results import IndexResult
from ragctl.ingest.plan import Focus, Plan
from ragctl.ingest.run import IndexRun
from ragctl.ingest.watched import Watched, WatchedRoots
from ragctl.store.sqlite.reader import Index
from ragctl.text.guard import Guard

_TICK_SECONDS = 0.25
_TURN_SECONDS = 0.4  # a run works this long before it gives way to a newer change
# Nothing reports what another machine does to a share, so every root is also looked at now and then.
_RESCAN_SECONDS, _RETRY_SECONDS = 60, 2
_RESCAN_SHARE = 0.05  # of the time, at most

Outcome = IndexResult | RagctlError | Notice


class Watch:
    def __init__(
        self,
        first: IndexRun,
        follow: Callable[[Stream[Any]], Any],
        read_guard: Callable[[], Guard] | None = None,
    ) -> None:
        """`follow` runs a stream to its result.

        `read_guard` gives the patterns as they are now. A run under old ones would store again what another erased.
        """
        request = first.request
        if request.dry_run or request.purge or request.max_time is not None or request.new_key is not None:
            raise InputError(
                "bad_option",
                "--watch does not go with --dry-run, --max-time, --purge or --rekey.",
                "Run that first, without --watch.",
            )
        self._first = replace(first, request=replace(request, wait=True))
        # The other options are remembered by the index, or are meant once.
        self._later = IndexRequest(keyword_only=request.keyword_only, embedder=request.embedder, wait=True)
        self._follow = follow
        self._read_guard = read_guard or (lambda: first.index.guard)
        self._roots = WatchedRoots(first.index, request.paths, first.means.never_walked)

    def outcomes(self) -> Generator[Outcome, None, None]:
        """For ever: the first run, each later one that changes anything, and each new error.

        An error of the first run is raised, as it would be without --watch.
        """
        roots, is_polling = self._roots, False
        yield self._follow(replace(self._first, gives_way=_after_a_turn(lambda: True)).stream())
        with closing(roots.changes):
            roots.reload()
            roots.listen()
            yield Notice(f"Watching {', '.join(roots.by_path) or 'nothing'}. Ctrl-C stops.")
            while True:
                if (failure := roots.changes.failure) and not is_polling:
                    yield Notice(
                        f"Changes cannot be followed ({failure}), so they are polled for.", warning=True
                    )
                is_polling = failure is not None
                for watched in list(roots.by_path.values()):
                    yield from self._serve(watched)
                if not roots.has_news():
                    roots.has_news(wait=_TICK_SECONDS)
                roots.listen()

    def _serve(self, watched: Watched) -> Iterator[Outcome]:
        saved, watched.saved = tuple(sorted(watched.saved)), set()
        started = time.monotonic()
        try:
            if saved and not watched.error:
                watched.is_untidy = True
                yield from self._update(watched, Focus(watched.root.path, saved=saved))
            elif (saved or watched.is_dirty or started >= watched.rescan_at) and watched.is_settled():
                yield from self._refresh(watched)
        except RagctlError as error:
            watched.rescan_at, watched.vanishing = _next_look(started, _RETRY_SECONDS), None
            if error.code != watched.error:
                watched.error = error.code
                yield error

    def _refresh(self, watched: Watched) -> Iterator[Outcome]:
        roots, started = self._roots, time.monotonic()
        watched.is_dirty = False
        plan: Plan | None = self._follow(self._run(Focus(watched.root.path)).look())
        watched.rescan_at = _next_look(started, _RETRY_SECONDS if roots.changes.failure else _RESCAN_SECONDS)
        if plan and (unreported := plan.vanished - watched.gone):  # a deletion may be under way
            watched.note_vanishing(unreported)
            if not watched.is_settled():
                return
        focus = Focus(watched.root.path, gone=frozenset(watched.gone))
        watched.gone, watched.vanishing = set(), None
        if plan or watched.is_untidy:
            watched.is_untidy = False
            yield from self._update(watched, focus)
        if watched.error:  # what has come back may be a mount inside the root
            watched.error, roots.is_deaf = None, True
        roots.reload()

    def _update(self, watched: Watched, focus: Focus) -> Iterator[Outcome]:
        result: IndexResult = self._follow(self._run(focus).stream())
        if result.deferred or (result.pending and not self._later.keyword_only):
            watched.rescan_at = 0
        if (
            result.added
            or result.updated
            or result.removed
            or result.embedded
            or (result.partial and result.failed)
        ):
            yield result

    def _run(self, focus: Focus) -> IndexRun:
        return replace(
            self._first,
            request=self._later,
            index=Index(self._first.index.location, self._read_guard()),
            focus=focus,
            gives_way=_after_a_turn(self._roots.has_news),
        )


def _after_a_turn(is_wanted: Callable[[], bool]) -> Callable[[], bool]:
    """The turn starts when the run first asks, so that a long walk does not use it up."""
    ends = None

    def gives_way() -> bool:
        nonlocal ends
        ends = ends or time.monotonic() + _TURN_SECONDS
        return time.monotonic() > ends and is_wanted()

    return gives_way


def _next_look(started: float, pause: float) -> float:
    now = time.monotonic()
    return now + max(pause, (now - started) / _RESCAN_SHARE)
