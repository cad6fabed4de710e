"""Files in, blocks out. A format's library is imported only when a file needs it."""

from ragctl.extract.charset import require_encoding
from ragctl.extract.extractor import Extractor
from ragctl.extract.limits import FailedError, Limits, SkippedError
from ragctl.extract.ocr import require_ocr

__all__ = ["Extractor", "FailedError", "Limits", "SkippedError", "require_encoding", "require_ocr"]
