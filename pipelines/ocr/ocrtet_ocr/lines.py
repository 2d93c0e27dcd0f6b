"""The JSON in the public tensors `SETTINGS` and `LINES`."""

from __future__ import annotations

from pydantic import BaseModel, Field

from ocrtet_client import Options, PageWarning
from ocrtet_client.results import Angle, TextSource
from ocrtet_document.text.embedded import PdfText
from ocrtet_ocr.photos.curl import Curl


class Settings(BaseModel):
    """The validated options and the page's facts."""

    options: Options
    width: int
    height: int
    dpi: int | None = None
    warnings: list[PageWarning] = []
    pdf_text: PdfText | None = Field(default=None, exclude_if=lambda text: text is None)


class RecognizedLine(BaseModel):
    quad: list[tuple[float, float]]
    """Clockwise from the text's own top left."""
    text: str
    confidence: float
    spans: list[tuple[float, float]] = []
    """For each character of `text`, where it starts and ends, in fractions of the line."""
    confidences: list[float] = []
    """For each character of `text`."""
    word_confidences: list[float] = Field(default=[], exclude_if=lambda x: not x)
    """For each character, the chance that its word is right. Without it, a word gets the mean of
    `confidences`."""
    vertical: bool = False
    """Upright characters one below another: the spans run down the quad, not along it."""
    corrected: list[int] = []
    """The indices in `text` of the characters that differ from what the recognisers read."""
    struck_out: list[int] = Field(default=[], exclude_if=lambda indices: not indices)
    """The indices in `text` of the characters that have a stroke through them."""
    source: TextSource = "ocr"
    sheet: int = Field(default=0, exclude_if=lambda sheet: not sheet)
    """In a photo of several sheets, the one that it is on, from 1."""
    flat_quad: list[tuple[float, float]] | None = Field(default=None, exclude_if=lambda x: not x)
    """For a bent line, its quad in its sheet's flattened picture. `spans` are fractions of this,
    and `quad` is the rectangle around the whole bend."""


class Recognized(BaseModel):
    angle: Angle = 0
    lines: list[RecognizedLine] = []
    rejected: list[RecognizedLine] = []
    """Those that were left out. They reach no result unless a step moves them to `lines`."""
    curls: dict[int, Curl] = Field(default={}, exclude_if=lambda curls: not curls)
    """For each curled sheet, the mapping from its flattened picture to the page."""
    model: str = ""
    """The name of the weights that read them."""
    warnings: list[PageWarning] = []
