"""What each file's turn in an index run comes to: the record that is kept of it, and its line in the summary."""

import os
import time
from typing import Protocol

from ragctl.contract.results import FileProblem, IndexResult, IndexStatus
from ragctl.extract import FailedError, Limits, SkippedError
from ragctl.ingest.plan import Plan, Visit
from ragctl.ingest.prepare import Facts, extractor_for
from ragctl.ingest.walk import describe
from ragctl.store.records import FileRecord, State, digest_of

# FAT keeps times to two seconds, so a file written that recently can change again and keep its signature.
_SETTLING_NS = 2 * 10**9
# What an odd file can provoke in the code that reads or stores it. That must not cost the run its other files.
_BUGS = (ArithmeticError, AssertionError, AttributeError, LookupError, RecursionError, TypeError, ValueError)
FAULTS_OF_A_FILE = (SkippedError, FailedError, OSError, *_BUGS)


class Records(Protocol):
    """Of the index that is being written."""

    def file(self, path: str) -> FileRecord | None: ...
    def put_file(self, record: FileRecord) -> object: ...
    def put_without_chunks(self, record: FileRecord) -> None: ...
    def remove_file(self, path: str) -> bool: ...
    def remove_root(self, path: str) -> None: ...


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


def completed(record: FileRecord, chunk_count: int, facts: Facts) -> FileRecord:
    state = State.SKIPPED if facts.gaps and not chunk_count else State.INDEXED
    return record._replace(state=state, reason=facts.gaps, date=facts.date, scans=facts.scans)


class Outcomes:
    def __init__(self, records: Records, result: IndexResult) -> None:
        self._records = records
        self._result = result

    @property
    def has_progressed(self) -> bool:
        return bool(self._result.added or self._result.updated)

    def unchanged(self, seen: FileRecord, known: FileRecord) -> None:
        record = known._replace(signature=seen.signature, settled=seen.settled, read_error=None)
        if record != known:
            self._records.put_file(record)
        self._result.unchanged += record.state is State.INDEXED
        list_problem(record, self._result)

    def stored(self, record: FileRecord, known: FileRecord | None) -> None:
        was_indexed = known is not None and known.state is State.INDEXED
        if record.state is State.INDEXED:
            self._result.updated += was_indexed
            self._result.added += not was_indexed
        elif record.state is State.SKIPPED:
            self._result.removed += was_indexed
        list_problem(record, self._result)

    def failed(self, seen: FileRecord, known: FileRecord | None, error: Exception) -> None:
        """`error` is one of `FAULTS_OF_A_FILE`."""
        if isinstance(error, SkippedError):
            record = seen._replace(state=State.SKIPPED, reason=error.reason)
            self._records.put_without_chunks(record)
        elif isinstance(error, (FailedError, *_BUGS)):
            reason = error.reason if isinstance(error, FailedError) else f"a bug in ragctl: {error!a}"
            # The old chunks stay, marked stale: the file may have been caught halfway through a save.
            record = seen._replace(state=State.FAILED, reason=reason, date=known and known.date)
            if known and known.extractor < 0 < seen.extractor:  # unless they may hold secrets
                self._records.put_without_chunks(record)
            else:
                self._records.put_file(record)
            self._result.partial = True
        else:
            assert isinstance(error, OSError)
            self.not_opened(seen.path, error)
            return
        self.stored(record, known)

    def not_opened(self, path: str, error: OSError) -> None:
        if isinstance(error, FileNotFoundError) and not os.path.lexists(path):
            self._result.deferred += 1  # gone since the walk; the next run puts that to the guard
        else:
            self._note_unreadable(FileProblem(path, describe(error)))

    def finish(self, plan: Plan) -> None:
        """Removals come last, so that a renamed file could still take what it needs from its old name."""
        for problem in plan.unreadable:
            self._note_unreadable(problem)
        for path in plan.removals:
            self._result.removed += self._records.remove_file(path)
        for path in plan.forgotten:
            self._records.remove_root(path)

    def _note_unreadable(self, problem: FileProblem) -> None:
        """Keep what the index has, and try again next run. Only a new error makes the run partial."""
        known = self._records.file(problem.path) or FileRecord(problem.path)
        self._result.failed.append(problem)
        if known.read_error != problem.reason:
            self._records.put_file(known._replace(read_error=problem.reason))
            self._result.partial = True
