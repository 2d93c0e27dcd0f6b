"""A page's characters from pdfium, placed in the pixels of its rendering."""

from __future__ import annotations

import ctypes
import math
import re
from dataclasses import dataclass

import pypdfium2 as pdfium
from pypdfium2 import raw

from ocrtet_document.pdf.content import UNPAINTED, font_name, inverted, pixels_to_page
from ocrtet_document.pdf.embedded_text.characters import meaning_of

_MAX_CHARACTERS = 500_000  # a page with more is read from its pixels
_BOLD = re.compile(r"bold|black|heavy|demi|[-,]medi(?!um)|cmbx|sfbx|-bd|simhei", re.IGNORECASE)
_ITALIC = re.compile(r"ital|obli|-\w*it$|cmti|sfti", re.IGNORECASE)
_MONOSPACED = re.compile(r"courier|mono(?!type)|monl|consol|menlo|cmtt|sftt|code", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Font:
    number: int
    name: str
    bold: bool
    italic: bool
    monospaced: bool


@dataclass(frozen=True, slots=True)
class TextStyle:
    """What the characters of one text object share."""

    font: Font
    size: float
    """In pixels."""
    angle: float
    """Radians, clockwise."""
    colour: tuple[int, ...] | None
    """The fill colour, or None unless the text is only filled."""
    bold: bool


@dataclass(slots=True)
class Glyph:
    text: str | None
    """None if the font has no mapping to Unicode for it."""
    style: TextStyle
    start: float
    """`start` and `end` are measured along the text's direction, and `baseline` across it."""
    end: float
    baseline: float
    box: tuple[int, int, int, int]
    """Left, top, right and bottom of its ink on the page."""
    after_space: bool = False
    """Whether the PDF has a space before it."""
    after_break: bool = False
    """Whether pdfium sees a break before it."""


def glyphs_of(page: pdfium.PdfPage, width: int, height: int) -> list[Glyph]:
    """In the PDF's order, without spaces and without text that is not painted."""
    text = page.get_textpage()
    handle, count = text.raw, text.count_chars()
    if count > _MAX_CHARACTERS:
        return []
    reader = _GlyphReader(page, width, height)
    glyphs: list[Glyph] = []
    after_space = after_break = False
    for index in range(count):
        code = raw.FPDFText_GetUnicode(handle, index)
        if code < 0x3001 and chr(code).isspace() and code not in range(0x1C, 0x20):
            after_break, after_space = (
                True,
                after_space or not raw.FPDFText_IsGenerated(handle, index),
            )
        elif style := reader.style(handle, index):
            if raw.FPDFText_HasUnicodeMapError(handle, index) == 1:
                meaning = None
            elif code == 2 and raw.FPDFText_IsHyphen(handle, index):
                meaning = "-"
            else:
                meaning = meaning_of(code, style.font.name)
            if meaning != "":
                place = reader.place(handle, index, style)
                glyphs.append(Glyph(meaning, style, *place, after_space, after_break))
                after_space = after_break = False
    text.close()
    return glyphs


class _GlyphReader:
    """Looks up the style and the position of characters. Each style is read only once."""

    def __init__(self, page: pdfium.PdfPage, width: int, height: int) -> None:
        to_page = pixels_to_page(width, height, page.get_bbox(), page.get_rotation())
        self._matrix: list[float] = inverted(to_page).ravel().tolist()
        self._styles: dict[int, TextStyle | None] = {}
        self._fonts: dict[int, Font] = {}
        self._numbers = [ctypes.c_double() for _ in range(4)]
        self._rectangle = raw.FS_RECTF()

    def style(self, handle: object, index: int) -> TextStyle | None:
        item = raw.FPDFText_GetTextObject(handle, index)
        if not item:
            return None
        address = ctypes.addressof(item.contents)
        if address not in self._styles:
            self._styles[address] = self._new_style(handle, index, item)
        return self._styles[address]

    def place(
        self, handle: object, index: int, style: TextStyle
    ) -> tuple[float, float, float, tuple[int, int, int, int]]:
        """A glyph's `start`, `end`, `baseline` and `box`."""
        a, b, c, d = self._numbers
        raw.FPDFText_GetCharBox(handle, index, a, b, c, d)
        (x0, y0), (x1, y1) = self._pixel(a.value, c.value), self._pixel(b.value, d.value)
        box = int(min(x0, x1)), int(min(y0, y1)), int(max(x0, x1)) + 1, int(max(y0, y1)) + 1
        raw.FPDFText_GetCharOrigin(handle, index, a, b)
        x, y = self._pixel(a.value, b.value)
        cell = self._rectangle
        raw.FPDFText_GetLooseCharBox(handle, index, cell)
        middle_x, middle_y = self._pixel((cell.left + cell.right) / 2, (cell.top + cell.bottom) / 2)
        cos, sin = math.cos(style.angle), math.sin(style.angle)
        start = x * cos + y * sin
        end = max(start, 2 * (middle_x * cos + middle_y * sin) - start)
        return start, end, y * cos - x * sin, box

    def _pixel(self, x: float, y: float) -> tuple[float, float]:
        a, b, c, d, e, f = self._matrix
        across, down = a * x + c * y + e, b * x + d * y + f
        return (across, down) if abs(across) + abs(down) < 1e9 else (-1e9, -1e9)

    def _new_style(self, handle: object, index: int, item: object) -> TextStyle | None:
        mode, matrix = raw.FPDFTextObj_GetTextRenderMode(item), raw.FS_MATRIX()
        raw.FPDFText_GetMatrix(handle, index, matrix)
        size = raw.FPDFText_GetFontSize(handle, index)
        a, b, c, d = (size * x for x in self._matrix[:4])
        along, up = (
            (a * x + c * y, b * x + d * y) for x, y in ((matrix.a, matrix.b), (matrix.c, matrix.d))
        )
        area = float(along[1] * up[0] - along[0] * up[1])  # negative in a mirror
        if mode in UNPAINTED or not 0 < area < math.inf:
            return None
        colour = [ctypes.c_uint() for _ in range(4)]
        known = mode == raw.FPDF_TEXTRENDERMODE_FILL and raw.FPDFText_GetFillColor(
            handle, index, *colour
        )
        font = self._font(raw.FPDFTextObj_GetFont(item))
        return TextStyle(
            font,
            size=area / math.hypot(*along),
            angle=round(math.atan2(along[1], along[0]), 3),
            colour=tuple(x.value for x in colour[:3]) if known else None,
            bold=font.bold or mode == raw.FPDF_TEXTRENDERMODE_FILL_STROKE,
        )

    def _font(self, font: ctypes._Pointer[ctypes.Structure]) -> Font:
        address = ctypes.addressof(font.contents) if font else 0
        if address not in self._fonts:
            name = font_name(font).rpartition("+")[2]
            traits = (bool(pattern.search(name)) for pattern in (_BOLD, _ITALIC, _MONOSPACED))
            self._fonts[address] = Font(len(self._fonts), name, *traits)
        return self._fonts[address]
