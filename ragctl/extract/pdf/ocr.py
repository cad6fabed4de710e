"""Text from pictures, through the optional rapidocr and the models that come in its wheel."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ragctl.contract.blocks import Block
from ragctl.extract.pdf.layout import Line, page_blocks

if TYPE_CHECKING:
    from PIL.Image import Image

LONGEST_SIDE = 2000  # pixels: rapidocr shrinks anything larger
_SHORTEST_SIDE = 12  # an icon or a rule holds no text


def recognise(image: "Image", page: int) -> Iterator[Block]:
    if min(image.size) < _SHORTEST_SIDE:
        return
    found = _engine()(image.convert("RGB"))
    lines = []
    for at, text in enumerate(getattr(found, "txts", None) or ()):
        (left, top), (right, bottom) = found.boxes[at].min(axis=0), found.boxes[at].max(axis=0)
        lines.append(Line(text, left, right, (top + bottom) / 2, max(0.8 * (bottom - top), 1)))
    yield from page_blocks(lines, page, exact_sizes=False)


@cache
def _engine() -> Any:
    import rapidocr

    # rapidocr downloads any model whose path it is not given.
    paths = {}
    for stage in ("Det", "Cls", "Rec"):
        bundled = sorted((Path(rapidocr.__file__).parent / "models").glob(f"*_{stage.lower()}*.onnx"))
        if not bundled:
            raise ImportError("rapidocr is installed without its models")
        paths[f"{stage}.model_path"] = str(bundled[-1])
    return rapidocr.RapidOCR(params=paths)
