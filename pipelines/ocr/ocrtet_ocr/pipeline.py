"""One page from its encoded image to its result, with no server.

`steps.py` runs the same four stages as members of the Triton ensemble.
"""

from __future__ import annotations

from collections.abc import Sequence

from ocrtet import Network
from ocrtet_client import Options, Page
from ocrtet_ocr.detect import detect_lines
from ocrtet_ocr.page import build_page
from ocrtet_ocr.preprocess import decode_page
from ocrtet_ocr.recognize import DetectedPage, Reader, recognize_lines


def read_page(
    image: bytes,
    detector: Network,
    reader: Reader,
    options: Options | None = None,
    others: Sequence[Reader] = (),
) -> Page:
    """`reader` wraps the recogniser; `Reader.open` makes one from catalogue weights.

    `others` are the recognisers for more languages.
    """
    pixels, settings = decode_page(image, options or Options())
    quads = detect_lines(pixels, detector, settings.options, settings.pdf_text)
    detected = DetectedPage(pixels, quads, settings.options, settings.pdf_text)
    (recognized,) = recognize_lines([detected], reader, others)
    return build_page(recognized, settings)
