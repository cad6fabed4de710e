"""Cited answers from a folder of documents, entirely on your machine."""

from ragctl.api import Ragctl
from ragctl.contract import VERSION
from ragctl.contract.errors import BusyError, InputError, PartialError, RagctlError, RefusedError
from ragctl.contract.events import Notice, Progress, drain
from ragctl.contract.requests import (
    AskRequest,
    BuildRequest,
    IndexRequest,
    Mode,
    QueryRequest,
    Retrieval,
    StatusRequest,
    Turn,
)
from ragctl.contract.results import (
    AskResult,
    Citation,
    FileStatus,
    Hit,
    IndexResult,
    IndexStatus,
    ModelsResult,
    QueryResult,
    Statement,
)
from ragctl.contract.timeline import CancelledError

__version__ = VERSION

__all__ = [
    "AskRequest",
    "AskResult",
    "BuildRequest",
    "BusyError",
    "CancelledError",
    "Citation",
    "FileStatus",
    "Hit",
    "IndexRequest",
    "IndexResult",
    "IndexStatus",
    "InputError",
    "Mode",
    "ModelsResult",
    "Notice",
    "PartialError",
    "Progress",
    "QueryRequest",
    "QueryResult",
    "Ragctl",
    "RagctlError",
    "RefusedError",
    "Retrieval",
    "Statement",
    "StatusRequest",
    "Turn",
    "drain",
]
