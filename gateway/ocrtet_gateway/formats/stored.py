"""A result that a caller sends back to be written: checked, and with its corrections carried on."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

from pydantic import ValidationError

from ocrtet.words import on_one_row, words_of
from ocrtet_client import BadInput, Cell, Line, Page, TooManyPages, Word
from ocrtet_gateway.documents.pages import page_sizes
from ocrtet_gateway.documents.source import Source
from ocrtet_gateway.regions import regions_of

_LONGEST_SIDE = 1 << 24  # pixels
_MOST_CELLS = 1_000_000  # in the grids of one page
_DEEPEST = 100  # levels of a list
_SPACE = re.compile(r"\s*")


def stored_pages(data: bytes, max_pages: int) -> Iterator[Page]:
    """From a reply of `format=json` or `format=ndjson`."""
    last = 0
    for count, value in enumerate(_values(data), 1):
        if count > max_pages:
            raise TooManyPages(
                f"The result has more than the limit of {max_pages:,} pages (--max-pages); "
                "export it in parts."
            )
        try:
            page = Page.model_validate_json(json.dumps(value))
        except ValidationError as error:
            fault = error.errors()[0]
            place = ".".join(map(str, fault["loc"]))[:80]
            raise _refusal(f"in its page {count}, {place}: {fault['msg']}") from None
        if cause := next(_faults(page, last), None):
            raise _refusal(f"in its page {count}, {cause}")
        last = page.number
        yield _corrected(page)
    if not last:
        raise _refusal("it has no pages")


def check_file(source: Source, sizes: Mapping[int, tuple[int, int]]) -> None:
    """Refuse a file that plainly is not the one that was read. `sizes` go by page number."""
    if max(sizes) > source.count:
        raise BadInput(
            f"The result has page {max(sizes)}, and the file has {source.count}; send the file "
            "that was read."
        )
    read = [number for number, size in sizes.items() if all(size)]
    for number, own in zip(read, page_sizes(source, read), strict=True):
        (short, long), (own_short, own_long) = sorted(sizes[number]), sorted(own)
        if abs(short * own_long - long * own_short) > 2 * (own_short + own_long):
            raise BadInput(
                f"Page {number} of the result has another shape than the file's; send the file "
                "that was read."
            )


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


def _faults(page: Page, last: int) -> Iterator[str]:
    """What the types allow and no reading gives."""
    if not last < page.number < 1 << 31:
        yield "the number does not ascend from 1"
    least = 1 if page.lines else 0
    if not all(least <= x <= _LONGEST_SIDE for x in (page.width, page.height)):
        yield "the width or the height is out of range"
    if page.dpi is not None and not 0 < page.dpi < 1 << 31:
        yield "the dpi is out of range"
    texts: list[Line | Word] = [*page.lines, *(word for x in page.lines for word in x.words)]
    if not all(0 <= x.confidence <= 1 for x in texts):
        yield "a confidence is not between 0 and 1"
    regions = page.regions or []
    cells = [cell for region in regions for cell in region.cells or []]
    reach = 2 * max(page.width, page.height)
    if any(abs(n) > reach for x in (*texts, *regions, *cells) for point in x.box for n in point):
        yield "a box lies far outside the page"
    if any(x.level is not None and not 0 < x.level <= _DEEPEST for x in regions):
        yield "a level is out of range"
    if any(min(x.row, x.column, x.row_span - 1, x.column_span - 1) < 0 for x in cells):
        yield "a cell has a negative place, or no span"
    grids = sum(_grid_size(region.cells) for region in regions if region.cells)
    if max(grids, sum(x.row_span * x.column_span for x in cells)) > _MOST_CELLS:
        yield f"the tables have more than {_MOST_CELLS:,} cells"
    if any(_overlap(region.cells) for region in regions if region.cells):
        yield "two cells overlap"


def _grid_size(cells: list[Cell]) -> int:
    return max(x.row + x.row_span for x in cells) * max(x.column + x.column_span for x in cells)


def _overlap(cells: list[Cell]) -> bool:
    places = [
        (x.row + row, x.column + column)
        for x in cells
        for row in range(x.row_span)
        for column in range(x.column_span)
    ]
    return len(set(places)) < len(places)


def _corrected(page: Page) -> Page:
    """A line's `text` is what counts. Its words, the page's text and the cells follow it."""
    for line in page.lines:
        spelled = "".join(word.text for word in line.words)
        if "".join(line.text.split()) != "".join(spelled.split()) or not all(
            x.text for x in line.words
        ):
            line.words = [word for word in line.words if word.text]
            line.words, line.source = _words(line), "ocr"
    if "".join(page.text.split()) != "".join("".join(x.text for x in page.lines).split()):
        lines = [line for line in page.lines if line.text]
        between = ["", *(_between(*pair) for pair in pairwise(lines))]
        page.text = "".join(gap + line.text for gap, line in zip(between, lines, strict=False))
    if page.regions is not None:
        page.regions = regions_of(page)
    return page


def _words(line: Line) -> list[Word]:
    scores = {word.text: word.confidence for word in line.words}
    return [Word(text=x.text, confidence=scores.get(x.text, 1), box=x.box) for x in words_of(line)]


def _between(line: Line, following: Line) -> str:
    if line.block != following.block:
        return "\n\n"
    return " " if on_one_row(line.box, following.box) else "\n"
