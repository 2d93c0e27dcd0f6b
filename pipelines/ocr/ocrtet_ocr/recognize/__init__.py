"""Read the detected lines of pages. `_recognize_page` lists the stages."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from ocrtet import Array
from ocrtet_client import Options
from ocrtet_document.text.embedded import PdfText
from ocrtet_ocr.embedded_text import verify_embedded_text
from ocrtet_ocr.lines import Recognized, RecognizedLine
from ocrtet_ocr.photos.parts import flat_parts, put_together
from ocrtet_ocr.recognize.calibrate import calibrate_page
from ocrtet_ocr.recognize.correct import correct_lines
from ocrtet_ocr.recognize.engine.pooling import Read, read_together, run_pooled
from ocrtet_ocr.recognize.engine.reader import Reader
from ocrtet_ocr.recognize.flag import flag_low_confidence
from ocrtet_ocr.recognize.limits import limit_rereading
from ocrtet_ocr.recognize.orient import orient_lines
from ocrtet_ocr.recognize.orient.rotation import read_every_line
from ocrtet_ocr.recognize.reread import reread_lines
from ocrtet_ocr.recognize.reread.native_forms import read_lookalike_words
from ocrtet_ocr.recognize.result import to_result
from ocrtet_ocr.recognize.route.routing import choose_primary, readers_for, route_by_script
from ocrtet_ocr.recognize.state import PageState
from ocrtet_ocr.recognize.struck_out import mark_struck_out

__all__ = ["DetectedPage", "Reader", "recognize_lines"]


@dataclass(frozen=True, slots=True, eq=False)
class DetectedPage:
    pixels: Array
    quads: Array
    options: Options
    pdf_text: PdfText | None = None


def recognize_lines(
    pages: Sequence[DetectedPage], reader: Reader, others: Sequence[Reader] = ()
) -> list[Recognized]:
    """The pages share the networks' batches, and each gives the result that it would alone.

    `others` are the recognisers for languages that `reader` cannot spell.
    """
    jobs = [partial(_recognize_sheets, page, [reader, *others]) for page in pages]
    return run_pooled(jobs, read_together)


def _recognize_sheets(page: DetectedPage, loaded: Sequence[Reader], read: Read) -> Recognized:
    """Each sheet in a photo is flattened, and read as a page of its own."""
    if page.pdf_text and page.pdf_text.describes(page.pixels):
        return _recognize_page(page, loaded, read)
    sheets = flat_parts(page.pixels, page.quads)
    flat = (DetectedPage(sheet.pixels, sheet.quads, page.options) for sheet in sheets)
    return put_together(page.pixels, sheets, [_recognize_page(x, loaded, read) for x in flat])


def _recognize_page(detected: DetectedPage, loaded: Sequence[Reader], read: Read) -> Recognized:
    pixels, quads, options = detected.pixels, detected.quads, detected.options
    embedded: list[RecognizedLine] = []
    if detected.pdf_text and detected.pdf_text.describes(pixels):
        embedded, quads = verify_embedded_text(detected.pdf_text, pixels, quads, loaded[0], read)
    unread = [
        PageState.start(pixels, quads, options, reader, read, fallback=loaded[0])
        for reader in readers_for(options.language, loaded)
    ]
    if options.mode == "detect" or not len(quads):
        return mark_struck_out(to_result(unread[:1], embedded), pixels)

    page = calibrate_page(choose_primary(unread))
    page = read_every_line(page)
    parts = limit_rereading(route_by_script(page, unread))  # one part for each recogniser
    parts = list(map(read_lookalike_words, parts))  # or their low confidence has them turned over
    parts = [correct_lines(reread_lines(orient_lines(part))) for part in parts]
    parts, warnings = flag_low_confidence(parts, loaded, bool(embedded))
    return mark_struck_out(to_result(parts, embedded, warnings), pixels)
