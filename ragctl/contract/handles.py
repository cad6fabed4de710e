"""The opaque ids of files and passages. A client gives one back, and so never has to name a path."""

import hashlib
import os
import re
from typing import NamedTuple

from ragctl.contract.errors import InputError
from ragctl.contract.passages import Passage

_FILE_ID = "[0-9a-f]{20}"
_PASSAGE_ID = rf"({_FILE_ID})-([0-9]{{1,18}})-([0-9]{{1,9}})-([0-9]{{1,9}})"


class Place(NamedTuple):
    file_id: str
    chunk_id: int
    start: int  # of the stretch that was quoted, in the chunk's text as redacted
    end: int


def file_id(path: str) -> str:
    """It outlives re-indexing, and unlike a row's number never comes to mean another file."""
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:20]


def passage_id(passage: Passage, start: int, end: int) -> str:
    return f"{file_id(passage.path)}-{passage.id}-{start}-{end}"


def place_of(id_: str) -> Place:
    file, *numbers = _parsed(_PASSAGE_ID, id_, "a passage", "the `id` of a citation or a hit").groups()
    return Place(file, *map(int, numbers))


def require_file_id(id_: str) -> None:
    _parsed(_FILE_ID, id_, "a file", "the `file_id` of a citation or a hit, or the `id` of a listed file")


def _parsed(pattern: str, id_: str, what: str, source: str) -> re.Match[str]:
    if match := re.fullmatch(pattern, id_):
        return match
    raise InputError("bad_id", f"That is not the id of {what}.", f"Give {source}.")
