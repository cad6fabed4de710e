"""The client's pass over the files of a direct run: it sends those that have changed, and files their receipts."""

import secrets
from collections.abc import Callable, Generator, Sequence
from contextlib import closing

import numpy as np
from numpy.typing import NDArray

from ragctl.contract.events import Progress
from ragctl.contract.passages import Chunk
from ragctl.contract.results import IndexResult
from ragctl.extract import Limits
from ragctl.ingest.direct.catalogue import WITHHELD, Catalogue, Text
from ragctl.ingest.direct.delivery import Destination, Label, Receipt, deliver
from ragctl.ingest.direct.dispatch import Dispatch
from ragctl.ingest.executors import Executor, tasks
from ragctl.ingest.outcomes import Outcomes, completed, is_current, observe
from ragctl.ingest.plan import Plan, Visit
from ragctl.ingest.prepare import Facts
from ragctl.store.records import FileRecord, name_terms


class SendingPass:
    def __init__(
        self,
        catalogue: Catalogue,
        dispatch: Dispatch,
        here: Executor,
        destination: Destination,
        limits: Limits,
        chunked_for: str | None,
    ) -> None:
        """A file that cannot be sent is read `here`, and written to `destination`."""
        self.result = IndexResult()
        self._catalogue = catalogue
        self._dispatch = dispatch
        self._here = here
        self._destination = destination
        self._limits = limits
        self._chunked_for = chunked_for
        self._outcomes = Outcomes(catalogue, self.result)
        self._awaited: dict[Label, FileRecord] = {}

    def run(self, plan: Plan, is_due: Callable[[], bool]) -> Generator[Progress, None, None]:
        self.result.unchanged, self.result.skipped = plan.unchanged, plan.skipped
        total, begun, roots = len(plan.visits), 0, [root.path for root in self._catalogue.roots()]
        while (begun < total or self._awaited) and not (is_due() and self._outcomes.has_progressed):
            if begun < total and not self._dispatch.is_full:
                self._visit(plan.visits[begun], roots)
                begun += 1
                continue
            if begun == total:
                self._dispatch.flush()
            for label, outcome in self._dispatch.receipts():
                self._file(self._awaited.pop(label), label, outcome)
            yield Progress("indexing", begun - len(self._awaited), total, "files")
        self.result.deferred += total - begun + len(self._awaited)
        self._outcomes.finish(plan)

    def _visit(self, visit: Visit, roots: Sequence[str]) -> None:
        known = self._catalogue.file(visit.path)
        try:
            seen = observe(visit, known, self._limits)
        except OSError as error:
            self._outcomes.not_opened(visit.path, error)
            return
        is_whole = not self._catalogue.lacks_vectors(visit.path)
        if known and is_whole and is_current(known, seen, visit, self._chunked_for):
            self._outcomes.unchanged(seen, known)
            return
        label = Label(secrets.token_bytes(16), seen.dated, name_terms(visit.path, roots))
        if file := tasks.File.of(visit, self._limits):
            self._awaited[label] = seen
            self._dispatch.add(label, file)
        else:
            outcomes = deliver({label: lambda: self._read_here(visit)}, self._embed_here, self._destination)
            self._file(seen, label, outcomes[label])

    def _file(self, seen: FileRecord, label: Label, outcome: Receipt | Exception) -> None:
        known = self._catalogue.file(seen.path)
        if self._destination.redact and (isinstance(outcome, Exception) or outcome.is_redacted):
            seen = seen._replace(digest=WITHHELD)
        if isinstance(outcome, Exception):
            self._outcomes.failed(seen, known, outcome)
            return
        record = completed(seen._replace(chunked_for=self._chunked_for or ""), outcome.size, outcome.facts)
        self._catalogue.put(record, Text(label.version, outcome.size, outcome.pending))
        self._outcomes.stored(record, known)
        self.result.embedded += outcome.embedded

    def _read_here(self, visit: Visit) -> tuple[list[Chunk], Facts]:
        chunks, facts = self._here.read(visit)
        with closing(chunks):
            return list(chunks), facts()

    def _embed_here(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return self._here.embed(texts)()
