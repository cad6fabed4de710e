"""One direct run, from its checks to its summary."""

import math
import time
from dataclasses import dataclass, replace

from ragctl.contract.errors import InputError, RefusedError
from ragctl.contract.events import Progress, Stream
from ragctl.contract.requests import IndexRequest
from ragctl.contract.results import IndexResult
from ragctl.contract.urls import stripped_of_passwords
from ragctl.ingest.direct import delivery
from ragctl.ingest.direct.catalogue import Catalogue
from ragctl.ingest.direct.dispatch import Dispatch
from ragctl.ingest.direct.sending import SendingPass
from ragctl.ingest.executors.scheduler import Cluster, equipped
from ragctl.ingest.means import Means
from ragctl.ingest.plan import Plan, make_plan
from ragctl.ingest.prepare import chunked_for
from ragctl.models import Model
from ragctl.store.postgres.publisher import Publisher, publishing
from ragctl.store.postgres.state import Origin, State
from ragctl.store.records import EmbedderRecord
from ragctl.text.guard import Guard

SHOW_SECONDS = 5.0  # what a kill can lose, beside the parcels in flight


@dataclass(frozen=True)
class DirectRun:
    request: IndexRequest
    url: str
    redact: tuple[str, ...]
    means: Means

    def stream(self) -> Stream[IndexResult]:
        request = self.request
        _refuse_what_needs_a_folder(request)
        deadline = math.inf if request.max_time is None else time.monotonic() + request.max_time
        with publishing(self.url, wait=request.wait) as publisher:
            publisher.prepare()
            state = _own_state(publisher)
            origin = state.origin if state and state.origin else Origin([], self._redacted_for)
            model = yield from self.means.find_embedder(state.embedder if state else None)
            embedder = _embedder_to_record(model, state, is_new=request.rebuild)
            catalogue = Catalogue(publisher, origin.roots, embeds=not request.keyword_only)
            reuses_vectors = catalogue.totals["chunks"] > catalogue.totals["pending"] and not request.rebuild
            # Then nothing is shown until the end, since the old and the new must not be searched together.
            starts_over = request.rebuild or origin.redacted_for != self._redacted_for
            plan = self._plan(catalogue, model, starts_over=starts_over)
            yield from plan.warnings()

            to = delivery.Destination(self.url, self.redact, not request.keyword_only, reuses_vectors)
            with equipped(request.cluster or "", model) as cluster, self.means.here(model) as here:
                dispatch = Dispatch(cluster, _as_workers_reach_it(to, cluster))
                sending = SendingPass(catalogue, dispatch, here, to, self.means.limits, chunked_for(model))
                shown_at = time.monotonic()
                for progress in sending.run(plan, lambda: not starts_over and time.monotonic() > deadline):
                    if not starts_over and time.monotonic() > shown_at + SHOW_SECONDS:
                        catalogue.show(embedder, self._redacted_for)
                        shown_at = time.monotonic()
                    yield progress
            catalogue.show(embedder, self._redacted_for)
            result, chunks, pending = sending.result, catalogue.totals["chunks"], catalogue.totals["pending"]
            yield Progress("building the graph", 0, None, "chunks")
            publisher.build_indexes(embedder if chunks > pending else None, chunks - pending)
            publisher.remove_hidden()
        return replace(result, chunks=chunks, pending=pending, partial=result.partial or result.deferred > 0)

    @property
    def _redacted_for(self) -> str | None:
        return Guard(redact=self.redact).fingerprint

    def _plan(self, catalogue: Catalogue, model: Model | None, *, starts_over: bool) -> Plan:
        request = replace(self.request, rebuild=starts_over)
        plan = make_plan(request, catalogue, self.means.never_walked, chunked_for(model))
        for root in plan.roots:
            catalogue.put_root(root)
        if starts_over:
            catalogue.start_over()
        return plan


def _refuse_what_needs_a_folder(request: IndexRequest) -> None:
    given = {
        "--dry-run": request.dry_run,
        "--encrypt": request.encrypt,
        "--move-root": request.move_root,
        "--purge": request.purge,
        "--rekey": request.new_key is not None,
        "--max-time with --rebuild": request.rebuild and request.max_time is not None,
    }
    if refused := [option for option, is_given in given.items() if is_given]:
        raise InputError("bad_option", f"An index in PostgreSQL does not take {refused[0]}.", "Leave it out.")


def _own_state(publisher: Publisher) -> State | None:
    if (state := publisher.state()) and not state.origin:
        raise RefusedError(
            "is_a_copy",
            f"The index at {publisher.name} is a copy, which the next `ragctl publish` would overwrite.",
            "Update its original and publish that, or index into another database.",
        )
    return state


def _embedder_to_record(model: Model | None, state: State | None, *, is_new: bool) -> EmbedderRecord | None:
    recorded = state.embedder if state else None
    if model and state and recorded and not is_new and state.status.chunks > state.status.pending:
        recorded.require_match(*model.identity)
    return EmbedderRecord(*model.identity, model.manifest.dimensions) if model else recorded


def _as_workers_reach_it(destination: delivery.Destination, cluster: Cluster) -> delivery.Destination:
    """A password crosses no network in the clear."""
    if not cluster.is_private:
        destination = replace(destination, url=stripped_of_passwords(destination.url))
    for worker, problem in cluster.on_each_worker(delivery.problem_with, destination).items():
        if problem:
            hint = "Each worker connects by itself. Unless the cluster has TLS, it needs its own ~/.pgpass."
            raise RefusedError("cluster_unfit", f"{worker} cannot write the index. {problem}", hint)
    return destination
