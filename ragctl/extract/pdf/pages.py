"""A PDF's pages, outline and date, through PDFium. Pages without a text layer go to OCR."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import date
from typing import IO

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from ragctl.contract.blocks import Block, Kind
from ragctl.extract.limits import FailedError
from ragctl.extract.pdf.document import document_blocks
from ragctl.extract.pdf.drawing import read_rules
from ragctl.extract.pdf.forms import fill_in
from ragctl.extract.pdf.formulas import put_on_the_line
from ragctl.extract.pdf.glyphs import Glyphs, upright
from ragctl.extract.pdf.ocr import LONGEST_SIDE, recognise
from ragctl.extract.pdf.page import Bookmark, Page
from ragctl.extract.pdf.scans import is_scan
from ragctl.extract.pdf.spelling import UNSPACED
from ragctl.extract.pdf.text_layer import read_spans, usual_turns
from ragctl.extract.registry import Options


def read_pages(file: IO[bytes], options: Options) -> Iterator[Block]:
    with closing(_open(file)) as document:
        document.init_forms()
        yield from _modified(document)
        yield from document_blocks(_pages(document, options), len(document))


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


def _modified(document: pdfium.PdfDocument) -> Iterator[Block]:
    for key in ("ModDate", "CreationDate"):
        with suppress(ValueError):
            if day := re.match(r"(?:D:)?(\d{4}-?\d\d-?\d\d)", document.get_metadata_value(key)):
                yield Block(Kind.MODIFIED, date.fromisoformat(day[1]).isoformat())
                return


def _bookmarks(document: pdfium.PdfDocument) -> dict[int, list[Bookmark]]:
    by_page = defaultdict(list)
    for entry in document.get_toc():
        with suppress(UnicodeError):
            if (target := entry.get_dest()) and (index := target.get_index()) is not None:
                by_page[index + 1].append(Bookmark(entry.get_title(), entry.level + 1))
    return by_page


def _pages(document: pdfium.PdfDocument, options: Options) -> Iterator[Page]:
    bookmarks = _bookmarks(document)
    for number in range(1, len(document) + 1):
        with closing(document[number - 1]) as source:
            page = _read_or_recognise(source, number, options)
        page.bookmarks = bookmarks.get(number, [])
        yield page


def _read_or_recognise(source: pdfium.PdfPage, number: int, options: Options) -> Page:
    shown = source.get_rotation()
    page = _read(source, number)
    page.is_unread = is_scan(source, sum(len(span.text) for span in page.spans))
    if page.is_unread and options.ocr:
        source.set_rotation(shown)
        scale = min(LONGEST_SIDE / max(source.get_size()), 4)
        return recognise(source.render(scale=scale).to_pil(), number, scale)
    return page


def _read(source: pdfium.PdfPage, number: int) -> Page:
    """The page's text layers are closed with it."""
    glyphs = Glyphs(source.get_textpage())
    may_be_vertical = not glyphs.text.strip() or (not glyphs.text.isascii() and UNSPACED.search(glyphs.text))
    vertical = bool(may_be_vertical) and _turn_vertical_text(source)
    turns = 3 if vertical else usual_turns(glyphs)
    if vertical or source.get_rotation() != 90 * turns:
        source.set_rotation(90 * turns)  # PDFium orders text by how the page is shown
        glyphs = Glyphs(source.get_textpage())
    rules = read_rules(source, turns)
    put_on_the_line(glyphs, rules.bars, turns)
    spans, asides = read_spans(glyphs, turns, rules.vertical, vertical=vertical)
    left, bottom, right, top = source.get_bbox()
    edges = sorted((upright(left, bottom, turns)[1], upright(right, top, turns)[1]))
    page = Page(number, spans, edges[0], edges[1], rules, asides)
    fill_in(page, source, turns)
    return page


def _turn_vertical_text(page: pdfium.PdfPage) -> bool:
    """If the page is written in columns from the right, readies its text to be read that way."""
    runs = [(run, run.get_bounds()) for run in page.get_objects([raw.FPDF_PAGEOBJ_TEXT])]
    upright = [
        (run, right - left, top - bottom)
        for run, (left, bottom, right, top) in runs
        if not run.get_matrix().b
    ]
    if 2 * sum(height > 3 * width + 10 for _, width, height in upright) <= len(runs):
        return False
    for run, width, _ in upright:
        if width < 0.1:  # its font is missing, and PDFium drops text of no width: a slant gives it some
            run.transform(pdfium.PdfMatrix(c=0.002))
    return True
