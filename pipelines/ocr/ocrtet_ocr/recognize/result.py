"""The recognised lines in the form of the public tensor `LINES`."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ocrtet import report_progress
from ocrtet_client import PageWarning
from ocrtet_client.results import Angle
from ocrtet_document.text.bidi import reordered
from ocrtet_document.text.scripts import runs_right_to_left
from ocrtet_ocr.geometry import quarter_turns, rotated
from ocrtet_ocr.lines import Recognized, RecognizedLine
from ocrtet_ocr.recognize.confidence import word_confidences
from ocrtet_ocr.recognize.state import LineState, PageState

_ANGLES: tuple[Angle, ...] = (0, 90, 180, 270)


def to_result(
    parts: Sequence[PageState],
    embedded: Sequence[RecognizedLine],
    warnings: Sequence[PageWarning] = (),
) -> Recognized:
    """`embedded` are the lines that were taken from a PDF's text."""
    lines = [line for part in parts for line in part.lines]
    right_to_left = runs_right_to_left("".join(line.reading.text for line in lines))
    chances = {line: x for part in parts for line, x in word_confidences(part).items()}
    return Recognized(
        angle=_page_angle(lines, embedded),
        lines=[*embedded, *(_in_logical_order(x, right_to_left, chances[x]) for x in lines)],
        rejected=[_in_logical_order(x, right_to_left) for part in parts for x in part.rejected],
        model=", ".join(part.reader.model for part in parts if part.lines or part is parts[0]),
        warnings=list(warnings),
    )


def _page_angle(lines: Sequence[LineState], embedded: Sequence[RecognizedLine]) -> Angle:
    """The angle at which the most text stands."""
    scores = [0.0] * 4
    for taken in embedded:
        scores[quarter_turns(np.array(taken.quad))] += len(taken.text) / 2
    for line in lines:
        scores[(line.orientation - line.vertical) % 4] += line.reading.score
    return _ANGLES[scores.index(max(scores))]


def _in_logical_order(
    line: LineState, on_right_to_left_page: bool, chances: Sequence[float] = ()
) -> RecognizedLine:
    """Throughout recognition, characters are in visual order, from left to right."""
    report_progress()
    visual = line.reading.characters
    order = reordered([c.text for c in visual], on_right_to_left_page)
    characters = [visual[index] for index, _ in order]
    return RecognizedLine(
        quad=rotated(line.quad, line.orientation - line.vertical).astype(float).round(2).tolist(),
        text="".join(text for _, text in order),
        confidence=round(line.reading.confidence, 4),
        spans=[(round(c.start, 5), round(c.end, 5)) for c in characters],
        confidences=[round(c.confidence, 4) for c in characters],
        word_confidences=[round(chances[index], 4) for index, _ in order if chances],
        vertical=line.vertical,
        corrected=[index for index, c in enumerate(characters) if c.corrected],
    )
