"""Searchable PDF: the original pages or image, as they look, under an invisible text layer."""

from __future__ import annotations

import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import pikepdf

from ocrtet_client import BadInput, DamagedFile, Page, Word
from ocrtet_client.exports import WarningTally
from ocrtet_document.export.options import PdfOptions
from ocrtet_document.export.searchable import archive, hidden_text, masking, old_text, signatures
from ocrtet_document.export.searchable.conformance import is_archival
from ocrtet_document.export.searchable.images import draw_image
from ocrtet_document.export.searchable.writer import (
    LARGEST_PAGE,
    SMALLEST_PAGE,
    Writer,
    onto_view,
    pixels_to_page,
)
from ocrtet_document.images.decoding import dpi_of, is_pdf, orientation_of
from ocrtet_document.images.frames import open_page
from ocrtet_document.pdf.rendering import POINTS_PER_INCH, open_pdf
from ocrtet_document.source import Source
from ocrtet_document.text.words import words_of

_ASSUMED_DPI = 96


def searchable_pdf(
    source: Source,
    pages: Iterable[Page],
    options: PdfOptions | None = None,
    warnings: WarningTally | None = None,
) -> bytes:
    """Unless a step masks, a PDF keeps all its pages and parts, and those that were read gain text.

    `pages` is gone through twice, so that a long document need not be in memory at once.
    """
    data, options = source.path.read_bytes(), options or PdfOptions()
    warnings, pages = (
        warnings or WarningTally(),
        list(pages) if isinstance(pages, Iterator) else pages,
    )
    reading = _Reading(pages)
    if not is_pdf(data):
        with pikepdf.new() as pdf:
            reading.warn_of(reading.failed, warnings)
            return _from_images(Writer(pdf, source, options, warnings), reading.pages())
    with _opened(source, data) as pdf:
        writer, is_signed = Writer(pdf, source, options, warnings), signatures.is_signed(pdf)
        unread = set(range(1, len(pdf.pages) + 1)) - reading.read
        is_masked = reading.has_redactions or (reading.may_mask and bool(unread))
        is_converted = options.pdfa and not is_archival(pdf, source)
        if not (is_masked or is_converted):
            _add_text(writer, reading.pages())
            if not writer.changed:
                return data
        if is_signed:
            if not options.break_signature:
                raise signatures.refusal()
            signatures.remove(pdf)
            warnings.add(1, [signatures.REMOVED])
        if is_masked:
            reading.warn_of(unread, warnings)
            return _masked_copy(writer, reading.pages())
        if is_converted:
            archive.convert(writer, reading.pages())
        return writer.saved(**archive.SAVING if is_converted else {})


def check_before_reading(source: Source, options: PdfOptions) -> None:
    """Refuse a signed PDF that must change to become PDF/A, whatever its pages say."""
    if options.pdfa and not options.break_signature:
        with _opened(source, source.path.read_bytes()) as pdf:
            if signatures.is_signed(pdf) and not is_archival(pdf, source):
                raise signatures.refusal()


class _Reading:
    """What must be known of all the pages before the first is written."""

    def __init__(self, pages: Iterable[Page]) -> None:
        self._pages = pages
        self.read: set[int] = set()
        self.failed: set[int] = set()
        self.may_mask = self.has_redactions = False
        for page in pages:
            has_failed = any(warning.code == "page_failed" for warning in page.warnings)
            (self.failed if has_failed or not page.width else self.read).add(page.number)
            self.may_mask |= page.redactions is not None
            self.has_redactions |= bool(page.redactions)
        if self.may_mask and not self.read:
            raise BadInput(
                "No page could be read, so none could be masked and the PDF would be empty; "
                "leave on_error=skip out to see the cause."
            )

    def pages(self) -> Iterator[Page]:
        """Without those that a masking step should have seen and did not."""
        for page in self._pages:
            if not (self.may_mask and page.number in self.failed):
                for line in page.lines:  # a step may have changed a line's text and not its words
                    if "".join(line.text.split()) != "".join(x.text for x in line.words):
                        line.words = [
                            Word(text=x.text, confidence=line.confidence, box=x.box)
                            for x in words_of(line)
                        ]
                yield page

    def warn_of(self, unread: set[int], warnings: WarningTally) -> None:
        for number in sorted(unread) if self.may_mask else ():
            warnings.add(number, [masking.LEFT_OUT])


