"""The roots and files of an index that lives in PostgreSQL alone. Changes gather here until they are shown."""

import json
import time
from collections import Counter
from typing import NamedTuple

from ragctl.contract.results import IndexStatus
from ragctl.extract.kept_out import SECRET
from ragctl.ingest.outcomes import list_problem
from ragctl.ingest.status import root_status
from ragctl.store.postgres.offers import Offer
from ragctl.store.postgres.publisher import Publisher
from ragctl.store.postgres.schema import FORMAT
from ragctl.store.postgres.state import Origin
from ragctl.store.records import EmbedderRecord, FileRecord, Root, Signature, State
from ragctl.store.scope import lies_in

# In place of a digest that would confirm a guess at a secret. It holds for as long as the signature does.
WITHHELD = b"withheld"


class Text(NamedTuple):
    """The document that holds a file's chunks."""

    version: bytes | None = None
    size: int = 0
    pending: int = 0


class Catalogue:
    def __init__(self, publisher: Publisher, roots: list[Root], *, embeds: bool) -> None:
        self.totals = Counter[str]()
        self._publisher = publisher
        self._embeds = embeds
        self._roots = {root.path: root for root in roots}
        self._files: dict[str, tuple[FileRecord, Text]] = {}
        self._troubled: dict[str, FileRecord] = {}
        self._changed: set[str] = set()
        for offer in publisher.shown():
            self.put(_record_from(offer), Text(offer.version, offer.size, offer.pending))
        self._changed.clear()

    def roots(self) -> list[Root]:
        return sorted(self._roots.values())

    def put_root(self, root: Root) -> None:
        self._roots[root.path] = root

    def remove_root(self, path: str) -> None:
        del self._roots[path]

    def file(self, path: str) -> FileRecord | None:
        return self._files[path][0] if path in self._files else None

    def text_of(self, path: str) -> Text:
        return self._files[path][1] if path in self._files else Text()

    def lacks_vectors(self, path: str) -> bool:
        return self._embeds and self.text_of(path).pending > 0

    def signatures(self, root: Root, chunked_for: str | None, extractor: int) -> dict[str, Signature | None]:
        """The files in `root`. Those with a signature need no second look while it holds; the rest map to None."""

        def holds(file: FileRecord) -> bool:
            is_whole = not (_is_troubled(file) or self.lacks_vectors(file.path))
            is_alike = (file.encoding, file.extractor) == (root.encoding, extractor)
            return file.settled and is_whole and is_alike and chunked_for in (None, file.chunked_for)

        inside = (file for file, _ in self._files.values() if lies_in(file.path, root.path))
        return {file.path: file.signature if holds(file) else None for file in inside}

    def put(self, record: FileRecord, text: Text) -> None:
        self.remove_file(record.path)
        if SECRET in (record.reason or ""):
            record = record._replace(digest=WITHHELD)
        self._files[record.path] = record, text
        self._count(record, text, 1)
        if _is_troubled(record):
            self._troubled[record.path] = record

    def put_file(self, record: FileRecord) -> None:
        self.put(record, self.text_of(record.path))

    def put_without_chunks(self, record: FileRecord) -> None:
        self.put(record, Text())

    def remove_file(self, path: str) -> bool:
        self._changed.add(path)
        self._troubled.pop(path, None)
        if known := self._files.pop(path, None):
            self._count(*known, -1)
        return known is not None and known[0].state is State.INDEXED

    def start_over(self) -> None:
        """Every file is to be read again, and one that cannot be keeps nothing."""
        for record, _ in list(self._files.values()):
            self.put(record._replace(settled=False, digest=None), Text())

    def show(self, embedder: EmbedderRecord | None, redacted_for: str | None) -> None:
        self._publisher.withdraw([path for path in self._changed if path not in self._files])
        self._publisher.offer(_offer(*self._files[path]) for path in self._changed if path in self._files)
        self._changed.clear()
        files, chunks, pending = (self.totals[name] for name in ("files", "chunks", "pending"))
        roots, name = list(map(root_status, self.roots())), embedder.name if embedder else None
        status = IndexStatus("", FORMAT, name, files, chunks, pending, 0, time.time(), roots, [], [])
        for path in sorted(self._troubled):
            list_problem(self._troubled[path], status)
        self._publisher.show(status, embedder, Origin(self.roots(), redacted_for))

    def _count(self, record: FileRecord, text: Text, sign: int) -> None:
        is_indexed = record.state is State.INDEXED
        self.totals.update(files=sign * is_indexed, chunks=sign * text.size, pending=sign * text.pending)


def _is_troubled(file: FileRecord) -> bool:
    return bool(file.state is not State.INDEXED or file.read_error or file.scans)


def _offer(record: FileRecord, text: Text) -> Offer:
    flat = record._replace(path="", digest=None)._asdict() | {"digest": (record.digest or b"").hex()}
    return Offer.of(record, *text, stale=record.state is not State.INDEXED)._replace(record=json.dumps(flat))


def _record_from(offer: Offer) -> FileRecord:
    assert offer.record, "only a copy has none"
    flat = json.loads(offer.record)
    return FileRecord(**flat)._replace(
        path=offer.path,
        signature=tuple(flat["signature"]),
        digest=bytes.fromhex(flat["digest"]) or None,
        state=State(flat["state"]),
    )
