"""PDFium's facts about many characters at a time, as arrays.

PDFium answers for one character a call. Made from a Python loop through pypdfium2, those calls cost more
than parsing the page, so they are made from `map`, and write straight into an array.
"""

import ctypes
import re
from collections import deque
from functools import cache, lru_cache
from itertools import repeat
from operator import ne
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Indexes = NDArray[np.intp]
_Coordinate = TypeVar("_Coordinate", float, Floats)

_BOLD = re.compile(r"(?i:bold|black|heavy|demi|-medi(?!um))|(?:CM|SF|EC)\w{0,2}BX|CMB\d|-Bd")
_MONOSPACED = re.compile(r"(?i:mono(?!type)|courier|consol|menlo|typewriter|code)|NimbusMon|(?:CM|SF)\w?TT")


def upright(x: _Coordinate, y: _Coordinate, turns: int) -> tuple[_Coordinate, _Coordinate]:
    """PDF's coordinates as a reader's, for text that is turned by so many quarters anticlockwise."""
    cos, sin = ((1, 0), (0, 1), (-1, 0), (0, -1))[turns]
    return x * cos + y * sin, x * sin - y * cos


class Face(NamedTuple):
    bold: bool
    monospaced: bool


class Place(NamedTuple):
    """Where text stands on the upright page."""

    left: float
    right: float
    baseline: float
    size: float


