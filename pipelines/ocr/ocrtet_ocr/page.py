"""Recognised lines to the page that callers get. No pixels are needed here."""

from __future__ import annotations

from itertools import chain

import numpy as np

from ocrtet.system.watchdog import with_progress
from ocrtet_client import Line, Page
from ocrtet_document.text.scripts import runs_right_to_left
from ocrtet_ocr.language.scripts import scripts_of_lines
from ocrtet_ocr.layout import arrange
from ocrtet_ocr.layout.drop_capitals import with_drop_capitals_joined
from ocrtet_ocr.layout.gutters import split_at_gutters
from ocrtet_ocr.layout.sheets import sheets_in_order
from ocrtet_ocr.layout.words import boxes_on_page, inked_quad, split_words
from ocrtet_ocr.lines import Recognized, RecognizedLine, Settings
from ocrtet_ocr.photos.curl import Curl


def build_page(recognized: Recognized, settings: Settings) -> Page:
    sheets: dict[int, list[RecognizedLine]] = {}
    for found in recognized.lines:
        sheets.setdefault(found.sheet, []).append(found)
    order = sheets_in_order(
        {sheet: np.array([line.quad for line in own]) for sheet, own in sheets.items()},
        runs_right_to_left("".join(line.text for line in recognized.lines)),
    )
    lines: list[Line] = []
    paragraphs: list[str] = []
    for sheet in order:
        for rows in _paragraphs(sheets[sheet], recognized.curls.get(sheet), settings):
            for line in chain.from_iterable(rows):
                line.block = len(paragraphs)
                lines.append(line)
            paragraphs.append("\n".join(" ".join(line.text for line in row) for row in rows))
    return Page(
        number=1,
        width=settings.width,
        height=settings.height,
        dpi=settings.dpi,
        angle=recognized.angle,
        text="\n\n".join(paragraphs).strip(),
        lines=lines,
        model=recognized.model,
        warnings=[*settings.warnings, *recognized.warnings],
    )


def _paragraphs(
    found: list[RecognizedLine], curl: Curl | None, settings: Settings
) -> list[list[list[Line]]]:
    """One sheet's paragraphs of rows of lines. A curled sheet is laid out as if it were flat."""
    found = split_at_gutters([_flattened(line, curl) for line in found] if curl else found)
    found = with_drop_capitals_joined(found)
    size = settings.width, settings.height
    boxes = boxes_on_page(np.array([line.quad for line in found]), *size, curl)
    scripts = scripts_of_lines([line.text for line in found])
    lines = [
        Line(
            text=line.text,
            confidence=line.confidence,
            box=box,
            block=0,
            words=split_words(line, *size, curl),
            source=line.source,
            script=script,
        )
        for line, box, script in with_progress(zip(found, boxes, scripts, strict=True))
    ]
    paragraphs = arrange(np.array([inked_quad(line) for line in found]), [x.text for x in found])
    return [[[lines[index] for index in row] for row in rows] for rows in paragraphs]


def _flattened(line: RecognizedLine, curl: Curl) -> RecognizedLine:
    """A line that a user's step added has only its quad on the page."""
    quad = line.flat_quad or curl.to_flat(np.array(line.quad)).tolist()
    return line.model_copy(update={"quad": quad})
