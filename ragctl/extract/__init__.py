"""Files in, blocks out. A format's library is imported only when a file needs it."""

from ragctl.extract.extractor import Extractor, require_ocr
from ragctl.extract.limits import FailedError, Limits, SkippedError

__all__ = ["Extractor", "FailedError", "Limits", "SkippedError", "require_ocr"]