class Glyphs:
    """A page's characters. Positions count the code points of `text`."""

    def __init__(self, layer: pdfium.PdfTextPage) -> None:
        self.text: str = layer.get_text_range(errors="replace")
        self.codes = np.frombuffer(self.text.encode("utf-32-le"), np.uint32)
        self._layer = layer
        self._address = ctypes.cast(layer.raw, ctypes.c_void_p).value
        self._font_names: dict[int | None, str] = {}
        self._moved = np.full((4, len(self.codes)), np.nan)  # the boxes of what was rewritten
        self._origins = np.full((2, len(self.codes)), np.nan)
        self._indexes = np.arange(len(self.codes))
        if layer.count_chars() != len(self.codes):  # PDFium counts UTF-16 units, and characters that it hides
            astral = self.codes > 0xFFFF
            units = (self._indexes + astral.cumsum() - astral).tolist()
            find = _bare("FPDFText_GetCharIndexFromTextIndex", ctypes.c_int)
            self._indexes = np.array(list(map(find, repeat(self._address), units)), np.intp)

    def in_pieces(self) -> NDArray[np.bool_]:
        """For each character, whether its line was drawn as several text objects."""
        inked = np.flatnonzero(self.codes > 32)
        pieces = np.zeros(len(self.codes), bool)
        if len(inked):
            breaks = np.searchsorted(inked, np.flatnonzero(self.codes == ord("\n")))
            firsts = np.unique(np.append(0, breaks[breaks < len(inked)]))
            ends = self.text_objects(inked[firsts]), self.text_objects(inked[np.append(firsts[1:], 0) - 1])
            lengths = np.diff(inked[firsts], append=len(pieces))
            pieces[inked[0] :] = np.repeat(list(map(ne, *ends)), lengths)
        return pieces

    def are_drawn(self, spaces: Indexes) -> NDArray[np.bool_]:
        """Whether each is in the file, and not PDFium's guess at a gap."""
        return ~np.array(self._ask("FPDFText_IsGenerated", ctypes.c_int, spaces), bool)

    def insert_spaces(self, before: Indexes) -> None:
        self.codes = np.insert(self.codes, before, ord(" "))
        self.text = self.codes.tobytes().decode("utf-32-le")
        self._indexes = np.insert(self._indexes, before, self._indexes[before])
        self._origins = np.insert(self._origins, before, np.nan, axis=1)
        self._moved = np.insert(self._moved, before, np.nan, axis=1)

    def rewrite(self, start: int, end: int, text: str, *, like: int, place: Place, turns: int) -> None:
        """Puts `text` at `place`, in the font of the character `like`, for those from `start` to `end`."""
        inked_so_far = np.cumsum([0, *(character != " " for character in text)])
        edges = np.interp(inked_so_far, (0, inked_so_far[-1]), (place.left, place.right))
        baseline = np.full(len(text), place.baseline)
        # Turning coordinates upright twice gives them back.
        origins = upright(edges[:-1], baseline, turns)
        top_left = upright(edges[:-1], baseline - 0.75 * place.size, turns)
        bottom_right = upright(edges[1:], baseline + 0.25 * place.size, turns)

        def spliced(array: NDArray[Any], new: ArrayLike) -> NDArray[Any]:
            return np.concatenate([array[..., :start], new, array[..., end:]], axis=-1)

        self.text = self.text[:start] + text + self.text[end:]
        self.codes = np.frombuffer(self.text.encode("utf-32-le"), np.uint32)
        self._indexes = spliced(self._indexes, np.full(len(text), self._indexes[like]))
        self._origins = spliced(self._origins, origins)
        self._moved = spliced(self._moved, (*top_left, *bottom_right))

    def unmapped(self) -> Indexes:
        """Those whose font does not say what they stand for."""
        errors = self._ask("FPDFText_HasUnicodeMapError", ctypes.c_int, np.arange(len(self.codes)))
        return np.flatnonzero(np.equal(errors, 1))

    def boxes(self, at: Indexes) -> Floats:
        """Left, top, right and bottom of the room that each takes in its line."""
        moved = self._moved[:, at]
        return np.where(np.isnan(moved), self._structs("FPDFText_GetLooseCharBox", at, 4), moved)

    def rights(self, at: Indexes, turns: int) -> Floats:
        """Where the room of each ends on the upright page."""
        boxes = self.boxes(at)
        return np.asarray(upright(boxes[::2], boxes[1::2], turns)[0].max(axis=0))

    def place(self, position: int, turns: int) -> Place:
        at = np.array([position])
        left, baseline = upright(*self.origins(at), turns)
        return Place(left[0], self.rights(at, turns)[0], baseline[0], self.sizes(at)[0])

    def ink_middle(self, position: int, turns: int) -> float:
        """How far down the upright page the middle of its shape is."""
        left, bottom, right, top = self._layer.get_charbox(int(self._indexes[position]))
        return float(upright((left + right) / 2, (bottom + top) / 2, turns)[1])

    def origins(self, at: Indexes) -> tuple[Floats, Floats]:
        unknown = at[np.isnan(self._origins[0, at])]
        found = np.zeros((2, len(unknown)))
        self._write("FPDFText_GetCharOrigin", unknown, *found)
        self._origins[:, unknown] = np.where(np.isfinite(found), found, 0)
        return self._origins[0, at], self._origins[1, at]

    def sizes(self, at: Indexes) -> Floats:
        return self.sizes_and_turns(at)[0]

    def sizes_and_turns(self, at: Indexes) -> tuple[Floats, Indexes]:
        """The size of each one's type, and by how many quarters it is turned anticlockwise."""
        a, b, c, d, _, _ = self._structs("FPDFText_GetMatrix", at, 6)
        sizes = np.abs(self._ask("FPDFText_GetFontSize", ctypes.c_double, at)) * np.hypot(c, d)
        turns = np.rint(np.arctan2(b, a) / (np.pi / 2)).astype(np.intp) % 4
        return np.where(sizes < 0.1, 1.0, sizes.round(1)), turns

    def text_objects(self, at: Indexes) -> list[int | None]:
        """Characters of one object share their font, size and baseline."""
        return self._ask("FPDFText_GetTextObject", ctypes.c_void_p, at)

    def font_names(self, text_objects: list[int | None]) -> list[str]:
        fonts = list(map(_font_of(), text_objects))
        for font in set(fonts) - self._font_names.keys():
            name = ctypes.create_string_buffer(256)
            raw.FPDFFont_GetBaseFontName(ctypes.cast(font or 0, raw.FPDF_FONT), name, len(name))
            self._font_names[font] = name.value.rpartition(b"+")[2].decode("latin-1")
        return [self._font_names[font] for font in fonts]

    def faces(self, text_objects: list[int | None]) -> list[Face]:
        return list(map(_face, self.font_names(text_objects)))

    def _ask(self, name: str, result: type, at: Indexes) -> list[Any]:
        return list(map(_bare(name, result), repeat(self._address), self._indexes[at].tolist()))

    def _structs(self, name: str, at: Indexes, floats: int) -> Floats:
        found = np.zeros((len(at), floats), np.float32)
        self._write(name, at, found)
        return np.where(np.isfinite(found), found, 0).T.astype(np.float64)

    def _write(self, name: str, at: Indexes, *arrays: NDArray[Any]) -> None:
        if len(at):
            slots = [range(a.ctypes.data, a.ctypes.data + a.nbytes, a.nbytes // len(at)) for a in arrays]
            call = _bare(name, ctypes.c_int, len(arrays))
            deque(map(call, repeat(self._address), self._indexes[at].tolist(), *slots), maxlen=0)


@lru_cache
def _face(font: str) -> Face:
    return Face(bool(_BOLD.search(font)), bool(_MONOSPACED.search(font)))


@cache
def _bare(name: str, result: type, outputs: int = 0) -> Any:
    """A function of a text page and an index that takes its pointers as plain addresses."""
    prototype = ctypes.PYFUNCTYPE(result, ctypes.c_void_p, ctypes.c_int, *[ctypes.c_void_p] * outputs)
    return ctypes.cast(getattr(raw, name), prototype)


@cache
def _font_of() -> Any:
    return ctypes.cast(raw.FPDFTextObj_GetFont, ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p))
