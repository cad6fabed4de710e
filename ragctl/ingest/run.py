"""One index run, from its checks to its summary."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from ragctl.contract.errors import InputError, RefusedError
from ragctl.contract.events import Stream
from ragctl.contract.requests import IndexRequest
from ragctl.contract.results import FileProblem, IndexResult
from ragctl.extract import require_ocr
from ragctl.ingest.commit import TextPass
from ragctl.ingest.embed import embed_pending
from ragctl.ingest.executors import Executor
from ragctl.ingest.means import Means
from ragctl.ingest.outcomes import is_current, list_problem, observe
from ragctl.ingest.plan import Focus, Plan, make_plan
from ragctl.ingest.prepare import chunked_for
from ragctl.ingest.roots import checked_move, choose_roots
from ragctl.ingest.walk import describe
from ragctl.models import Model
from ragctl.store.lock import writer_lock
from ragctl.store.records import EmbedderRecord, State
from ragctl.store.sqlite import cipher, transfer
from ragctl.store.sqlite.database import explained
from ragctl.store.sqlite.erasure import erase, purge
from ragctl.store.sqlite.inventory import Inventory
from ragctl.store.sqlite.reader import Index
from ragctl.store.sqlite.redacting import redact_stored
from ragctl.store.sqlite.writer import Writer, writing


@dataclass(frozen=True)
class IndexRun:
    request: IndexRequest
    index: Index
    threads: int
    means: Means
    focus: Focus | None = None
    gives_way: Callable[[], bool] = lambda: False  # once true, the rest is left for the next run

    def stream(self) -> Stream[IndexResult]:
        request = self.request
        deadline = math.inf if request.max_time is None else time.monotonic() + request.max_time
        location = self.index.location
        if request.new_key is not None:
            return self._change_key(request.new_key)
        if request.encrypt:
            cipher.driver()
            cipher.require_passphrase(location.passphrase, location.folder)
        model = yield from self._prepare()
        if request.dry_run:
            with self.index.inventory_or_blank() as inventory:
                return self._rehearse(inventory, model)
        with (
            self._executor(model) as executor,
            writer_lock(location.folder, wait=request.wait),
            writing(location, encrypt=request.encrypt, replace_damaged=request.rebuild) as writer,
        ):
            return (yield from self._update(writer, executor, model, deadline))

    def look(self) -> Stream[Plan | None]:
        """What a refresh would do, or None if nothing. It takes no lock, and refuses what the run would."""
        model = yield from self._prepare()
        with self.index.inventory_or_blank() as inventory:
            plan = self._plan(inventory, model)
            would_embed = not self.request.keyword_only and inventory.may_have_pending()
            would_redact = inventory.redacted_for() != self.index.guard.fingerprint
            return plan if would_embed or would_redact or plan.changes_files(inventory) else None

    def _change_key(self, passphrase: str) -> IndexResult:
        location = self.index.location
        if self.request != IndexRequest(new_key=passphrase, wait=self.request.wait):
            raise InputError(
                "bad_option", "--rekey only changes the passphrase.", "Run it with no PATH or other option."
            )
        with self.index.snapshot() as snapshot:
            result = IndexResult(unchanged=snapshot.count_files(), chunks=snapshot.count_chunks())
        if not location.is_encrypted:
            raise RefusedError(
                "not_encrypted", f"The index in {location.folder} is not encrypted.", "Use --encrypt."
            )
        if not passphrase:
            raise RefusedError(
                "key_missing", "There is no new passphrase.", "Set RAGCTL_NEW_KEY_FILE or RAGCTL_NEW_KEY."
            )
        with writer_lock(location.folder, wait=self.request.wait), explained(location.folder):
            transfer.change_key(location, passphrase)
        return result

    def _prepare(self) -> Stream[Model | None]:
        """Check all that can refuse the run, before anything is created."""
        roots, recorded = [], None
        try:
            with self.index.inventory_or_blank() as inventory:
                roots, recorded = inventory.roots(), inventory.embedder()
        except RefusedError as error:
            if not (self.request.rebuild and self.request.paths and error.code == "index_damaged"):
                raise
        if self.request.move_root:
            checked_move(self.request.move_root, roots)
        if any(root.ocr for root in choose_roots(self.request, roots).refreshed):
            require_ocr()
        return (yield from self.means.find_embedder(recorded))

    def _plan(self, inventory: Inventory, model: Model | None) -> Plan:
        recorded = inventory.embedder()
        if model and recorded and not self.request.rebuild and inventory.last_vector_id():
            recorded.require_match(model.manifest.name, model.manifest.fingerprint)
        return make_plan(self.request, inventory, self.means.never_walked, chunked_for(model), self.focus)

    def _update(
        self, writer: Writer, executor: Executor, model: Model | None, deadline: float
    ) -> Stream[IndexResult]:
        def is_due() -> bool:
            return time.monotonic() > deadline or self.gives_way()

        embedder = None if self.request.keyword_only else model
        with writer.transaction():  # so that a refused plan takes the upgrade and the move back
            writer.upgrade()
            if self.request.move_root:
                writer.move_root(*checked_move(self.request.move_root, writer.roots()))
            redact_stored(writer, self.index.guard)
            plan = self._plan(writer, model)
            if embedder and (self.request.rebuild or writer.may_have_pending() or plan.changes_files(writer)):
                embedder.verify()
            if self.request.rebuild:
                writer.start_over()
            if model:
                manifest = model.manifest
                writer.set_embedder(EmbedderRecord(manifest.name, manifest.fingerprint, manifest.dimensions))
            for root in plan.roots:
                writer.put_root(root)
        yield from plan.warnings()
        result = IndexResult(unchanged=plan.unchanged, skipped=plan.skipped)
        text_pass = TextPass(
            writer, result, self.means.limits, chunked_for(model), executor, self.index.guard
        )
        yield from text_pass.run(plan, is_due)

        result.pending = writer.count_pending()
        has_progressed = bool(result.added or result.updated)
        if embedder and result.pending and not (has_progressed and time.monotonic() > deadline):
            yield from embed_pending(writer, executor, result.pending, is_due)
            before, result.pending = result.pending, writer.count_pending()
            result.embedded = before - result.pending
        if not result.pending:
            writer.note_all_embedded()
        is_unfinished = bool(result.deferred or (embedder and result.pending))
        if not ((self.focus and self.focus.saved) or (is_unfinished and self.gives_way())):
            yield from self._tidy(writer, result, deadline)
        writer.note_run_ended()
        result.chunks = writer.count_chunks()
        result.partial |= is_unfinished
        return result

    @contextmanager
    def _executor(self, model: Model | None) -> Iterator[Executor]:
        request = self.request
        with self.means.here(model) as here:
            if request.cluster is None:
                yield here
                return
            from ragctl.ingest.executors.cluster import ClusterExecutor
            from ragctl.ingest.executors.scheduler import equipped

            needs_tls = request.encrypt or self.index.location.is_encrypted
            with equipped(request.cluster, model, needs_tls=needs_tls) as cluster:
                yield ClusterExecutor(cluster, self.means.limits, here)

    def _tidy(self, writer: Writer, result: IndexResult, deadline: float) -> Stream[None]:
        if self.request.purge:
            return purge(writer, self.threads, deadline)
        has_changed = bool(result.added or result.updated or result.removed)
        return erase(
            writer, self.threads, deadline, keep_vectors=bool(result.deferred), after_changes=has_changed
        )

    def _rehearse(self, inventory: Inventory, model: Model | None) -> IndexResult:
        """What a run would do, as far as can be told without extracting any text."""
        plan = self._plan(inventory, model)
        result = IndexResult(
            unchanged=plan.unchanged, skipped=plan.skipped, failed=plan.unreadable, dry_run=True
        )
        for visit in plan.visits:
            known = inventory.file(visit.path)
            try:
                seen = observe(visit, known, self.means.limits)
            except OSError as error:
                result.failed.append(FileProblem(visit.path, describe(error)))
                continue
            if known and not self.request.rebuild and is_current(known, seen, visit, chunked_for(model)):
                result.unchanged += known.state is State.INDEXED
                list_problem(known, result)
            elif known and known.state is State.INDEXED:
                result.updated += 1
            else:
                result.added += 1
        records = map(inventory.file, plan.removals)
        result.removed = sum(record is not None and record.state is State.INDEXED for record in records)
        result.chunks, result.pending = inventory.count_chunks(), inventory.count_pending()
        return result
