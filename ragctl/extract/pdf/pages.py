"""PDF pages as positioned lines, through PDFium. Pages without a text layer go to OCR."""

import ctypes
import math
import os
import re
from collections.abc import Iterator
from contextlib import closing
from typing import IO

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from ragctl.contract.blocks import Block, Kind, unread_scan
from ragctl.extract.limits import FailedError
from ragctl.extract.pdf.layout import UNSPACED, Line, page_blocks
from ragctl.extract.pdf.ocr import LONGEST_SIDE, recognise
from ragctl.extract.registry import Options

# PDFium puts U+FFFE in place of a hyphen at the end of a line, and of the line break too.
_LINE = re.compile(r"[^\s\ufffe][^\r\n\ufffe]*\ufffe?")
_STAMP_CHARS = 60  # a scanner's or an archive's stamp does not make a text layer
_OUTLINED_TEXT_PATHS = 200


def read_pages(file: IO[bytes], options: Options) -> Iterator[Block]:
    with closing(_open(file)) as document:
        for number in range(1, len(document) + 1):
            yield Block(Kind.PROSE, "", page=number)  # restarts the clock, even if the page is blank
            with closing(document[number - 1]) as page:
                yield from _page(page, number, options)


def _open(file: IO[bytes]) -> pdfium.PdfDocument:
    file.seek(max(0, file.seek(0, os.SEEK_END) - 2048))
    ends_properly = b"%%EOF" in file.read()
    try:
        document = pdfium.PdfDocument(file)
    except pdfium.PdfiumError as error:
        if error.err_code == raw.FPDF_ERR_PASSWORD:
            raise FailedError("needs a password") from None
        if error.err_code == raw.FPDF_ERR_SECURITY:
            raise FailedError("locked by drm") from None
        raise FailedError("damaged" if ends_properly else "truncated") from None
    # PDFium salvages what it can of a cut file, and the missing pages would pass for blank.
    if not ends_properly and not raw.FPDF_DocumentHasValidCrossReferenceTable(document):
        document.close()
        raise FailedError("truncated")
    return document


def _page(page: pdfium.PdfPage, number: int, options: Options) -> Iterator[Block]:
    lines = _lines(page)
    if (not lines or any(UNSPACED.search(line.text) for line in lines)) and _turn_vertical_text(page):
        lines = _lines(page, vertical=True)
    chars = sum(len(line.text) for line in lines)
    scanned = chars < _STAMP_CHARS and _is_picture(page, coverage=0.8 if chars else 0)
    if scanned and options.ocr:
        scale = min(LONGEST_SIDE / max(page.get_size()), 4)
        yield from recognise(page.render(scale=scale).to_pil(), number)
        return
    yield from page_blocks(lines, number)
    if scanned:
        yield unread_scan(number)


def _lines(page: pdfium.PdfPage, *, vertical: bool = False) -> list[Line]:
    with closing(page.get_textpage()) as layer:
        text = layer.get_text_range(errors="replace")
        lines, seen, units = [], 0, 0
        for match in _LINE.finditer(text):
            words = match[0].rstrip()
            units += _utf16_length(text[seen : match.start()])
            seen = match.start()
            last = units + _utf16_length(words) - 1 - words.endswith("\ufffe")
            lines.append(_placed(layer.raw, words.replace("\ufffe", "-"), units, last, vertical))
        return lines


def _placed(layer: object, text: str, first: int, last: int, vertical: bool) -> Line:
    """Measures along the text's own direction, so that turned pages read like upright ones."""
    middle = first + (last - first) // 2
    middle += text[middle - first : middle - first + 1] == " "  # PDFium's own spaces have no font
    start, centre, end = (raw.FPDFText_GetCharIndexFromTextIndex(layer, at) for at in (first, middle, last))
    matrix = raw.FS_MATRIX()
    raw.FPDFText_GetMatrix(layer, centre, matrix)
    size = round(abs(raw.FPDFText_GetFontSize(layer, centre)) * math.hypot(matrix.c, matrix.d), 1) or 1.0
    angle = math.atan2(matrix.b, matrix.a) - (math.pi / 2 if vertical else 0)
    cos, sin = math.cos(angle), math.sin(angle)
    (x0, y0), (x1, y1), (x2, y2) = (_origin(layer, at) for at in (start, centre, end))
    return Line(text, x0 * cos + y0 * sin, x2 * cos + y2 * sin, x1 * sin - y1 * cos, size)


def _origin(layer: object, index: int) -> tuple[float, float]:
    x, y = ctypes.c_double(), ctypes.c_double()
    raw.FPDFText_GetCharOrigin(layer, index, x, y)
    return x.value, y.value


def _utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def _turn_vertical_text(page: pdfium.PdfPage) -> bool:
    """If the page is written in columns from the right, turns it so that PDFium keeps their order."""
    runs = [(run, run.get_bounds()) for run in page.get_objects([raw.FPDF_PAGEOBJ_TEXT])]
    upright = [
        (run, right - left, top - bottom)
        for run, (left, bottom, right, top) in runs
        if not run.get_matrix().b
    ]
    if 2 * sum(height > 3 * width + 10 for _, width, height in upright) <= len(runs):
        return False
    for run, width, _ in upright:
        if (
            width < 0.1
        ):  # its font is missing, and PDFium drops text of no width: a slight slant gives it some
            run.transform(pdfium.PdfMatrix(c=0.002))
    page.set_rotation(270)
    return True


def _is_picture(page: pdfium.PdfPage, coverage: float) -> bool:
    least_area = coverage * math.prod(page.get_size())
    for count, part in enumerate(page.get_objects()):
        if part.type == raw.FPDF_PAGEOBJ_IMAGE:
            left, bottom, right, top = part.get_bounds()
            if (right - left) * (top - bottom) >= least_area:
                return True
        elif not coverage and count > _OUTLINED_TEXT_PATHS:
            return True
    return False
