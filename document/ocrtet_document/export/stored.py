"""Parse and check a result that a caller sends back for export, and apply their corrections."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import ValidationError

from ocrtet_client import BadInput, Page, TooManyPages
from ocrtet_client.errors import describe_invalid
from ocrtet_client.limits import check_pixels
from ocrtet_document.export.corrections import apply_corrections
from ocrtet_document.export.stored_limits import faults_of, has_too_many_pieces
from ocrtet_document.pages import page_sizes
from ocrtet_document.source import Source

_MAX_CODES = 100  # of warnings, which the gateway sums up for the reply's headers
_MAX_CODE_LENGTH = 1000
_SPACE = re.compile(r"\s*")


def stored_pages(data: bytes, max_pages: int) -> Iterator[Page]:
    """From a reply of `format=json` or `format=ndjson`."""
    last, codes = 0, set[str]()
    for count, value in enumerate(_values(data), 1):
        if count > max_pages:
            raise TooManyPages(
                f"The result has more than the limit of {max_pages:,} pages (--max-pages); "
                "export it in parts."
            )
        page = _checked(value, f"in its page {count}")
        if not last < page.number < 1 << 31:
            raise _refusal(f"in its page {count}, the number does not ascend from 1")
        codes |= {warning.code for warning in page.warnings}
        if len(codes) > _MAX_CODES or any(len(code) > _MAX_CODE_LENGTH for code in codes):
            raise _refusal("its warnings have too many codes, or too long a one")
        last = page.number
        yield page
    if not last:
        raise _refusal("it has no pages")


def check_file(source: Source, sizes: Mapping[int, tuple[int, int]]) -> None:
    """Refuse a file that clearly is not the one that was read. `sizes` are by page number."""
    if max(sizes) > source.count:
        raise BadInput(
            f"The result has page {max(sizes)}, and the file has {source.count}; send the file "
            "that was read."
        )
    read = [number for number, size in sizes.items() if all(size)]
    for number, in_file in zip(read, page_sizes(source, read), strict=True):
        check_pixels(*sizes[number], source.max_pixels)
        (short, long), (file_short, file_long) = sorted(sizes[number]), sorted(in_file)
        if abs(short * file_long - long * file_short) > 2 * (file_short + file_long):
            raise BadInput(
                f"Page {number} of the result has another shape than the file's; send the file "
                "that was read."
            )


def _checked(value: Any, place: str) -> Page:
    text = json.dumps(value, separators=(",", ":"))
    try:
        page = Page.model_validate_json(text)
    except ValidationError as error:
        raise _refusal(f"{place}, {describe_invalid(error)}") from None
    # Malformed redactions would be kept as an extra, and a PDF would then show what they mask.
    if page.redactions is None and value.get("redactions") is not None:
        raise _refusal(f"{place}, the redactions are not a list of boxes")
    if cause := next(faults_of(page, len(text)), None):
        raise _refusal(f"{place}, {cause}")
    apply_corrections(page)
    if has_too_many_pieces(page, len(text)):
        raise _refusal(f"{place}, the cells cut long lines into too many pieces")
    return page


def _values(data: bytes) -> Iterator[Any]:
    try:
        text, decoder = data.decode(json.detect_encoding(data)), json.JSONDecoder()
        place = _skip_space(text, 0)
        while place < len(text):
            value, end = decoder.raw_decode(text, place)
            place = _skip_space(text, end)
            is_document = isinstance(value, dict) and "lines" not in value
            yield from value["pages"] if is_document and "pages" in value else [value]
    except (ValueError, TypeError, RecursionError) as error:
        raise _refusal(f"it is not our JSON ({str(error)[:80]})") from None


def _skip_space(text: str, place: int) -> int:
    found = _SPACE.match(text, place)
    return found.end() if found else place


def _refusal(cause: str) -> BadInput:
    return BadInput(f"The result cannot be written: {cause}. Send the JSON reply of POST /ocr.")
