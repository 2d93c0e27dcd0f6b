"""Lines that are upside down or run across their page."""

from __future__ import annotations

from collections.abc import Sequence

from ocrtet_ocr.readings import Reading, mean_confidence
from ocrtet_ocr.recognize.state import HIGH_CONFIDENCE, LOW_CONFIDENCE, LineState, PageState

ELONGATED = 1.5
"""A box this many times longer than thick holds more than one character."""
TALLEST_CHARACTER = 2.5
"""A box this many times taller than wide is a line that runs up or down."""


def read_every_line(page: PageState) -> PageState:
    """Give each line its first reading."""
    return page.with_lines(page.read_lines(likely_orientation(page, x) for x in page.lines))


def likely_orientation(page: PageState, line: LineState) -> LineState:
    """The line in its page's orientation, unless its box plainly runs across that."""
    line = line.oriented(page.orientation)
    if page.options.orientation and line.aspect <= 1 / TALLEST_CHARACTER:
        return line.oriented(1 - page.orientation % 2)
    return line


def try_other_orientations(page: PageState) -> PageState:
    """Rotate a line that read badly, if it reads clearly better another way."""
    trials = [(x, x.oriented(n)) for x in page.lines for n in _orientations_to_try(page, x)]
    best = {line: line for line in page.lines}
    for (line, _), other in zip(trials, page.read_lines(x for _, x in trials), strict=True):
        reading = other.reading
        if reading.confidence >= LOW_CONFIDENCE and reads_better([reading], [best[line].reading]):
            best[line] = other
    return page.with_lines(best.values())


def reads_better(other: Sequence[Reading], current: Sequence[Reading]) -> bool:
    """Keep the current orientation unless the other reads clearly better."""
    if sum(len(reading.characters) for reading in other) < 2:
        return False
    is_more_confident = mean_confidence(other) > max(0.7, mean_confidence(current) + 0.05)
    new, old = (sum(reading.score for reading in side) for side in (other, current))
    return new > (1.15 * old + 0.1 if is_more_confident else 2 * old + 0.5)


def _orientations_to_try(page: PageState, line: LineState) -> list[int]:
    reading, own = line.reading, line.orientation
    if line.aspect < 1 / ELONGATED:  # one tall character, or a short word across the page
        return [1 - own % 2, 3 - own % 2]
    if reading.confidence >= HIGH_CONFIDENCE and len(reading.characters) >= line.aspect / 3:
        return []
    flipped = [own + 2] if line.aspect >= ELONGATED else []
    return flipped if own == page.orientation else [*flipped, page.orientation]
