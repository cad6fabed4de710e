"""How much one file may cost, and the two ways in which a file is turned down."""

from dataclasses import dataclass

MIB = 1 << 20
MAX_NESTING = 4  # archives, compressed files and mail inside one another: a .tar.gz is two
MAX_MEMBERS = 10_000  # of an archive, those of the archives inside it included
MAX_MEMBER_BYTES = 256 * MIB  # a member is unpacked into memory, and never to disk


@dataclass(frozen=True)
class Limits:
    max_bytes: int = 512 * MIB
    max_inflated_bytes: int = 1024 * MIB  # of an archive's members, and of the text that comes out
    seconds: float = 120.0  # for each page, message or member, and in a long one for each batch of its text
    memory_bytes: int = 2048 * MIB


class ExtractionError(Exception):
    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


class SkippedError(ExtractionError):
    """The file is not a document, or is past a size limit. Nothing is wrong with it."""


class FailedError(ExtractionError):
    """The file is a document that cannot be read. Trying again will not help until it changes."""


class NotADocumentError(SkippedError):
    """Nobody expects the file to be read, so inside another it goes unmentioned."""

    def __init__(self, reason: str = "not a document") -> None:
        super().__init__(reason)


class PastLimitError(SkippedError):
    """An archive as a whole is too deep, too full or too large."""


class Allowance:
    """What one file may still unpack, at whatever depth."""

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = self.bytes_left = max_bytes
        self._members_left = MAX_MEMBERS

    def spend(self, size: int, members: int = 0) -> None:
        if size > self.bytes_left:
            raise PastLimitError(f"inflates past the limit of {size_in_words(self._max_bytes)}")
        if members > self._members_left:
            raise PastLimitError(f"holds more than the limit of {MAX_MEMBERS:,} files")
        self.bytes_left -= size
        self._members_left -= members


def size_in_words(size: int) -> str:
    return f"{size / MIB:,.0f} MiB" if size >= MIB else f"{size:,} bytes"
