"""PDFium's facts about many characters at a time, as arrays.

PDFium answers for one character a call. Made from a Python loop through pypdfium2, those calls cost more
than parsing the page, so they are made from `map`, and write straight into an array.
"""

import ctypes
import re
from collections import deque
from functools import cache
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indexes = NDArray[np.intp]

_BOLD = re.compile(rb"(?i:bold|black|heavy|demi|-medi(?!um))|(?:CM|SF|EC)\w{0,2}BX|CMB\d|-Bd")
_MONOSPACED = re.compile(rb"(?i:mono(?!type)|courier|consol|menlo|typewriter|code)|NimbusMon|(?:CM|SF)\w?TT")


class Face(NamedTuple):
    bold: bool
    monospaced: bool


class Glyphs:
    """A page's characters. Positions count the code points of `text`."""

    def __init__(self, layer: pdfium.PdfTextPage) -> None:
        self.text: str = layer.get_text_range(errors="replace")
        self.codes = np.frombuffer(self.text.encode("utf-32-le"), np.uint32)
        self._layer = layer
        self._address = ctypes.cast(layer.raw, ctypes.c_void_p).value
        self._faces: dict[int | None, Face] = {}
        self._indexes = np.arange(len(self.codes))
        if layer.count_chars() != len(self.codes):  # PDFium counts UTF-16 units, and characters that it hides
            astral = self.codes > 0xFFFF
            units = (self._indexes + astral.cumsum() - astral).tolist()
            find = _bare("FPDFText_GetCharIndexFromTextIndex", ctypes.c_int)
            self._indexes = np.array(list(map(find, repeat(self._address), units)), np.intp)

    def boxes(self, at: Indexes) -> Floats:
        """Left, top, right and bottom of the room that each takes in its line."""
        return self._structs("FPDFText_GetLooseCharBox", at, 4)

    def matrices(self, at: Indexes) -> Floats:
        return self._structs("FPDFText_GetMatrix", at, 6)

    def origins(self, at: Indexes) -> tuple[Floats, Floats]:
        found = np.zeros((2, len(at)))
        self._write("FPDFText_GetCharOrigin", at, *found)
        return found[0], found[1]

    def sizes(self, at: Indexes) -> Floats:
        _, _, c, d, _, _ = self.matrices(at)
        sizes: Floats = np.abs(self._ask("FPDFText_GetFontSize", ctypes.c_double, at)) * np.hypot(c, d)
        return np.where(sizes < 0.1, 1.0, sizes.round(1))

    def text_objects(self, at: Indexes) -> list[int | None]:
        """Characters of one object share their font, size and baseline."""
        return self._ask("FPDFText_GetTextObject", ctypes.c_void_p, at)

    def faces(self, at: Indexes) -> list[Face]:
        fonts = list(map(_font_of(), self.text_objects(at)))
        for font in set(fonts) - self._faces.keys():
            name = ctypes.create_string_buffer(256)
            raw.FPDFFont_GetBaseFontName(ctypes.cast(font or 0, raw.FPDF_FONT), name, len(name))
            family = name.value.rpartition(b"+")[2]
            self._faces[font] = Face(bool(_BOLD.search(family)), bool(_MONOSPACED.search(family)))
        return [self._faces[font] for font in fonts]

    def _ask(self, name: str, result: type, at: Indexes) -> list[Any]:
        return list(map(_bare(name, result), repeat(self._address), self._indexes[at].tolist()))

    def _structs(self, name: str, at: Indexes, floats: int) -> Floats:
        found = np.zeros((len(at), floats), np.float32)
        self._write(name, at, found)
        return np.nan_to_num(found.T.astype(np.float64))

    def _write(self, name: str, at: Indexes, *arrays: NDArray[Any]) -> None:
        if len(at):
            slots = [range(a.ctypes.data, a.ctypes.data + a.nbytes, a.nbytes // len(at)) for a in arrays]
            call = _bare(name, ctypes.c_int, len(arrays))
            deque(map(call, repeat(self._address), self._indexes[at].tolist(), *slots), maxlen=0)


@cache
def _bare(name: str, result: type, outputs: int = 0) -> Any:
    """A function of a text page and an index that takes its pointers as plain addresses."""
    prototype = ctypes.CFUNCTYPE(result, ctypes.c_void_p, ctypes.c_int, *[ctypes.c_void_p] * outputs)
    return ctypes.cast(getattr(raw, name), prototype)


@cache
def _font_of() -> Any:
    return ctypes.cast(raw.FPDFTextObj_GetFont, ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p))
