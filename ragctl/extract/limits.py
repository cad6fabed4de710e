"""How much one file may cost, and the two ways in which a file is turned down."""

from dataclasses import dataclass

MIB = 1 << 20


@dataclass(frozen=True)
class Limits:
    max_bytes: int = 512 * MIB
    max_inflated_bytes: int = 1024 * MIB  # of an archive's members, and of the text that comes out
    seconds: float = 120.0  # for each page, slide or sheet, or for the whole of a file that has none
    memory_bytes: int = 2048 * MIB


class ExtractionError(Exception):
    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


class SkippedError(ExtractionError):
    """The file is not a document, or is past a size limit. Nothing is wrong with it."""


class FailedError(ExtractionError):
    """The file is a document that cannot be read. Trying again will not help until it changes."""


def size_in_words(size: int) -> str:
    return f"{size / MIB:,.0f} MiB" if size >= MIB else f"{size:,} bytes"
