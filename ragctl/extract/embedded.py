"""Files inside files: an archive's members and a message's attachments."""

import io
import re
from collections.abc import Callable, Iterable, Iterator
from typing import IO, NamedTuple

from ragctl.contract.blocks import METADATA, Block, Kind, heading, unread_scan
from ragctl.extract.kept_out import SECRET, KeptOutError, is_private_key, why_kept_out
from ragctl.extract.limits import (
    MAX_MEMBER_BYTES,
    MAX_NESTING,
    MIB,
    Allowance,
    ExtractionError,
    FailedError,
    NotADocumentError,
    PastLimitError,
    SkippedError,
    size_in_words,
)
from ragctl.extract.registry import Options, identify, read_head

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
    if reason := why_kept_out(name, include_secrets=options.include_secrets):
        raise KeptOutError(reason)
    piece = read_head(stream)
    form = identify(name, piece)
    if form.name == "image" and not options.ocr:
        return iter([unread_scan(1)])
    if charge:
        charge.spend(stream.tell() - len(piece))
    file = io.BytesIO()
    file.name = name
    while piece:
        if charge:
            charge.spend(len(piece))
        file.write(piece)
        if file.tell() > MAX_MEMBER_BYTES:
            raise SkippedError(f"inflates past the limit of {size_in_words(MAX_MEMBER_BYTES)}")
        piece = stream.read(MIB)
    if not options.include_secrets and is_private_key(file, form.name):
        raise KeptOutError(SECRET)
    return form.read(file, options)


def under_heading(blocks: Iterable[Block], level: int) -> Iterator[Block]:
    """As part of another file, whose lines and properties are not theirs."""
    for block in blocks:
        if block.kind is not Kind.MODIFIED:
            yield block._replace(lines=None, level=block.level and block.level + level)


def unread(name: str, error: Exception) -> Block:
    reason = error.reason if isinstance(error, ExtractionError) else "damaged"
    return Block(Kind.UNREAD, f"{reason} ({name})")


def archive_blocks(members: Iterable[Member], options: Options) -> Iterator[Block]:
    """Each member under its path. One that cannot be read is reported, and costs the others nothing."""
    any_read = False
    problems: list[ExtractionError] = []
    for member in members:
        if _JUNK.search(member.path):
            continue
        yield Block(Kind.DATE, "")
        title = [heading(member.path)]
        try:
            with member.open() as stream:
                name = member.path.rpartition("/")[2]
                for block in under_heading(embedded_blocks(name, stream, options), 1):
                    if block.kind not in METADATA:
                        yield from title
                        title = []
                    any_read = any_read or not title or block.kind is Kind.SCAN
                    yield block
        except (PastLimitError, ImportError):
            raise
        except NotADocumentError:
            continue
        except KeptOutError as error:
            problems.append(error)
            yield unread(member.path, error)
        except Exception as error:  # parsers raise all manner of things
            report = unread(member.path, error)
            problems.append(FailedError(report.text))
            yield from (*title, report)
    if not any_read:
        raise problems[0] if problems else NotADocumentError("an archive without documents")
