"""The first pass of an index run: reads files into chunks, which are searchable by keyword once committed."""

import os
import time
from collections import deque
from collections.abc import Callable, Generator
from contextlib import closing
from pathlib import PurePath

from ragctl.contract.events import Progress
from ragctl.contract.results import FileProblem, IndexResult, IndexStatus
from ragctl.extract import FailedError, Limits, SkippedError
from ragctl.ingest.executors import Executor
from ragctl.ingest.plan import Plan, Visit
from ragctl.ingest.prepare import Facts, extractor_for
from ragctl.ingest.walk import describe
from ragctl.store.records import FileRecord, State, digest_of
from ragctl.store.sqlite.writer import Writer
from ragctl.text.dates import date_in
from ragctl.text.guard import Guard
from ragctl.text.redaction import redacted_document

_COMMIT_SECONDS = 0.5
_MOST_AHEAD = 4096  # files, most of which may need no reading
_LARGE_BYTES = 1 << 20  # such a file can take longer than that, so it is written as a draft
# FAT keeps times to two seconds, so a file written that recently can change again and keep its signature.
_SETTLING_NS = 2 * 10**9
# What an odd file can provoke in the code that reads or stores it. That must not cost the run its other files.
_BUGS = (ArithmeticError, AssertionError, AttributeError, LookupError, RecursionError, TypeError, ValueError)


def observe(visit: Visit, known: FileRecord | None, limits: Limits) -> FileRecord:
    """The record of a file that has been looked at but not yet read into chunks."""
    size, *times = visit.signature
    settled = all(abs(time.time_ns() - moment) > _SETTLING_NS for moment in times)
    if size > limits.max_bytes:
        digest = None
    elif (
        known
        and known.digest
        and known.settled
        and known.signature == visit.signature
        and not known.read_error
    ):
        digest = known.digest
    else:
        digest = digest_of(visit.path)
    return FileRecord(
        visit.path,
        visit.signature,
        settled,
        digest,
        encoding=visit.root.encoding,
        extractor=extractor_for(visit.root),
    )


def is_current(known: FileRecord, seen: FileRecord, visit: Visit, chunked_for: str | None) -> bool:
    """Whether reading the file again would give what the index already has."""
    return (
        known.digest is not None
        and known.digest == seen.digest
        and (known.encoding, known.extractor) == (seen.encoding, seen.extractor)
        and not (known.scans and visit.root.ocr)
        and (known.state is not State.INDEXED or chunked_for in (None, known.chunked_for))
    )


def list_problem(record: FileRecord, result: IndexResult | IndexStatus) -> None:
    if reason := record.read_error or record.reason:
        failed = record.read_error or record.state is State.FAILED
        (result.failed if failed else result.skipped).append(FileProblem(record.path, reason))


def _is_large(visit: Visit) -> bool:
    return visit.signature[0] >= _LARGE_BYTES


