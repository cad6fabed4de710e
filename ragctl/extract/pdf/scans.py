"""Whether a page's words are in a picture. A stamp or a signing service's footer does not make a text layer."""

import math

import pypdfium2 as pdfium
import pypdfium2.raw as raw

_STAMP_CHARS, _MOST_STAMP_CHARS = 60, 1000  # between the two, the page's look decides
_COVERED = 0.6
_OUTLINED_TEXT_PATHS = 200
_SCALE = 0.75
_PAPER, _INK = 200, 170  # greys
_LEAST_PAPER = 0.7  # a slide's photograph has less
_OTHER_INK = 0.5  # of all; a letterhead has less


def is_scan(page: pdfium.PdfPage, chars: int) -> bool:
    """`chars` is the length of its text layer."""
    if chars > _MOST_STAMP_CHARS:
        return False
    parts = list(page.get_objects())
    boxes = [part.get_bounds() for part in parts if part.type == raw.FPDF_PAGEOBJ_IMAGE]
    if not chars:
        return bool(boxes) or len(parts) > _OUTLINED_TEXT_PATHS
    area = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return area >= _COVERED * math.prod(page.get_size()) and (chars < _STAMP_CHARS or _has_other_ink(page))


def _has_other_ink(page: pdfium.PdfPage) -> bool:
    """Whether it is paper, with much ink where the text layer is not. A recognised scan's text lies over its ink."""
    bitmap, text = page.render(scale=_SCALE, grayscale=True), page.get_textpage()
    image, place = bitmap.to_pil(), bitmap.get_posconv(page).to_bitmap
    greys = image.histogram()
    for at in range(text.count_rects()):
        left, bottom, right, top = text.get_rect(at)
        xs, ys = zip(place(left - 3, bottom - 3), place(right + 3, top + 3), strict=True)
        image.paste(255, (min(xs), min(ys), max(xs), max(ys)))
    ink, other = sum(greys[:_INK]), sum(image.histogram()[:_INK])
    return sum(greys[_PAPER:]) >= _LEAST_PAPER * sum(greys) and other > _OTHER_INK * ink
