"""A page's characters from pdfium, placed in the pixels of its rendering."""

from __future__ import annotations

import ctypes
import math
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import pypdfium2 as pdfium
from pypdfium2 import raw

from ocrtet_document.pdf.content import UNPAINTED, address_of, font_name, inverted, pixels_to_page
from ocrtet_document.pdf.embedded_text.actual_text import ActualText, take_actual_texts
from ocrtet_document.pdf.embedded_text.characters import (
    COMMON_ASCII,
    is_indic,
    is_like_prose,
    meaning_of,
)

MAX_CHARACTERS = 500_000
WORD_SPACE = 0.17
"""The narrowest space between words, as a fraction of the font size."""
_BOLD = re.compile(r"bold|black|heavy|demi|[-,]medi(?!um)|cmbx|sfbx|-bd|simhei", re.IGNORECASE)
_ITALIC = re.compile(r"ital|obli|-\w*it$|cmti|sfti", re.IGNORECASE)
_MONOSPACED = re.compile(r"courier|mono(?!type)|monl|consol|menlo|cmtt|sftt|code", re.IGNORECASE)


SIMPLE_STAND_IN, COMPOSITE_STAND_IN = "~simple-blocks", "~composite-blocks"
"""One of these ends the name of a font whose glyphs `font_repair` has replaced with blocks."""


class UnusableText(Exception):
    """OCR must read the whole page. The message says why, and goes into a warning."""


@dataclass(frozen=True, slots=True)
class Font:
    number: int
    name: str
    bold: bool
    italic: bool
    monospaced: bool
    stand_in: str
    """`SIMPLE_STAND_IN`, `COMPOSITE_STAND_IN`, or empty for a font of the PDF's own."""


@dataclass(frozen=True, slots=True)
class TextStyle:
    """What the characters of one text object share."""

    font: Font
    size: float
    """In pixels."""
    stretch: float
    """How much wider the glyphs are drawn than the font has them."""
    angle: float
    """Radians, clockwise."""
    colour: tuple[int, ...] | None
    """The fill colour, or None unless the text is only filled."""
    bold: bool
    text_object: int
    """Its address."""
    actual_text: ActualText | None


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
    is_drawn: bool = True
    """False if the page's rendering lacks it, for want of its font."""


def box_around(glyphs: Iterable[Glyph]) -> tuple[int, int, int, int]:
    lefts, tops, rights, bottoms = zip(*(glyph.box for glyph in glyphs), strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def glyphs_of(page: pdfium.PdfPage, width: int, height: int) -> list[Glyph]:
    """In the PDF's order, without spaces and without text that is not painted."""
    reader = _GlyphReader(page, width, height)
    text = page.get_textpage()
    handle, count = text.raw, text.count_chars()
    if count > MAX_CHARACTERS:
        raise UnusableText(f"it has over {MAX_CHARACTERS:,} characters")
    glyphs: list[Glyph] = []
    unmapped: dict[Font, list[tuple[Glyph, int]]] = defaultdict(list)
    after_space = after_break = False
    for index in range(count):
        code = raw.FPDFText_GetUnicode(handle, index)
        if code < 0x3001 and chr(code).isspace() and code not in range(0x1C, 0x20):
            after_break, after_space = (
                True,
                after_space or not raw.FPDFText_IsGenerated(handle, index),
            )
        elif style := reader.style(handle, index):
            if is_unmapped := raw.FPDFText_HasUnicodeMapError(handle, index) == 1:
                meaning = None
            elif code == 2 and raw.FPDFText_IsHyphen(handle, index):
                meaning = "-"
            else:
                meaning = meaning_of(code, style.font.name)
            if meaning != "":
                may_overhang = is_indic(meaning) or (meaning is None and bool(style.actual_text))
                place = reader.place(handle, index, style, may_overhang)
                glyphs.append(Glyph(meaning, style, *place, after_space, after_break))
                if is_unmapped:
                    unmapped[style.font].append((glyphs[-1], code))
                after_space = after_break = False
    text.close()
    for coded in unmapped.values():
        _take_codes_as_ascii(coded)
    return glyphs


def _take_codes_as_ascii(coded: list[tuple[Glyph, int]]) -> None:
    """For a font with no mapping whose codes spell prose, as those of TeX's bitmap fonts do."""
    texts = [chr(code) if code in COMMON_ASCII else None for _, code in coded]
    spelled = (
        " " * glyph.after_break + (x or "") for (glyph, _), x in zip(coded, texts, strict=True)
    )
    if is_like_prose("".join(spelled)):
        for (glyph, _), text in zip(coded, texts, strict=True):
            glyph.text = text


class _GlyphReader:
    """Looks up the style and the position of characters. Each style is read only once."""

    def __init__(self, page: pdfium.PdfPage, width: int, height: int) -> None:
        to_page = pixels_to_page(width, height, page.get_bbox(), page.get_rotation())
        self._matrix: list[float] = inverted(to_page).ravel().tolist()
        self._actual_texts = take_actual_texts(page)
        self._styles: dict[int, TextStyle | None] = {}
        self._fonts: dict[int, Font] = {}
        self._numbers = [ctypes.c_double() for _ in range(4)]
        self._rectangle = raw.FS_RECTF()

    def style(self, handle: object, index: int) -> TextStyle | None:
        item = raw.FPDFText_GetTextObject(handle, index)
        if not item:
            return None
        address = address_of(item)
        if address not in self._styles:
            self._styles[address] = self._new_style(handle, index, item)
        return self._styles[address]

    def place(
        self, handle: object, index: int, style: TextStyle, may_overhang: bool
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
        if may_overhang and abs(cos * sin) < 0.01:
            # The cell takes in ink to the left of the origin too, so its middle tells nothing.
            corners = self._pixel(cell.left, cell.top), self._pixel(cell.right, cell.bottom)
            end = max(start, *(x * cos + y * sin for x, y in corners))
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
            stretch=math.hypot(*along) ** 2 / area,
            angle=round(math.atan2(along[1], along[0]), 3),
            colour=tuple(x.value for x in colour[:3]) if known else None,
            bold=font.bold or mode == raw.FPDF_TEXTRENDERMODE_FILL_STROKE,
            text_object=address_of(item),
            actual_text=self._actual_texts.get(address_of(item)),
        )

    def _font(self, font: ctypes._Pointer[ctypes.Structure]) -> Font:
        address = address_of(font)
        if address not in self._fonts:
            name = font_name(font).rpartition("+")[2]
            stand_in = next(filter(name.endswith, (SIMPLE_STAND_IN, COMPOSITE_STAND_IN)), "")
            bold, italic, monospaced = (
                bool(pattern.search(name)) for pattern in (_BOLD, _ITALIC, _MONOSPACED)
            )
            self._fonts[address] = Font(len(self._fonts), name, bold, italic, monospaced, stand_in)
        return self._fonts[address]