class TextPass:
    def __init__(
        self,
        writer: Writer,
        result: IndexResult,
        limits: Limits,
        chunked_for: str | None,
        executor: Executor,
        guard: Guard,
    ) -> None:
        self._writer = writer
        self._result = result
        self._limits = limits
        self._chunked_for = chunked_for
        self._executor = executor
        self._guard = guard
        self._observed: dict[str, FileRecord | None] = {}  # the files that were looked at ahead of their turn

    def run(self, plan: Plan, is_due: Callable[[], bool]) -> Generator[Progress, None, None]:
        drafted = self._writer.drafted_path()
        waiting = deque(sorted(plan.visits, key=lambda visit: visit.path != drafted))
        while waiting and not self._out_of_time(is_due):
            if _is_large(waiting[0]):
                self._visit_next(waiting)
                self._writer.discard_draft()  # of a file that failed halfway
            else:
                self._visit_small(waiting, is_due)
            yield Progress("reading", len(plan.visits) - len(waiting), len(plan.visits), "files")
        self._writer.discard_draft()  # of a file that has gone since
        self._result.deferred += len(waiting)
        with self._writer.transaction():
            for problem in plan.unreadable:
                self._note_unreadable(problem)
            # Last, so that a renamed file could still copy its chunks from its old name.
            for path in plan.removals:
                self._result.removed += self._writer.remove_file(path)
            for path in plan.forgotten:
                self._writer.remove_root(path)

    def _visit_small(self, waiting: deque[Visit], is_due: Callable[[], bool]) -> None:
        """As many as share one commit."""
        commit_at = time.monotonic() + _COMMIT_SECONDS
        with self._writer.transaction():
            while waiting and not _is_large(waiting[0]):
                self._visit_next(waiting)
                if time.monotonic() >= commit_at or self._out_of_time(is_due):
                    return

    def _out_of_time(self, is_due: Callable[[], bool]) -> bool:
        """However short the time, a run changes one file, so repeated runs finish."""
        result = self._result
        return is_due() and bool(result.added or result.updated)

    def _visit_next(self, waiting: deque[Visit]) -> None:
        while len(self._observed) < min(len(waiting), _MOST_AHEAD) and self._executor.wants_more_files:
            self._look_ahead(waiting[len(self._observed)])
        visit = waiting.popleft()
        self._visit(visit, self._observed.pop(visit.path, None))
        self._executor.forget(visit)

    def _look_ahead(self, visit: Visit) -> None:
        """The digest is taken before the bytes are, so that an edit in between is seen by the next run."""
        known, self._observed[visit.path] = self._writer.file(visit.path), None
        try:
            seen = self._observed[visit.path] = observe(visit, known, self._limits)
        except OSError:
            return  # it is met again in the file's turn
        if not (known and is_current(known, seen, visit, self._chunked_for)) and not self._twin(visit, seen):
            self._executor.expect(visit)

    def _visit(self, visit: Visit, observed: FileRecord | None) -> None:
        known = self._writer.file(visit.path)
        try:
            seen = observed or observe(visit, known, self._limits)
            if known and is_current(known, seen, visit, self._chunked_for):
                record = known._replace(signature=seen.signature, settled=seen.settled, read_error=None)
                if record != known:
                    self._writer.put_file(record)
                self._result.unchanged += record.state is State.INDEXED
            else:
                record = self._read(visit, seen, known)
        except OSError as error:
            if isinstance(error, FileNotFoundError) and not os.path.lexists(visit.path):
                self._result.deferred += 1  # gone since the walk; the next run puts that to the guard
            else:
                self._note_unreadable(FileProblem(visit.path, describe(error)))
            return
        list_problem(record, self._result)

    def _read(self, visit: Visit, seen: FileRecord, known: FileRecord | None) -> FileRecord:
        record = seen._replace(state=State.INDEXED, chunked_for=self._chunked_for or "")
        try:
            if twin := self._twin(visit, seen):
                record = record._replace(date=twin.date)
                self._writer.replace_chunks(record, self._writer.chunks_of(twin.path))
            else:
                record = self._read_afresh(visit, record)
        except SkippedError as error:
            record = seen._replace(state=State.SKIPPED, reason=error.reason)
            self._writer.replace_chunks(record, ())
        except (FailedError, *_BUGS) as error:
            reason = error.reason if isinstance(error, FailedError) else f"a bug in ragctl: {error!a}"
            # The old chunks stay, marked stale: the file may have been caught halfway through a save.
            record = seen._replace(state=State.FAILED, reason=reason, date=known and known.date)
            if known and known.extractor < 0 < seen.extractor:  # unless they may hold secrets
                self._writer.replace_chunks(record, ())
            else:
                self._writer.put_file(record)
            self._result.partial = True
        was_indexed = known is not None and known.state is State.INDEXED
        if record.state is State.INDEXED:
            self._result.updated += was_indexed
            self._result.added += not was_indexed
        elif record.state is State.SKIPPED:
            self._result.removed += was_indexed
        return record

    def _read_afresh(self, visit: Visit, record: FileRecord) -> FileRecord:
        (read, facts), writer = self._executor.read(visit), self._writer
        with closing(read):
            chunks = redacted_document(self._guard, list(read)) if self._guard.redacts else read
            if not _is_large(visit):
                return self._complete(writer.replace_chunks(record, chunks), facts(), record)
            writer.write_draft(visit.path, chunks)
        with writer.transaction():
            return self._complete(writer.adopt_draft(record), facts(), record)

    def _complete(self, chunk_count: int, facts: Facts, record: FileRecord) -> FileRecord:
        state = State.SKIPPED if facts.gaps and not chunk_count else State.INDEXED
        whole = record._replace(state=state, reason=facts.gaps, date=facts.date, scans=facts.scans)
        if whole != record:
            self._writer.put_file(whole)
        return whole

    def _twin(self, visit: Visit, seen: FileRecord) -> FileRecord | None:
        """An identical file in the index, whose name gives the same format and date, so its chunks will do."""

        def told_by_name(path: str) -> tuple[list[str], str | None]:
            return PurePath(path.lower()).suffixes, date_in(os.path.basename(path))

        twins = self._writer.files_with_digest(seen.digest) if seen.digest else ()
        alike = (
            twin
            for twin in twins
            if twin.path != seen.path and told_by_name(twin.path) == told_by_name(seen.path)
        )
        return next((twin for twin in alike if is_current(twin, seen, visit, self._chunked_for)), None)

    def _note_unreadable(self, problem: FileProblem) -> None:
        """Keep what the index has, and try again next run. Only a new error makes the run partial."""
        known = self._writer.file(problem.path) or FileRecord(problem.path)
        self._result.failed.append(problem)
        if known.read_error != problem.reason:
            self._writer.put_file(known._replace(read_error=problem.reason))
            self._result.partial = True
