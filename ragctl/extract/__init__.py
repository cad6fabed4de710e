"""Files in, blocks out. A format's library is imported only when a file needs it."""

from ragctl.extract.charset import require_encoding
from ragctl.extract.extractor import Extractor, require_ocr
from ragctl.extract.limits import FailedError, Limits, SkippedError

__all__ = ["Extractor", "FailedError", "Limits", "SkippedError", "require_encoding", "require_ocr"]
