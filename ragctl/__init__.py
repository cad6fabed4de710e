"""Cited answers from a folder of documents, entirely on your machine."""

from ragctl.api import Ragctl
from ragctl.contract import VERSION
from ragctl.contract.errors import BusyError, InputError, PartialError, RagctlError, RefusedError
from ragctl.contract.events import Notice, Progress, drain
from ragctl.contract.requests import (
    AskRequest,
    BuildRequest,
    CollectionsRequest,
    FilesRequest,
    IndexRequest,
    Mode,
    OriginalRequest,
    PassageRequest,
    QueryRequest,
    Retrieval,
    StatusRequest,
    SummarizeRequest,
    Turn,
)
from ragctl.contract.results import (
    AskResult,
    Citation,
    Collection,
    CollectionsResult,
    Entry,
    FilesResult,
    FileStatus,
    Hit,
    IndexedFile,
    IndexResult,
    IndexStatus,
    ModelsResult,
    OriginalResult,
    PassageResult,
    QueryResult,
    Statement,
)
from ragctl.contract.timeline import CancelledError
from ragctl.host.cxx_runtime import share_cxx_runtime as _share_cxx_runtime

_share_cxx_runtime()  # before a user's script can import usearch

__version__ = VERSION

__all__ = [
    "AskRequest",
    "AskResult",
    "BuildRequest",
    "BusyError",
    "CancelledError",
    "Citation",
    "Collection",
    "CollectionsRequest",
    "CollectionsResult",
    "Entry",
    "FileStatus",
    "FilesRequest",
    "FilesResult",
    "Hit",
    "IndexRequest",
    "IndexResult",
    "IndexStatus",
    "IndexedFile",
    "InputError",
    "Mode",
    "ModelsResult",
    "Notice",
    "OriginalRequest",
    "OriginalResult",
    "PartialError",
    "PassageRequest",
    "PassageResult",
    "Progress",
    "QueryRequest",
    "QueryResult",
    "Ragctl",
    "RagctlError",
    "RefusedError",
    "Retrieval",
    "Statement",
    "StatusRequest",
    "SummarizeRequest",
    "Turn",
    "drain",
]
