"""Image files, which only OCR can read. Each page of a TIFF counts."""

from collections.abc import Iterator
from typing import IO, TYPE_CHECKING

from ragctl.contract.blocks import Block, unread_scan
from ragctl.extract.limits import FailedError, SkippedError
from ragctl.extract.registry import Options, register

if TYPE_CHECKING:
    from PIL.Image import Image


@register("image", signature=rb"\x89PNG|\xff\xd8\xff|II\*\0|MM\0\*|GIF8[79]a|RIFF....WEBP|BM....\0\0\0\0")
def read_image(file: IO[bytes], options: Options) -> Iterator[Block]:
    from PIL import Image, ImageSequence, UnidentifiedImageError

    from ragctl.extract.pdf.document import document_blocks
    from ragctl.extract.pdf.ocr import recognise

    if not options.ocr:
        yield unread_scan(1)
        return
    try:
        image = Image.open(file)
    except Image.DecompressionBombError:
        raise SkippedError("an image with too many pixels") from None
    except UnidentifiedImageError:
        raise FailedError("truncated or damaged") from None
    is_book = image.format == "TIFF"
    frames = ImageSequence.Iterator(image) if is_book else [image]
    pages = (recognise(_on_paper(frame), number) for number, frame in enumerate(frames, 1))
    yield from document_blocks(pages, getattr(image, "n_frames", 1) if is_book else 1)


def _on_paper(frame: "Image") -> "Image":
    """Without paper behind it, black text on a transparent ground is black on black."""
    from PIL import Image, ImageOps

    upright = ImageOps.exif_transpose(frame).convert("RGBA")
    return Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright)
