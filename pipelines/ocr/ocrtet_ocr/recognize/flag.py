"""The last stage: apply `min_confidence`, and warn of whatever was not read."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ocrtet_client import PageWarning
from ocrtet_document.text.scripts import is_cjk
from ocrtet_ocr.recognize.engine.reader import Reader
from ocrtet_ocr.recognize.orient.rotation import ELONGATED
from ocrtet_ocr.recognize.state import LineState, PageState
from ocrtet_ocr.recognize.warnings import page_warnings

_LONE_IDEOGRAPH = 0.99  # the confidence that it needs on a page with no other CJK text


def flag_low_confidence(
    parts: Sequence[PageState], loaded: Sequence[Reader], has_embedded_text: bool
) -> tuple[list[PageState], list[PageWarning]]:
    parts = list(map(reject_low_confidence, parts))
    return parts, page_warnings(parts, loaded, has_embedded_text)


def reject_low_confidence(page: PageState) -> PageState:
    """Move lines from `lines` to `rejected`. Skipped lines are judged by their first reading."""
    floor, has_cjk = page.options.min_confidence, page.has_cjk
    has_words = any(len(line.reading.text) > 2 for line in page.lines)

    def is_kept(line: LineState) -> bool:
        text, needed = line.reading.text, floor
        # Windows, railings, tick boxes and whole rows of text look like the simplest ideographs.
        is_lone_ideograph = floor and not has_cjk and len(text) == 1 and is_cjk(text)
        if is_lone_ideograph and (has_words or line.aspect > ELONGATED):
            needed = max(floor, _LONE_IDEOGRAPH)
        return bool(text) and line.reading.confidence >= needed

    # With min_confidence=0 the caller has asked for everything, even specks.
    skipped = [x for x, reason in page.skipped.items() if reason != "specks" or not floor]
    kept = {line: is_kept(line) for line in (*page.lines, *skipped)}
    rejected = [line for line in kept if not kept[line]]
    return replace(page, lines=[line for line in kept if kept[line]], rejected=rejected)
