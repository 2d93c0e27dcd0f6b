"""A PDF page's own text, on its way from the gateway's renderer to the ensemble's steps."""

from __future__ import annotations

import base64
import zlib

import numpy as np
from pydantic import BaseModel, FiniteFloat

from ocrtet.tensors import Array
from ocrtet_client.errors import InvalidOptions

_Pair = tuple[FiniteFloat, FiniteFloat]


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
    """Of its type, in pixels."""
    bold: bool = False
    italic: bool = False
    monospaced: bool = False


class Remainder(BaseModel):
    """An area with ink that the text does not explain, such as a pasted scan or a stamp."""

    left: int
    top: int
    right: int
    bottom: int
    erasure: str = ""
    """The bits that change when the PDF's text is taken out of it, deflated and in base64."""

    @classmethod
    def of(cls, area: tuple[int, int, int, int], page: Array, erased: Array) -> Remainder:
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
            raise InvalidOptions("Option 'pdf_text' is the gateway's; leave it out.") from None


class PdfText(BaseModel):
    checksum: int
    """Of the pixels that it was checked against."""
    lines: list[PdfLine]
    remainders: list[Remainder] = []

    def describes(self, page: Array) -> bool:
        """False once a user's step has changed the pixels, perhaps to black something out."""
        return self.checksum == checksum_of(page)


def checksum_of(page: Array) -> int:
    checksum = len(page)
    for top in range(0, len(page), 256):
        checksum = zlib.crc32(np.ascontiguousarray(page[top : top + 256]).data, checksum)
    return checksum
