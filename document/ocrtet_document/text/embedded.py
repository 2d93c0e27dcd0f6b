"""A PDF page's embedded text, which the renderer sends to the ensemble as the option `pdf_text`.

The field names are part of the JSON in `OPTIONS` and `SETTINGS`.
"""

from __future__ import annotations

import base64
import math
import zlib

import numpy as np
from pydantic import BaseModel, FiniteFloat, ValidationError

from ocrtet.system.watchdog import report_progress
from ocrtet.tensors import Array
from ocrtet_client.errors import InvalidOptions

_Pair = tuple[FiniteFloat, FiniteFloat]

_MAX_BYTES = 32 << 20  # of JSON, besides the erasures
_MAX_CHARACTERS = 1_000_000
_MOST_FONTS = 2000
_MAX_AREAS = 8
_MAX_COVERAGE = 4  # how many times over the lines, or the areas for OCR, may cover the page
_MIN_THICKNESS = 2  # pixels


class PdfLine(BaseModel):
    quad: tuple[_Pair, _Pair, _Pair, _Pair]
    """In pixels of the rendering, clockwise from the text's own top left."""
    text: str
    """Empty where the font does not say what its glyphs mean, so that OCR must read them."""
    spans: list[_Pair] = []
    """For each character, where it starts and ends, in fractions of the line."""
    fonts: list[int] = []
    """For each character, the number of its font on this page."""
    vertical: bool = False
    size: FiniteFloat = 0
    """The font size, in pixels."""
    bold: bool = False
    italic: bool = False
    monospaced: bool = False
    drawn: bool = True
    """False if the rendering lacks some of its glyphs for want of a font, so OCR cannot read it."""

    @property
    def extent(self) -> tuple[float, float]:
        """Its length along the text, and its thickness."""
        first, second, _, last = self.quad
        across, down = math.dist(first, second), math.dist(first, last)
        return (down, across) if self.vertical else (across, down)

    def fault(self, width: int, height: int) -> str | None:
        """Why it cannot be a line on a page of this size. A real one may overhang a little."""
        first, second, third, last = self.quad
        (length, thickness), diagonal = self.extent, math.hypot(width, height)
        overhang = 2 * thickness
        if not (
            _MIN_THICKNESS <= thickness <= 2 * diagonal and 0.1 < length <= diagonal + 2 * overhang
        ):
            return "a line is too thin, too thick or too long for the page"
        if not all(
            -overhang <= x <= width + overhang and -overhang <= y <= height + overhang
            for x, y in self.quad
        ):
            return "a line lies outside the page"
        # A rectangle's diagonals are equally long, and have the same middle.
        ends = [a + b - c for a, b, c in zip(second, last, first, strict=True)]
        if math.dist(ends, third) + abs(math.dist(first, third) - math.dist(second, last)) > 1:
            return "a line's quad is no rectangle"
        if not 0 <= self.size <= thickness:
            return "a line's type is larger than the line"
        if not all(-1 <= place <= 2 for span in self.spans for place in span):
            return "a character lies outside its line"
        return None


class OcrArea(BaseModel):
    """An area that OCR must read: it has ink that is not embedded text, such as a stamp."""

    left: int
    top: int
    right: int
    bottom: int
    erasure: str = ""
    """The XOR of its pixels with and without the embedded text, deflated and in base64."""

    @classmethod
    def of(cls, area: tuple[int, int, int, int], page: Array, erased: Array) -> OcrArea:
        left, top, right, bottom = area
        bits = page[top:bottom, left:right] ^ erased[top:bottom, left:right]
        packed = zlib.compress(np.ascontiguousarray(bits).data, 1) if bits.any() else b""
        erasure = base64.b64encode(packed).decode()
        return cls(left=left, top=top, right=right, bottom=bottom, erasure=erasure)

    def pixels(self, page: Array) -> Array:
        """The area, without the PDF's text."""
        shown = page[self.top : self.bottom, self.left : self.right]
        if not (self.erasure and shown.size):
            return shown
        try:
            bits = zlib.decompressobj().decompress(base64.b64decode(self.erasure), shown.size)
            return np.asarray(shown ^ np.frombuffer(bits, np.uint8).reshape(shown.shape))
        except (ValueError, zlib.error):
            raise _refusal("an area's erasure does not fit the area") from None


class PdfText(BaseModel):
    checksum: int
    """The checksum of the rendering that the text was compared with."""
    lines: list[PdfLine]
    remainders: list[OcrArea] = []

    @classmethod
    def parse(cls, given: object, width: int, height: int) -> PdfText:
        """Parse the option's JSON, which anyone who can reach Triton may have written.

        Raises `InvalidOptions` unless it could be the text of a page of this size.
        """
        if not isinstance(given, str) or len(given) > _MAX_BYTES + 5 * width * height:
            raise _refusal("it is no string, or is far too long")
        try:
            text = cls.model_validate_json(given)
        except ValidationError:
            raise _refusal("it does not have the gateway's form") from None
        if fault := text.fault(width, height):
            raise _refusal(fault)
        return text

    def fault(self, width: int, height: int) -> str | None:
        """Why it cannot be the text of a page of this size, if it cannot."""
        lines, areas, page = self.lines, self.remainders, width * height
        if sum(max(1, len(x.text), len(x.spans), len(x.fonts)) for x in lines) > _MAX_CHARACTERS:
            return f"it has over {_MAX_CHARACTERS:,} characters"
        if len({font for line in lines for font in line.fonts}) > _MOST_FONTS:
            return f"it has over {_MOST_FONTS:,} fonts"
        for line in lines:
            report_progress()
            if fault := line.fault(width, height):
                return fault
        if sum(min(page, math.prod(line.extent)) for line in lines) > _MAX_COVERAGE * page:
            return f"its lines cover the page more than {_MAX_COVERAGE} times"
        if not all(
            0 <= x.left <= x.right <= width and 0 <= x.top <= x.bottom <= height for x in areas
        ):
            return "an area lies outside the page"
        covered = sum((x.right - x.left) * (x.bottom - x.top) for x in areas)
        if len(areas) > _MAX_AREAS or covered > _MAX_COVERAGE * page:
            return "it has too many areas"
        return None

    def describes(self, page: Array) -> bool:
        """False once a user's step has changed the pixels, perhaps to black something out."""
        return self.checksum == checksum_of(page)


def _refusal(cause: str) -> InvalidOptions:
    return InvalidOptions(f"Option 'pdf_text' is the gateway's, and {cause}; leave it out.")


def checksum_of(page: Array) -> int:
    checksum = len(page)
    for top in range(0, len(page), 256):
        checksum = zlib.crc32(np.ascontiguousarray(page[top : top + 256]).data, checksum)
    return checksum
