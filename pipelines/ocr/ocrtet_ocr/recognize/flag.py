"""The last stage: leave out what is no text, and warn of whatever is doubtful or was not read."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ocrtet_client import PageWarning
from ocrtet_document.text.scripts import is_cjk
from ocrtet_ocr.readings import Reading
from ocrtet_ocr.recognize.engine.reader import Reader
from ocrtet_ocr.recognize.orient.rotation import ELONGATED
from ocrtet_ocr.recognize.state import DOUBTFUL, LineState, PageState
from ocrtet_ocr.recognize.unread import is_inside_a_line
from ocrtet_ocr.recognize.warnings import page_warnings
from ocrtet_ocr.row_index import RowIndex

_LONE_IDEOGRAPH = 0.99  # the confidence that it needs on a page with no other CJK text
# What shows that a doubtful line is text.
_LIKELY = 0.5  # its confidence; under this it must be long
_LONG = 8  # letters and digits
_EXPLAINED = 0.7  # the fraction of its ink that lies under characters
_DOCUMENT = 8  # confident lines on the page, if it has one character only


def flag_low_confidence(
    parts: Sequence[PageState], loaded: Sequence[Reader], has_embedded_text: bool
) -> tuple[list[PageState], list[PageWarning]]:
    parts = list(map(reject_low_confidence, parts))
    return parts, page_warnings(parts, loaded, has_embedded_text)


def reject_low_confidence(page: PageState) -> PageState:
    """Move lines from `lines` to `rejected`. Skipped lines are judged by their first reading."""
    floor, has_cjk = page.options.min_confidence, page.has_cjk
    has_words = any(len(line.reading.text) > 2 for line in page.lines)
    confident = [line.quad for line in page.lines if line.reading.confidence >= DOUBTFUL]
    index = RowIndex(np.reshape(confident, (-1, 4, 2)))

    def is_text(line: LineState) -> bool:
        text, confidence = line.reading.text, line.reading.confidence
        # Windows, railings, tick boxes and whole rows of text look like the simplest ideographs.
        is_lone_ideograph = not has_cjk and len(text) == 1 and is_cjk(text)
        if is_lone_ideograph and (has_words or line.aspect > ELONGATED):
            return confidence >= _LONE_IDEOGRAPH
        if confidence >= DOUBTFUL or page.is_scene:  # there, nearly all else is clutter
            return confidence >= DOUBTFUL
        count = sum(x.isalnum() and (has_cjk or not is_cjk(x)) for x in text)
        least = _LONG if confidence < _LIKELY else 1 if len(confident) >= _DOCUMENT else 2
        return count >= least and not is_inside_a_line(line, index) and _is_explained(page, line)

    def is_kept(line: LineState) -> bool:
        # With min_confidence=0 the caller has asked for everything.
        is_wanted = bool(line.reading.text) and line.reading.confidence >= floor
        return is_wanted and (not floor or is_text(line))

    skipped = [x for x, reason in page.skipped.items() if reason != "specks" or not floor]
    kept = {line: is_kept(line) for line in (*page.lines, *skipped)}
    rejected = [line for line in kept if not kept[line]]
    return replace(page, lines=[line for line in kept if kept[line]], rejected=rejected)


def _is_explained(page: PageState, line: LineState) -> bool:
    """Handwriting gives a doubtful letter for each one written, and an unknown script a few."""
    certain = Reading([c._replace(confidence=1) for c in line.reading.characters])
    return page.ink(line).coverage(certain).fraction >= _EXPLAINED
