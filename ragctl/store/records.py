"""What the index remembers of its roots, files, embedder and graph."""

import hashlib
import os
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from typing import Any, NamedTuple

from ragctl.contract.errors import RefusedError
from ragctl.contract.passages import Chunk

# Size, modification time and change time. The last one catches an edit that restores the other two.
Signature = tuple[int, int, int]


_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Root(NamedTuple):
    path: str
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    ocr: bool = False
    encoding: str | None = None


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
    extractor: int = 0  # the version of the readers that made its chunks
    date: str | None = None  # the document's own, in ISO 8601

    @property
    def dated(self) -> str:
        """The document's own date, or else the file's."""
        return self.date or (_EPOCH + timedelta(microseconds=self.signature[1] // 1000)).date().isoformat()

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


def signature_of(stat: os.stat_result) -> Signature:
    return stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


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
