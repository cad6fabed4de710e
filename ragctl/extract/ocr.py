"""Text from pictures, through the optional rapidocr."""

from importlib.util import find_spec

from ragctl.contract.errors import missing_extra


def require_ocr() -> None:
    if find_spec("rapidocr") is None:
        raise missing_extra("ocr", "Reading scans and images")
