"""Warn of each line that was left out, or read only in part."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from ocrtet_client import PageWarning
from ocrtet_ocr.geometry import rectangle, whole_pixels
from ocrtet_ocr.recognize.state import LineState, PageState

_MOST_LINE_WARNINGS = 40


def unreadable_lines(
    page: PageState, rejected: Sequence[LineState], garbled: Sequence[LineState]
) -> Iterator[PageWarning]:
    """One warning for each line up to a limit, and one for all the rest.

    `garbled` are the lines, kept or rejected, whose readings explain little of their ink.
    """
    partly_read = [x for x in garbled if x not in rejected]
    rejected = [x for x in rejected if x in garbled or any(map(str.isalnum, x.reading.text))]
    lines = [*rejected, *partly_read]
    for number, line in enumerate(lines[:_MOST_LINE_WARNINGS]):
        detail = (
            f"Text was found here and left out, having been read with a confidence of "
            f"{line.reading.confidence:.2f}. Check it by eye, or pass min_confidence=0 to get it."
            if number < len(rejected)
            else "Only part of this line was read. The rest may be handwritten, unclear, or in a "
            "script that this model cannot read; check it by eye."
        )
        yield warning_about(page, "unreadable_text", detail, [line])
    if rest := lines[_MOST_LINE_WARNINGS:]:
        detail = f"{len(rest):,} more lines were left out or read only in part."
        yield warning_about(page, "unreadable_text", detail, rest)


def warning_about(
    page: PageState, code: str, detail: str, lines: Sequence[LineState]
) -> PageWarning:
    """Its box is the line's own quad, or the rectangle around several."""
    corners = np.concatenate([line.quad for line in lines])
    quad = corners if len(lines) == 1 else rectangle(*corners.min(axis=0), *corners.max(axis=0))
    (box,) = whole_pixels(quad[None].astype(float).round(2), *page.pixels.shape[1::-1])
    return PageWarning(code=code, detail=detail, box=box)
