"""Searchable PDF: the original pages or image, as they look, under an invisible text layer.

Throughout this package a `page` is an OCR result, a `sheet` is the PDF page that pikepdf edits, and
a `view` is that page of the original in pdfium, which can render it and extract its text.
"""

from __future__ import annotations

import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import pikepdf

from ocrtet_client import BadInput, DamagedFile, Page
from ocrtet_client.exports import WarningTally
from ocrtet_document.export.corrections.retyping import is_edited
from ocrtet_document.export.options import PdfOptions
from ocrtet_document.export.searchable import (
    existing_text,
    hidden_text,
    masking,
    painted_text,
    pdfa,
    signatures,
    tags,
)
from ocrtet_document.export.searchable.images import draw_image
from ocrtet_document.export.searchable.pdfa_check import is_pdfa
from ocrtet_document.export.searchable.writer import (
    MAX_PAGE_SIDE,
    MIN_PAGE_SIDE,
    Writer,
    pixels_to_view,
)
from ocrtet_document.images.decoding import is_pdf, pixel_aspect
from ocrtet_document.images.frames import open_page
from ocrtet_document.pdf.content import pixels_to_page
from ocrtet_document.pdf.rendering import POINTS_PER_INCH, open_pdf
from ocrtet_document.source import Source
from ocrtet_document.text.words import update_words

_ASSUMED_DPI = 96  # for an image that states none


def searchable_pdf(
    source: Source,
    pages: Iterable[Page],
    options: PdfOptions | None = None,
    warnings: WarningTally | None = None,
) -> bytes:
    """Add the text of `pages` to the file. A PDF keeps all that it has, unless a step masks.

    `pages` is iterated twice, so that a long document need not be in memory at once.
    """
    data, options = source.path.read_bytes(), options or PdfOptions()
    warnings = warnings or WarningTally()
    results = _Results(list(pages) if isinstance(pages, Iterator) else pages)
    if not is_pdf(data):
        with pikepdf.new() as pdf:
            results.warn_of_left_out(results.failed, warnings)
            return _from_images(Writer(pdf, source, options, warnings), results.pages())
    with _opened(source, data) as pdf:
        writer, is_signed = Writer(pdf, source, options, warnings), signatures.is_signed(pdf)
        unread = set(range(1, len(pdf.pages) + 1)) - results.read
        is_masked = results.has_redactions or (results.may_mask and bool(unread))
        is_converted = options.pdfa and not is_pdfa(pdf, source)
        if not (is_masked or is_converted):
            _add_text(writer, results.pages())
            if not writer.changed:
                return data
        if is_signed:
            if not options.break_signature:
                raise signatures.refusal()
            signatures.remove(pdf)
            warnings.add(1, [signatures.REMOVED])
        if is_masked:
            results.warn_of_left_out(unread, warnings)
            return _masked_copy(writer, results.pages())
        if is_converted:
            pdfa.convert(writer, results.pages())
        return writer.saved(**pdfa.SAVE_OPTIONS if is_converted else {})


def check_before_reading(source: Source, options: PdfOptions) -> None:
    """Refuse a signed PDF that must change to become PDF/A, whatever its pages say."""
    if options.pdfa and not options.break_signature:
        with _opened(source, source.path.read_bytes()) as pdf:
            if signatures.is_signed(pdf) and not is_pdfa(pdf, source):
                raise signatures.refusal()


class _Results:
    """The pages' results, and what must be known about all of them before one is written."""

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
        """If the pipeline masks, pages that failed are left out: nothing on them was masked."""
        for page in self._pages:
            if not (self.may_mask and page.number in self.failed):
                for line in page.lines:  # a step may have changed a line's text and not its words
                    update_words(line, line.confidence)
                yield page

    def warn_of_left_out(self, unread: set[int], warnings: WarningTally) -> None:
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
    """Add to each page the lines that it lacks. `writer.changed` then says whether to save."""
    is_needed = has_embedded_text = False
    with open_pdf(writer.source) as document:
        for page in (page for page in pages if page.lines):
            view, sheet = document[page.number - 1], writer.pdf.pages[page.number - 1]
            has_text, to_page = view.get_textpage().count_chars() > 0, pixels_to_view(page, view)
            change = existing_text.change_for(page, view, to_page)
            lines, marks = change.lines, None
            if change.painted:
                lost = painted_text.replace_by_pictures(
                    writer.pdf, page, view, to_page, change.painted
                )
                lines = existing_text.with_lines(page, lines, lost)
                marks, writer.changed = tags.marks_of(view), writer.changed or bool(lost)
            if change.removed and hidden_text.strip(writer.pdf, sheet, change.removed.is_all):
                writer.warnings.add(page.number, change.warnings)
                is_needed = writer.changed = True
            writer.add_text(sheet, lines, to_page, marks)
            writer.turn(sheet, page, view.get_rotation())
            has_embedded_text |= has_text
            if change.lines:
                is_needed |= has_text or any(map(is_edited, change.lines))
                is_needed |= existing_text.is_worth_adding(change.lines)
            is_needed |= writer.options.upright and bool(page.angle)
            view.close()
    # A born-digital PDF is not rewritten just because a picture in it was read as a character.
    writer.changed &= is_needed or not has_embedded_text


def _masked_copy(original: Writer, pages: Iterable[Page]) -> bytes:
    source, options = original.source, original.options
    with pikepdf.new() as pdf:
        writer = Writer(pdf, source, options, original.warnings)
        masking.copy_pages(writer, original.pdf, pages)
        if options.pdfa or is_pdfa(original.pdf, source):
            pdfa.declare(pdf)
        copy = writer.saved(min_version="1.7")
    is_locked = original.pdf.is_encrypted and not options.pdfa
    return masking.locked_like(source, copy) if is_locked else copy


def _from_images(writer: Writer, pages: Iterable[Page]) -> bytes:
    for page in pages:
        sheet = writer.pdf.add_blank_page()
        if not page.width:  # it could not be decoded; a blank sheet keeps the others' numbers
            continue
        points = POINTS_PER_INCH / (page.dpi or _ASSUMED_DPI)
        with open_page(writer.source, page.number) as (image, _):
            width, height = float(page.width), page.height * pixel_aspect(image)
        points = min(points, MAX_PAGE_SIDE / max(width, height))
        width, height = width * points, height * points
        sheet.obj.MediaBox = [0, 0, max(MIN_PAGE_SIDE, width), max(MIN_PAGE_SIDE, height)]
        content = draw_image(writer.pdf, sheet, writer.source, page, writer.options)
        sheet.contents_add(f"q {width:.4f} 0 0 {height:.4f} 0 0 cm {content} Q".encode())
        to_page = pixels_to_page(page.width, page.height, (0, 0, width, height))
        writer.add_text(sheet, masking.unmasked_lines(page), to_page)
        writer.turn(sheet, page)
    if writer.options.pdfa:
        pdfa.declare(writer.pdf)
    return writer.saved()
