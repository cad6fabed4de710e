"""The first pass of an index run: reads files into chunks, which are searchable by keyword once committed."""

import os
import time
from collections import deque
from collections.abc import Callable, Generator
from contextlib import closing
from pathlib import PurePath

from ragctl.contract.events import Progress
from ragctl.contract.results import IndexResult
from ragctl.extract import Limits
from ragctl.ingest.executors import Executor
from ragctl.ingest.outcomes import FAULTS_OF_A_FILE, Outcomes, completed, is_current, observe
from ragctl.ingest.plan import Plan, Visit
from ragctl.ingest.prepare import Facts
from ragctl.store.records import FileRecord, State
from ragctl.store.sqlite.writer import Writer
from ragctl.text.dates import date_in
from ragctl.text.guard import Guard
from ragctl.text.redaction import redacted_document

_COMMIT_SECONDS = 0.5
_MOST_AHEAD = 4096  # files, most of which may need no reading
_LARGE_BYTES = 1 << 20  # such a file can take longer than that, so it is written as a draft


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
        self._outcomes = Outcomes(writer, result)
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
            self._outcomes.finish(plan)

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
        return is_due() and self._outcomes.has_progressed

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
        except OSError as error:
            self._outcomes.not_opened(visit.path, error)
            return
        if known and is_current(known, seen, visit, self._chunked_for):
            self._outcomes.unchanged(seen, known)
            return
        try:
            self._outcomes.stored(self._read(visit, seen), known)
        except FAULTS_OF_A_FILE as error:
            self._outcomes.failed(seen, known, error)

    def _read(self, visit: Visit, seen: FileRecord) -> FileRecord:
        record = seen._replace(state=State.INDEXED, chunked_for=self._chunked_for or "")
        if not (twin := self._twin(visit, seen)):
            return self._read_afresh(visit, record)
        record = record._replace(date=twin.date)
        self._writer.replace_chunks(record, self._writer.chunks_of(twin.path))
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
        if (whole := completed(record, chunk_count, facts)) != record:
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
