"""What the index remembers of its roots, files, embedder and graph."""

import hashlib
import os
import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from typing import Any, NamedTuple

from ragctl.contract.errors import RefusedError
from ragctl.contract.passages import Chunk
from ragctl.contract.results import FileProblem, IndexStatus, RootStatus
from ragctl.store.scope import lies_in
from ragctl.text.words import index_terms

# Size, modification time and change time. The last one catches an edit that restores the other two.
Signature = tuple[int, int, int]

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MAX_NS = 2**63 - 1  # SQLite's integers hold the years 1678 to 2261
_LAST_NAME = re.compile(r"[^/\\]*$")


class Root(NamedTuple):
    path: str
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    ocr: bool = False
    encoding: str | None = None
    names: tuple[str, ...] = ()  # how it was given: absolute, but with links kept. `path` has them resolved.
    # None in a root from before that was a choice. Its links are not followed, and what came through them stays.
    follow_links: bool | None = False
    include_secrets: bool = False

    def places(self) -> dict[str, tuple[str, ...]]:
        """Where its names lead now, each place with the names that lead there. A broken link changes nothing."""
        places: dict[str, tuple[str, ...]] = {}
        for name in self.names or (self.path,):
            found = next(
                (os.path.realpath(path) for path in (name, self.path) if os.path.exists(path)), self.path
            )
            places[found] = (*places.get(found, ()), name)
        return places

    def is_superseded(self) -> bool:
        """Whether it was given only through links, which now lead elsewhere."""
        return os.path.exists(self.path) and os.path.realpath(self.path) not in self.places()


class State(StrEnum):
    INDEXED = "indexed"
    FAILED = "failed"  # any chunks are those of the last good version
    SKIPPED = "skipped"


class FileRecord(NamedTuple):
    path: str
    signature: Signature = (0, 0, 0)
    settled: bool = False  # false if it was read so soon after a write that another could leave no trace
    digest: bytes | None = None
    state: State = State.FAILED
    reason: str | None = None
    read_error: str | None = None  # why the last attempt could not read it; the rest dates from before that
    chunked_for: str = ""  # the fingerprint of the embedder whose tokenizer measured its chunks
    encoding: str | None = None
    scans: int = 0  # pages or images that await OCR
    extractor: int = 0  # the version of the readers that made its chunks; negated if they let secrets in
    date: str | None = None  # the document's own, in ISO 8601

    @property
    def dated(self) -> str:
        """The document's own date, or else the file's, unless that is out of all range."""
        _, modified, changed = self.signature
        nanoseconds = modified if abs(modified) < _MAX_NS else changed
        return self.date or (_EPOCH + timedelta(microseconds=nanoseconds // 1000)).date().isoformat()

    def is_stale(self) -> bool:
        """Whether the file has changed or vanished since its chunks were made."""
        if self.state is not State.INDEXED:
            return True
        try:
            signature = signature_of(os.stat(self.path))
            if self.settled and signature == self.signature:
                return False
            return signature[0] != self.signature[0] or digest_of(self.path) != self.digest
        except OSError:
            return True


class EmbedderRecord(NamedTuple):
    name: str
    fingerprint: str
    dimensions: int

    def require_match(self, name: str, fingerprint: str) -> None:
        if fingerprint != self.fingerprint:
            given = (
                f"but the {name} now installed has other weights" if name == self.name else f"not with {name}"
            )
            raise RefusedError(
                "model_mismatch",
                f"The index was embedded with {self.name}, {given}.",
                f"Use that model, or embed everything again with: ragctl index --rebuild --embedder {name}",
            )


class GraphRecord(NamedTuple):
    name: str
    watermark: int  # the highest vector id that it covers
    entries: int
    size: int
    crc32: int


FILE_COLUMNS = """path, size, mtime_ns, ctime_ns, settled, digest, state, reason, read_error, chunked_for,
    encoding, scans, extractor, date"""


def owner(path: str, roots: Iterable[Root]) -> Root | None:
    """The innermost root that holds `path`."""
    return max(
        (root for root in roots if lies_in(path, root.path)), key=lambda root: len(root.path), default=None
    )


def name_terms(path: str, roots: Iterable[str]) -> str:
    """The words of a file's name and folders, up to and with its root's. Paths may be another system's."""
    around = [root for root in roots if path.startswith(root) and path[len(root) : len(root) + 1] in "/\\"]
    above = _LAST_NAME.sub("", max(around, key=len, default=path))
    return index_terms(os.path.splitext(path[len(above) :])[0].encode(errors="replace").decode())


def signature_of(stat: os.stat_result) -> Signature:
    modified, changed = stat.st_mtime_ns, stat.st_ctime_ns
    if abs(modified) > _MAX_NS or abs(changed) > _MAX_NS:
        modified, changed = (max(-_MAX_NS, min(time, _MAX_NS)) for time in (modified, changed))
    return stat.st_size, modified, changed


def digest_of(path: str) -> bytes:
    with open(path, "rb") as file:
        digest = hashlib.sha256()
        while piece := file.read(1 << 16):  # `file_digest` clears a large buffer for each file, however small
            digest.update(piece)
    return digest.digest()


def file_to_row(record: FileRecord) -> tuple[Any, ...]:
    return (os.fsencode(record.path), *record.signature, *record[2:])


def file_from_row(row: tuple[Any, ...]) -> FileRecord:
    return FileRecord(os.fsdecode(row[0]), row[1:4], bool(row[4]), row[5], State(row[6]), *row[7:])


def input_hash(chunk: Chunk) -> bytes:
    return hashlib.sha256(chunk.in_context.encode()).digest()[:16]


def status_from(values: dict[str, Any]) -> IndexStatus:
    """From its JSON. A newer ragctl may have written more fields."""
    known = {name: values[name] for name in IndexStatus.__match_args__ if name in values}
    known["roots"] = [
        RootStatus(
            root["path"],
            tuple(root["include"]),
            tuple(root["exclude"]),
            root["ocr"],
            root["encoding"],
            root.get("follow_links", False),
            root.get("include_secrets", False),
        )
        for root in values["roots"]
    ]
    for name in ("failed", "skipped"):
        known[name] = [FileProblem(problem["path"], problem["reason"]) for problem in values[name]]
    return IndexStatus(**known)
