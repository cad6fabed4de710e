"""Text from pictures, through the optional rapidocr and the models that come in its wheel."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ragctl.host.capacity import usable_cores

if TYPE_CHECKING:
    from PIL.Image import Image

    from ragctl.extract.pdf.page import Page

LONGEST_SIDE = 2000  # pixels: rapidocr shrinks anything larger
_SHORTEST_SIDE = 12  # an icon or a rule holds no text


def recognise(image: "Image", number: int, scale: float = 1) -> "Page":
    """`scale` is how many pixels make one of the page's units."""
    from statistics import median

    from ragctl.extract.pdf.page import Page, Span
    from ragctl.extract.pdf.spelling import plain

    page = Page(number, [], 0, image.height / scale, is_recognised=True)
    if min(image.size) < _SHORTEST_SIDE:
        return page
    found = _engine()(image.convert("RGB"))
    texts = [plain(text) for text in getattr(found, "txts", None) or ()]
    boxes = [(box.min(axis=0) / scale, box.max(axis=0) / scale) for box in found.boxes] if texts else []
    # A box's height follows its letters and its slant more than its type, so all get the usual one.
    size = max(0.8 * float(median([end[1] - start[1] for start, end in boxes] or [0])), 1)
    for text, ((left, top), (right, bottom)) in zip(texts, boxes, strict=True):
        if text:
            page.spans.append(Span(text, float(left), float(right), float(top + bottom) / 2, size))
    return page


@cache
def _engine() -> Any:
    import rapidocr

    params: dict[str, object] = {"EngineConfig.onnxruntime.intra_op_num_threads": usable_cores()}
    # rapidocr downloads any model whose path it is not given.
    for stage in ("Det", "Cls", "Rec"):
        bundled = sorted((Path(rapidocr.__file__).parent / "models").glob(f"*_{stage.lower()}*.onnx"))
        if not bundled:
            raise ImportError("rapidocr is installed without its models")
        params[f"{stage}.model_path"] = str(bundled[-1])
    return rapidocr.RapidOCR(params=params)
