"""The level and plumb lines that are drawn on a page, borders of boxes included."""

import ctypes
from collections.abc import Iterator
from itertools import pairwise

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from ragctl.extract.pdf.glyphs import upright
from ragctl.extract.pdf.page import Rule, Rules

_THIN, _HAIR = 3.0, 0.7  # points
_MAX_SEGMENTS = 20_000  # more on one page is a map or a plan
_MAX_RULES = 600
_MAX_NESTING = 4

_Point = tuple[float, float]


def read_rules(page: pdfium.PdfPage, turns: int) -> Rules:
    horizontal, vertical = [], []
    parts = [raw.FPDFPage_GetObject(page.raw, at) for at in range(raw.FPDFPage_CountObjects(page.raw))]
    for count, (start, end) in enumerate(_strokes(parts, pdfium.PdfMatrix(), 0)):
        if count > _MAX_SEGMENTS:
            return Rules()
        (x0, y0), (x1, y1) = upright(*start, turns), upright(*end, turns)
        if abs(y1 - y0) < 1 and abs(x1 - x0) > _THIN:
            horizontal.append(Rule(y0, min(x0, x1), max(x0, x1)))
        elif abs(x1 - x0) < 1 and abs(y1 - y0) > _THIN:
            vertical.append(Rule(x0, min(y0, y1), max(y0, y1)))
    rules = Rules(_merged(horizontal), _merged(vertical), _merged(horizontal, _HAIR)[:_MAX_RULES])
    return rules if len(rules.horizontal) + len(rules.vertical) <= _MAX_RULES else Rules()


def _strokes(parts: list[object], outer: pdfium.PdfMatrix, depth: int) -> Iterator[tuple[_Point, _Point]]:
    for part in parts:
        kind = raw.FPDFPageObj_GetType(part)
        if kind not in (raw.FPDF_PAGEOBJ_PATH, raw.FPDF_PAGEOBJ_FORM):
            continue
        own = raw.FS_MATRIX()
        raw.FPDFPageObj_GetMatrix(part, own)
        matrix = pdfium.PdfMatrix.from_raw(own).multiply(outer)
        if kind == raw.FPDF_PAGEOBJ_PATH:
            yield from _sides(part, matrix)
        elif depth < _MAX_NESTING:
            inner = [raw.FPDFFormObj_GetObject(part, at) for at in range(raw.FPDFFormObj_CountObjects(part))]
            yield from _strokes(inner, matrix, depth + 1)


def _sides(path: object, matrix: pdfium.PdfMatrix) -> Iterator[tuple[_Point, _Point]]:
    """A path's straight sides, if it is stroked or is a thin bar. Shading behind text has no edges."""
    fill, stroked, x, y = ctypes.c_int(), ctypes.c_int(), ctypes.c_float(), ctypes.c_float()
    raw.FPDFPath_GetDrawMode(path, fill, stroked)
    figures: list[list[_Point]] = []
    for at in range(min(raw.FPDFPath_CountSegments(path), _MAX_SEGMENTS)):
        segment = raw.FPDFPath_GetPathSegment(path, at)
        kind = raw.FPDFPathSegment_GetType(segment)
        if kind == raw.FPDF_SEGMENT_BEZIERTO and not stroked.value:
            return
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        if kind != raw.FPDF_SEGMENT_LINETO or not figures:
            figures.append([])
        figures[-1].append(matrix.on_point(x.value, y.value))
    for points in figures:
        if stroked.value or min(max(axis) - min(axis) for axis in zip(*points, strict=True)) <= _THIN:
            yield from pairwise(points)


def _merged(rules: list[Rule], slack: float = _THIN) -> list[Rule]:
    """One rule for those that touch end to end, or lie side by side as a double rule's do."""
    snapped: list[Rule] = []
    for rule in sorted(rules):
        snapped.append(
            rule._replace(at=snapped[-1].at) if snapped and rule.at - snapped[-1].at <= slack else rule
        )
    merged: list[Rule] = []
    for rule in sorted(snapped):
        if merged and merged[-1].at == rule.at and merged[-1].covers(rule.start, slack):
            merged[-1] = merged[-1]._replace(end=max(merged[-1].end, rule.end))
        else:
            merged.append(rule)
    return merged