@contextmanager
def _opened(source: Source, data: bytes) -> Iterator[pikepdf.Pdf]:
    try:
        with pikepdf.open(io.BytesIO(data), password=source.password or "") as pdf:
            yield pdf
    except (pikepdf.PdfError, pikepdf.PasswordError, IndexError) as error:
        raise DamagedFile(
            "The PDF can be read but is too damaged to add text to; print it to a new PDF, "
            "or ask for another format."
        ) from error


def _add_text(writer: Writer, pages: Iterable[Page]) -> None:
    """`writer.changed` then says whether the PDF needs saving."""
    is_needed = has_own_text = False
    with open_pdf(writer.source) as shown:
        for page in (page for page in pages if page.lines):
            view, sheet = shown[page.number - 1], writer.pdf.pages[page.number - 1]
            has_text, to_page = view.get_textpage().count_chars() > 0, onto_view(page, view)
            change = old_text.change_for(page, view, to_page)
            if change.removed and hidden_text.strip(writer.pdf, sheet, change.removed.is_all):
                writer.warnings.add(page.number, change.warnings)
                is_needed = writer.changed = True
            writer.add_text(sheet, change.lines, to_page)
            writer.turn(sheet, page, view.get_rotation())
            has_own_text |= has_text
            is_needed |= bool(change.lines) and (has_text or old_text.holds_writing(change.lines))
            is_needed |= writer.options.upright and bool(page.angle)
            view.close()
    # A born-digital PDF may have a page with nothing but a picture, and an icon in that.
    writer.changed &= is_needed or not has_own_text


def _masked_copy(original: Writer, pages: Iterable[Page]) -> bytes:
    source, options = original.source, original.options
    with pikepdf.new() as pdf:
        writer = Writer(pdf, source, options, original.warnings)
        masking.copy_pages(writer, original.pdf, pages)
        if options.pdfa or is_archival(original.pdf, source):
            archive.declare(pdf)
        copy = writer.saved(min_version="1.7")
    is_locked = original.pdf.is_encrypted and not options.pdfa
    return masking.locked_like(source, copy) if is_locked else copy


def _from_images(writer: Writer, pages: Iterable[Page]) -> bytes:
    for page in pages:
        sheet = writer.pdf.add_blank_page()
        if not page.width:  # it could not be decoded; a blank sheet keeps the others' numbers
            continue
        points = POINTS_PER_INCH / (page.dpi or _ASSUMED_DPI)
        width, height = float(page.width), page.height * _pixel_aspect(writer.source, page)
        points = min(points, LARGEST_PAGE / max(width, height))
        width, height = width * points, height * points
        sheet.obj.MediaBox = [0, 0, max(SMALLEST_PAGE, width), max(SMALLEST_PAGE, height)]
        drawing = draw_image(writer.pdf, sheet, writer.source, page, writer.options)
        sheet.contents_add(f"q {width:.4f} 0 0 {height:.4f} 0 0 cm {drawing} Q".encode())
        to_page = pixels_to_page(page, (0, 0, width, height), 0)
        writer.add_text(sheet, masking.unmasked_lines(page), to_page)
        writer.turn(sheet, page)
    if writer.options.pdfa:
        archive.declare(writer.pdf)
    return writer.saved()


def _pixel_aspect(source: Source, page: Page) -> float:
    """How much higher than wide a pixel is. In a fax it is about twice."""
    with open_page(source, page.number) as (image, _):
        across, down = dpi_of(image, 0), dpi_of(image, 1)
        is_turned = orientation_of(image) >= 5
    if not (across and down and 0.2 < across / down < 5):
        return 1.0
    return down / across if is_turned else across / down
