"""What was typed, ticked or chosen in a form, each value put beside its label."""

import ctypes
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from ragctl.extract.pdf.glyphs import upright
from ragctl.extract.pdf.page import Page, Span
from ragctl.extract.pdf.spelling import plain

_BOXES = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_CHOICES = (raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX)
_HIDDEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_PASSWORD = 1 << 13
_BLANK = re.compile(r"\s*(?:_{3,}|\.{4,}|…{2,})\s*$")
_SIZE = 10.0


class _Field(NamedTuple):
    value: str
    name: str  # for where no label is printed
    is_box: bool
    left: float
    right: float
    top: float
    bottom: float


def fill_in(page: Page, source: pdfium.PdfPage, turns: int) -> None:
    fields = sorted(_fields(source, turns), key=lambda field: (field.left, field.top))
    labels = [_label(field, page.spans) for field in fields]
    claims = Counter(labels)
    for field, label in zip(fields, labels, strict=True):
        # Several fields beside or under one label are a table's cells.
        if label is None or claims[label] > 1 or _is_walled_off(field, label, page):
            _insert(page, field, label)
            continue
        words = _BLANK.sub("", label.text) or field.name
        if field.is_box:
            label.text = f"{field.value} {words}"
        elif field.value:
            label.text = f"{words}{'' if words.endswith((':', '?')) else ':'} {field.value}"
        label.is_field, label.bold = True, False


def _label(field: _Field, labels: list[Span]) -> Span | None:
    """A box's label follows it closely. Any other is to the left, or else just above or below."""
    beside = [span for span in labels if field.top - 2 < span.baseline - 0.3 * span.size < field.bottom + 2]
    after = [span for span in beside if -3 < span.left - field.right < 2.5 * span.size]
    if field.is_box and after:
        return min(after, key=lambda span: span.left)
    in_line = [span for span in labels if span.overlaps(field.left, field.right)]
    above = [span for span in in_line if -2 < field.top - span.baseline < 1.5 * span.size]
    if before := [span for span in beside if span.left < field.left]:
        return max(before, key=lambda span: span.left)
    below = [span for span in in_line if 0 < span.baseline - field.bottom < 1.3 * span.size]
    return min(above or below, key=lambda span: abs(span.left - field.left), default=None)


def _is_walled_off(field: _Field, label: Span, page: Page) -> bool:
    """Whether the two are in different cells of a table. A field's own border is no wall."""
    walls = page.rules.vertical
    return any(
        label.right <= wall.at <= field.left + 2
        and wall.start < field.top - 8 < field.bottom + 8 < wall.end + 16
        for wall in walls
        if wall.covers(label.baseline)
    ) and any(wall.at < label.left and wall.covers(label.baseline) for wall in walls)


def _insert(page: Page, field: _Field, label: Span | None) -> None:
    if not field.value:
        return
    text = field.value
    if label is None and field.name:
        text = f"{field.value} {field.name}" if field.is_box else f"{field.name}: {field.value}"
    beside = label is not None and field.top < label.baseline < field.bottom + 2
    baseline = label.baseline if label and beside else min(field.top + 1.2 * _SIZE, field.bottom)
    value = Span(
        text, field.left + 2, field.right - 2, baseline, label.size if label else _SIZE, is_field=not label
    )
    earlier = (
        at
        for at, span in enumerate(page.spans, 1)
        if (span.left < value.left if span.is_level_with(value) else span.baseline < baseline and not beside)
    )
    page.spans.insert(max(earlier, default=0), value)


def _fields(source: pdfium.PdfPage, turns: int) -> Iterator[_Field]:
    for at in range(raw.FPDFPage_GetAnnotCount(source)):
        widget = raw.FPDFPage_GetAnnot(source, at)
        try:
            value = None if raw.FPDFAnnot_GetFlags(widget) & _HIDDEN else _value(source.formenv, widget)
            if value is None:
                continue
            box = raw.FS_RECTF()
            raw.FPDFAnnot_GetRect(widget, box)
            xs, ys = zip(
                upright(box.left, box.top, turns), upright(box.right, box.bottom, turns), strict=True
            )
            name = _string(raw.FPDFAnnot_GetFormFieldAlternateName, source.formenv, widget)
            name = name or _string(raw.FPDFAnnot_GetFormFieldName, source.formenv, widget)
            yield _Field(value, name, value in ("☒", "☐"), min(xs), max(xs), min(ys), max(ys))
        finally:
            raw.FPDFPage_CloseAnnot(widget)


def _value(form: object, widget: object) -> str | None:
    subtype = raw.FPDFAnnot_GetSubtype(widget)
    if subtype == raw.FPDF_ANNOT_FREETEXT:  # how a form without fields gets filled in
        return _string(raw.FPDFAnnot_GetStringValue, widget, b"Contents") or None
    if subtype != raw.FPDF_ANNOT_WIDGET:
        return None
    kind = raw.FPDFAnnot_GetFormFieldType(form, widget)
    if kind in _BOXES:
        return "☒" if raw.FPDFAnnot_IsChecked(form, widget) else "☐"
    if kind in _CHOICES:
        options = range(raw.FPDFAnnot_GetOptionCount(form, widget))
        if chosen := [at for at in options if raw.FPDFAnnot_IsOptionSelected(form, widget, at)]:
            return ", ".join(_string(raw.FPDFAnnot_GetOptionLabel, form, widget, at) for at in chosen)
    elif kind < 0:  # a page copied out of its form keeps its widgets
        return _string(raw.FPDFAnnot_GetStringValue, widget, b"V") or None
    elif kind != raw.FPDF_FORMFIELD_TEXTFIELD or raw.FPDFAnnot_GetFormFieldFlags(form, widget) & _PASSWORD:
        return None
    return _string(raw.FPDFAnnot_GetFormFieldValue, form, widget)


def _string(getter: Any, *arguments: object) -> str:
    size = getter(*arguments, None, 0)
    buffer = (raw.FPDF_WCHAR * (size // 2))()
    getter(*arguments, buffer, ctypes.sizeof(buffer))
    return plain(bytes(buffer).decode("utf-16-le", "replace"))
