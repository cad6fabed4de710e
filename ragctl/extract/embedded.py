"""Files inside files: an archive's members and a message's attachments."""

import io
import re
from collections.abc import Callable, Iterable, Iterator
from typing import IO, NamedTuple

from ragctl.contract.blocks import Block, Kind, heading
from ragctl.extract.limits import (
    MAX_MEMBER_BYTES,
    MAX_NESTING,
    MIB,
    Allowance,
    ExtractionError,
    FailedError,
    PastLimitError,
    SkippedError,
    size_in_words,
)
from ragctl.extract.registry import HEAD_BYTES, Options, identify

# Hidden files, which a walk of the unpacked folder would pass over too, and what systems leave behind.
_JUNK = re.compile(r"(?:^|/)(?:\.[^./]|~\$|__MACOSX/|(?:Thumbs\.db|desktop\.ini)$)")


class Member(NamedTuple):
    path: str
    open: Callable[[], IO[bytes]]


def inside(options: Options) -> Options:
    """The options for what is one level further in."""
    if options.nesting >= MAX_NESTING:
        raise PastLimitError(f"nested deeper than the limit of {MAX_NESTING} archives")
    return options._replace(nesting=options.nesting + 1, allowance=allowance_of(options))


def allowance_of(options: Options) -> Allowance:
    return options.allowance or Allowance(options.max_inflated_bytes)


def name_of(file: IO[bytes]) -> str:
    return re.split(r"[/\\]", str(getattr(file, "name", "")))[-1]


def embedded_blocks(
    name: str, stream: IO[bytes], options: Options, charge: Allowance | None = None
) -> Iterator[Block]:
    """`charge` pays for a stream whose size was not known beforehand."""
    piece = stream.read(HEAD_BYTES)
    form = identify(name, piece)
    if form.name == "image" and not options.ocr:
        raise SkippedError("an image")
    file = io.BytesIO()
    file.name = name
    while piece:
        if charge:
            charge.spend(len(piece))
        file.write(piece)
        if file.tell() > MAX_MEMBER_BYTES:
            raise SkippedError(f"inflates past the limit of {size_in_words(MAX_MEMBER_BYTES)}")
        piece = stream.read(MIB)
    return form.read(file, options)


def under_heading(blocks: Iterable[Block], level: int) -> Iterator[Block]:
    """As part of another file, whose lines and properties are not theirs."""
    for block in blocks:
        if block.kind is not Kind.MODIFIED:
            yield block._replace(lines=None, level=block.level and block.level + level)


def archive_blocks(members: Iterable[Member], options: Options) -> Iterator[Block]:
    """Each member under its path. One that cannot be read is named, and costs the others nothing."""
    any_read, failure = False, ""
    for member in members:
        if _JUNK.search(member.path):
            continue
        title = [Block(Kind.DATE, ""), heading(member.path)]
        try:
            with member.open() as stream:
                for block in under_heading(
                    embedded_blocks(member.path.rpartition("/")[2], stream, options), 1
                ):
                    yield from (*title, block)
                    any_read, title = True, []
        except (PastLimitError, ImportError):
            raise
        except SkippedError:
            continue
        except Exception as error:  # parsers raise all manner of things
            reason = error.reason if isinstance(error, ExtractionError) else "damaged"
            failure = failure or f"{reason} ({member.path})"
            yield from title
    if not any_read:
        raise FailedError(failure) if failure else SkippedError("an archive without documents")
