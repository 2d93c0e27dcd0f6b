"""An OCRmyPDF plugin that reads with a running server: `--plugin ocrtet_client.ocrmypdf`.

OCRTET_URL and OCRTET_API_KEY name the server. Tesseract need not be installed.
"""

from __future__ import annotations

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from types import SimpleNamespace
from typing import Any

from ocrmypdf import OcrEngine, OrientationConfidence, hookimpl
from ocrmypdf.builtin_plugins import tesseract_ocr
from ocrmypdf.exceptions import BadArgsError, SubprocessOutputError

from ocrtet_client import Client, OcrError, Page

_FOR_TESSERACT = ("user_words", "user_patterns", "tesseract_config", "tesseract_pagesegmode")
_SURE_ORIENTATION = 100  # on Tesseract's scale, where 14 is enough by default


@hookimpl  # type: ignore[untyped-decorator]
def initialize(plugin_manager: Any) -> None:
    """Tesseract's plugin demands its program. Only its options stay, as OCRmyPDF reads those."""
    plugin_manager.set_blocked(tesseract_ocr.__name__)
    if not plugin_manager.has_plugin(name := f"{__name__}.options"):
        hooks = {x: getattr(tesseract_ocr, x) for x in ("register_options", "add_options")}
        plugin_manager.register(SimpleNamespace(**hooks), name)


@hookimpl  # type: ignore[untyped-decorator]
def check_options(options: Any) -> None:
    given = [f"--{x.replace('_', '-')}" for x in _FOR_TESSERACT if getattr(options, x, None)]
    if given := given + ["--pdf-renderer sandwich"] * (options.pdf_renderer == "sandwich"):
        raise BadArgsError(f"{given[0]} is for Tesseract, and ocrtet lacks it; drop it.")


@hookimpl  # type: ignore[untyped-decorator]
def get_ocr_engine(options: Any) -> OcrEngine:
    return None if options and options.ocr_engine == "none" else OcrtetEngine()


@contextmanager
def _client() -> Iterator[Client]:
    """A page that cannot be read ends the run, so that no PDF silently lacks its text."""
    url = os.environ.get("OCRTET_URL", "http://127.0.0.1:8080")
    try:
        with Client(url, api_key=os.environ.get("OCRTET_API_KEY")) as client:
            yield client
    except OcrError as error:
        raise SubprocessOutputError(f"ocrtet: {error}") from None


def _page(image: Path) -> Page:
    with _client() as client:
        return client.read(image).pages[0]


class OcrtetEngine(OcrEngine):  # type: ignore[misc]
    def __str__(self) -> str:
        return "ocrtet"

    @staticmethod
    def version() -> str:
        return "1"

    @staticmethod
    def creator_tag(options: Any) -> str:
        return "ocrtet"

    @staticmethod
    def languages(options: Any) -> set[str]:
        """The server finds each line's script, so any `--language` will do."""
        return set(options.languages)

    @staticmethod
    def get_orientation(input_file: Path, options: Any) -> OrientationConfidence:
        page = _page(input_file)
        return OrientationConfidence(page.angle, _SURE_ORIENTATION * bool(page.lines))

    @staticmethod
    def get_deskew(input_file: Path, options: Any) -> float:
        """The degrees by which to turn the picture anticlockwise."""
        tops = [line.box[:2] for line in _page(input_file).lines if len(line.text) > 5]
        slants = [math.degrees(math.atan2(y1 - y0, x1 - x0)) for (x0, y0), (x1, y1) in tops]
        return median([(slant + 45) % 90 - 45 for slant in slants] or [0.0])

    @staticmethod
    def generate_hocr(input_file: Path, output_hocr: Path, output_text: Path, options: Any) -> None:
        with _client() as client:
            document = client.read(input_file)
            output_hocr.write_bytes(client.export(document, format="hocr"))
        output_text.write_text(document.text, encoding="utf-8")

    @staticmethod
    def generate_pdf(input_file: Path, output_pdf: Path, output_text: Path, options: Any) -> None:
        raise BadArgsError("ocrtet gives hOCR; leave --pdf-renderer at its default.")
