"""Restore a faint point inside a number.

The recogniser can read 18.21 as 1821 with high confidence. The page still shows the point: two
digits stand further apart there, with a dot of ink on the baseline between them. A speck of dirt
can look the same, so the recogniser must also read the point in some other view.
"""

from __future__ import annotations

import re

import numpy as np

from ocrtet_ocr.networks.profiles import LINE_HEIGHT
from ocrtet_ocr.readings import Character, Reading
from ocrtet_ocr.recognize.ink import LineInk
from ocrtet_ocr.recognize.reread.spans import Span, reread_spans
from ocrtet_ocr.recognize.state import PageState
from ocrtet_ocr.views import FADED, LOOSE, WIDE

_DIGITS = re.compile(r"[0-9]{3,}")  # two digits have no second step to compare with
_MARGIN = 0.15  # line heights around the number
_WIDER = 1.15  # times the step between the other digits
_FAINTEST = 0.2  # of the digits' own darkness
_CONFIDENCE = 0.7  # of a restored point


def restore_decimal_points(page: PageState) -> PageState:
    if not page.allows("."):
        return page
    wanted, places = {}, {}
    for whole in Span.whole_lines(page):
        for found in () if whole.line.vertical else _DIGITS.finditer(whole.text):
            number, margin = whole.over(*found.span()), _MARGIN / page.crop(whole.line).aspect
            start, end = number.characters[0].start - margin, number.characters[-1].end + margin
            if dots := _dots_between_digits(page.ink(whole.line).part(start, end)):
                places[number] = [sum(c.middle < dot for c in number.characters) for dot in dots]
                shown = whole.between(start, end)
                wanted[number] = [shown.variant(page, x, x.width) for x in (FADED, LOOSE, WIDE)]

    def merge(number: Span, readings: list[Reading]) -> list[Character] | None:
        digits, characters = number.text, number.characters
        for n in places[number]:
            if 0 < n < len(digits) and any(
                f"{digits[:n]}.{digits[n:]}" in x.text for x in readings
            ):
                place = characters[n].start
                point = Character(".", _CONFIDENCE, place, place, corrected=True)
                return [*characters[:n], point, *characters[n:]]
        return None

    return reread_spans(page, wanted, merge)


def _dots_between_digits(ink: LineInk) -> list[float]:
    """Their places along the line."""
    tall = ink.glyphs[ink.glyphs[:, 3] - ink.glyphs[:, 1] > LINE_HEIGHT / 3]
    if not len(tall):
        return []
    top, baseline = np.median(tall[:, 1::2], axis=0).astype(int)
    dot = (baseline - top) // 4
    # A point may touch a digit, so the digits are told apart above its height.
    digits = [run for run in ink.runs(rows=np.s_[top : baseline - dot]) if run.start > 0]
    steps, darkness = np.diff([(run.start + run.stop) / 2 for run in digits]), ink.darkness

    def has_dot(column: int) -> bool:
        rows = darkness[:, column - 1 : column + 2].mean(axis=1)
        # A comma goes on below the baseline, and the line of a form's box above the dot.
        above, below = rows[top : baseline - 2 * dot], rows[baseline + dot // 2 :][:dot]
        elsewhere = max(above.max(), below.max(initial=0))
        return bool(rows[baseline - dot : baseline].max() > _FAINTEST + elsewhere)

    gaps = [
        (digits[n].stop + digits[n + 1].start) // 2
        for n, step in enumerate(steps if len(steps) > 1 else ())
        if step >= _WIDER * np.median(np.delete(steps, n))
    ]
    return [ink.place(column) for column in gaps if has_dot(column)]
