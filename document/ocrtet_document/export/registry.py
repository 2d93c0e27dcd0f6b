"""The writer of each output format.

A document is written in two steps. `encode_page` turns each page into bytes as it arrives, which
take a tenth of the memory of a `Page`. `join_pages` or `write_pdf` then makes the file of them.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import ConfigDict, Field, model_validator

from ocrtet_client import InvalidOptions, Page, PageWarning
from ocrtet_client.exports import WarningTally
from ocrtet_client.formats import Format
from ocrtet_document.export import alto, csv, hocr, html, markdown
from ocrtet_document.export.controls import without_controls
from ocrtet_document.export.corrections import remove_emptied_lines
from ocrtet_document.export.document.assembly import parts_of
from ocrtet_document.export.document.footnotes import link_footnotes
from ocrtet_document.export.document.parts import Part
from ocrtet_document.export.document.slimming import slimmed
from ocrtet_document.export.excel.workbook import workbook
from ocrtet_document.export.options import PdfOptions
from ocrtet_document.export.stored import check_file, stored_pages
from ocrtet_document.pages import indexed
from ocrtet_document.source import Source
from ocrtet_document.text.outline import headings_of, set_levels


class ExportOptions(PdfOptions):
    model_config = ConfigDict(extra="forbid")

    format: Format = Field(default="json", description="`pdf` is searchable, and needs the `file`.")

    @model_validator(mode="after")
    def _check_format(self) -> ExportOptions:
        chosen = [name for name in PdfOptions.model_fields if getattr(self, name)]
        if chosen and self.format != "pdf":
            raise InvalidOptions(f"Option {chosen[0]!r} is for format=pdf; add that, or drop it.")
        return self


@dataclass(frozen=True, slots=True)
class Writer:
    encode_page: Callable[[Page], str]
    join_pages: Callable[[Sequence[bytes]], bytes] | None
    """None for PDF, which also needs the file that was read: see `write_pdf`."""
    holds_only_tables: bool = False
    keeps_emptied_lines: bool = False
    """A PDF needs them to remove their old text, and JSON so that a PDF can be made of it."""


def _page_by_page(encode: Callable[[Page], str], between: str, head: str, tail: str) -> Writer:
    def join(pages: Sequence[bytes]) -> bytes:
        return b"".join([head.encode(), between.encode().join(pages), tail.encode()])

    return Writer(encode, join)


def _whole_document(
    write: Callable[[Sequence[Part]], str | bytes], holds_only_tables: bool = False
) -> Writer:
    """For formats in which paragraphs and tables continue across pages."""

    def join(pages: Sequence[bytes]) -> bytes:
        parts = parts_of(list(_DecodedPages(pages)))
        if not holds_only_tables:
            link_footnotes(parts)
        content = write(parts)
        return content if isinstance(content, bytes) else content.encode()

    def encode(page: Page) -> str:
        return slimmed(page, with_markup=not holds_only_tables).model_dump_json()

    return Writer(encode, join, holds_only_tables)


def _join_json(pages: Sequence[bytes]) -> bytes:
    return b'{"pages":[%b]}' % b",".join(_with_document_levels(pages) if len(pages) > 1 else pages)


WRITERS: dict[Format, Writer] = {
    "json": Writer(Page.model_dump_json, _join_json, keeps_emptied_lines=True),
    "ndjson": Writer(
        lambda page: page.model_dump_json() + "\n", b"".join, keeps_emptied_lines=True
    ),
    "text": Writer(lambda page: without_controls(page.text), b"\f".join),
    "hocr": _page_by_page(hocr.page_markup, "\n", hocr.HEAD, hocr.TAIL),
    "alto": _page_by_page(alto.page_markup, "\n", alto.HEAD, alto.TAIL),
    "markdown": _whole_document(markdown.markdown),
    "html": _whole_document(html.html),
    "xlsx": _whole_document(workbook, holds_only_tables=True),
    "csv": _whole_document(csv.comma_separated, holds_only_tables=True),
    "pdf": Writer(
        lambda page: page.model_dump_json(exclude={"extras"}), None, keeps_emptied_lines=True
    ),
}


def encode_page(format: Format, page: Page) -> bytes:
    return WRITERS[format].encode_page(page).encode()


def join_pages(format: Format, pages: Sequence[bytes]) -> bytes:
    """Make a file of encoded pages, in any format but PDF."""
    join = WRITERS[format].join_pages
    assert join, "A PDF is written by write_pdf."
    return join(pages)


def format_warnings(format: Format, pages: Sequence[bytes]) -> list[PageWarning]:
    """Warn if the format can hold nothing of these encoded pages."""
    if not WRITERS[format].holds_only_tables or any(b'"kind":"table"' in page for page in pages):
        return []
    detail = f"No table was found, and {format} holds only tables; ask for format=markdown."
    return [PageWarning(code="no_tables", detail=detail)]


def check_pdf(source: Source, options: PdfOptions) -> None:
    """Refuse, before any page is read, a PDF that `write_pdf` would refuse. Run it in a worker."""
    from ocrtet_document.export.searchable import check_before_reading  # only workers need qpdf

    check_before_reading(source, options)


def write_pdf(
    source: Source, pages: Sequence[bytes], options: PdfOptions, warnings: WarningTally
) -> tuple[bytes, WarningTally]:
    """Lay encoded pages over the file that was read. Run it in a worker.

    A worker gets only a copy of `warnings`, so that copy is returned with the PDF's own added.
    """
    from ocrtet_document.export.searchable import searchable_pdf

    source = source if source.count else indexed(source)
    return searchable_pdf(source, _DecodedPages(pages), options, warnings), warnings


def export_stored(
    result: Path, source: Source | None, options: ExportOptions, max_pages: int
) -> tuple[bytes, WarningTally]:
    """Write a stored JSON result in any format. Run it in a worker: the result is untrusted."""
    pages, warnings, sizes = [], WarningTally(), {}
    for page in stored_pages(result.read_bytes(), max_pages):
        sizes[page.number] = page.width, page.height
        warnings.add(page.number, page.warnings)
        if not WRITERS[options.format].keeps_emptied_lines:
            remove_emptied_lines(page)
        pages.append(encode_page(options.format, page))
    warnings.add(min(sizes), format_warnings(options.format, pages))
    if options.format != "pdf" or not source:
        return join_pages(options.format, pages), warnings
    check_file(source := indexed(source), sizes)
    return write_pdf(source, pages, options, warnings)


def _with_document_levels(pages: Sequence[bytes]) -> list[bytes]:
    """Rank the headings across all pages, decoding only one page at a time."""
    with_headings = [n for n, page in enumerate(pages) if b'"kind":"heading"' in page]
    headings = [x for n in with_headings for x in headings_of(Page.model_validate_json(pages[n]))]
    set_levels(headings)
    levels, pages = (region.level for region, _ in headings), list(pages)
    for n in with_headings:
        page = Page.model_validate_json(pages[n])
        for region, _ in headings_of(page):
            region.level = next(levels)
        pages[n] = page.model_dump_json().encode()
    return pages


@dataclass(frozen=True, slots=True)
class _DecodedPages:
    """Decodes one page at a time, and can be iterated more than once."""

    encoded: Sequence[bytes]

    def __iter__(self) -> Iterator[Page]:
        return map(Page.model_validate_json, self.encoded)
