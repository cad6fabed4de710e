"""Cited answers from a folder of documents, entirely on your machine."""

from importlib import import_module
from typing import TYPE_CHECKING

from ragctl.contract import VERSION
from ragctl.host.cxx_runtime import share_cxx_runtime as _share_cxx_runtime

if TYPE_CHECKING:
    from ragctl.api import Ragctl
    from ragctl.contract.browsing import (
        Collection,
        CollectionsResult,
        Entry,
        FilesResult,
        IndexedFile,
        OriginalResult,
        PassageResult,
        RowsResult,
    )
    from ragctl.contract.errors import BusyError, InputError, PartialError, RagctlError, RefusedError
    from ragctl.contract.events import Notice, Progress, drain
    from ragctl.contract.fields import DocumentRow, ExtractResult, Field, FieldType, FieldValue
    from ragctl.contract.requests import (
        AskRequest,
        BuildRequest,
        CollectionsRequest,
        Effort,
        ExtractRequest,
        FilesRequest,
        IndexRequest,
        Mode,
        OriginalRequest,
        PassageRequest,
        PublishRequest,
        QueryRequest,
        Retrieval,
        RowsRequest,
        StatusRequest,
        SummarizeRequest,
        Turn,
    )
    from ragctl.contract.results import (
        AskResult,
        Citation,
        ComputedTable,
        FileStatus,
        Hit,
        IndexResult,
        IndexStatus,
        ModelsResult,
        PublishResult,
        QueryResult,
        Statement,
    )
    from ragctl.contract.timeline import CancelledError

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
    "ComputedTable",
    "DocumentRow",
    "Effort",
    "Entry",
    "ExtractRequest",
    "ExtractResult",
    "Field",
    "FieldType",
    "FieldValue",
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
    "PublishRequest",
    "PublishResult",
    "QueryRequest",
    "QueryResult",
    "Ragctl",
    "RagctlError",
    "RefusedError",
    "Retrieval",
    "RowsRequest",
    "RowsResult",
    "Statement",
    "StatusRequest",
    "SummarizeRequest",
    "Turn",
    "drain",
]

_MODULES = (
    "contract.errors",
    "contract.requests",
    "contract.results",
    "contract.events",
    "contract.browsing",
    "contract.fields",
    "contract.timeline",
    "api",
)


def __getattr__(name: str) -> object:
    """A name is imported when it is first used. Every command starts here, and needs few of them."""
    if name not in __all__:
        raise AttributeError(f"module 'ragctl' has no attribute {name!r}")
    modules = (import_module(f"ragctl.{module}") for module in _MODULES)
    return next(getattr(module, name) for module in modules if hasattr(module, name))


def __dir__() -> list[str]:
    return [*globals(), *__all__]
