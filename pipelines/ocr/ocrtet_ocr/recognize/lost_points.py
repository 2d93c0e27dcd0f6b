"""The pass that puts back a faint decimal point.

The recogniser can read 18.21 as 1821, and be sure of it. The page still shows the point: the digits
stand further apart there, with a dot of ink on the baseline between them. A speck of dirt can
look the same, so the recogniser must also read the point in some other view.
"""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import pairwise

import cv2
import numpy as np

from ocrtet_ocr.geometry import loosened, section
from ocrtet_ocr.networks.profiles import LINE_HEIGHT
from ocrtet_ocr.readings import Character, Reading
from ocrtet_ocr.recognize.crops import crop_line, glyph_boxes
from ocrtet_ocr.recognize.draft import Draft, Line, Read
from ocrtet_ocr.recognize.reader import Strip
from ocrtet_ocr.views import FADED, LOOSE, WIDE, View

_WHOLE_NUMBER = re.compile(r"(?<![\d.])\d{3,9}(?![\d.,]*\d)")
_WIDER = 1.25  # times the step between the other digits
_FAINTEST = 0.2  # of the digits' own darkness
_CONFIDENCE = 0.7
_VIEWS = (FADED, LOOSE, WIDE)


def restore_lost_points(draft: Draft, read: Read) -> Draft:
    if "." not in (draft.characters or "."):
        return draft
    suspects = [
        (index, number, strip)
        for index, line in enumerate(draft.lines)
        for number in _WHOLE_NUMBER.finditer(line.reading.text)
        if not line.vertical
        and _has_point_before_cents(strip := _strip(draft, line, number), len(number[0]))
    ]
    readings = iter(read([_in_view(strip, view) for *_, strip in suspects for view in _VIEWS]))
    seen = [[next(readings).text for _ in _VIEWS] for _ in suspects]
    lines = list(draft.lines)
    for (index, number, _), texts in reversed(list(zip(suspects, seen, strict=True))):
        if any(f"{number[0][:-2]}.{number[0][-2:]}" in text for text in texts):
            characters, place = list(lines[index].reading.characters), number.end() - 2
            start = characters[place].start
            characters.insert(place, Character(".", _CONFIDENCE, start, start))
            lines[index] = lines[index].with_reading(
                Reading(characters, lines[index].reading.length)
            )
    return replace(draft, lines=lines)


def _strip(draft: Draft, line: Line, number: re.Match[str]) -> Strip:
    digits, whole = line.reading.characters[slice(*number.span())], draft.strip(line, line.turn)
    margin = 0.15 / whole.aspect
    quad = section(whole.quad, digits[0].start - margin, digits[-1].end + margin)
    return Strip(whole.image, quad, characters=draft.characters)


def _in_view(strip: Strip, view: View) -> Strip:
    quad = loosened(strip.quad, view.margin)
    return replace(strip, quad=quad, width_scale=view.width, filters=view.filters)


def _has_point_before_cents(strip: Strip, count: int) -> bool:
    """`strip` shows `count` digits, and perhaps parts of their neighbours."""
    crop = crop_line(strip.image, strip.quad, strip.natural_width, soften=False)
    glyphs = glyph_boxes(crop)
    whole = (glyphs[:, 0] > 0) & (glyphs[:, 3] - glyphs[:, 1] > LINE_HEIGHT / 3)
    digits = glyphs[whole][np.argsort(glyphs[whole, 0])][-count:]
    if len(digits) < count:
        return False
    steps = [(b[0] + b[2] - a[0] - a[2]) / 2 for a, b in pairwise(digits)]
    left, right = digits[-3, 2] + 1, digits[-2, 0] - 1
    if steps.pop(-2) < _WIDER * np.median(steps) or right - left < 3:
        return False
    grey = cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY).astype(np.float32)
    ink = np.abs(grey - np.median(grey))
    rows = ink[:, (left + right) // 2 - 1 : (left + right) // 2 + 2].mean(axis=1) / ink.max()
    top, bottom = np.median(digits[:, 1::2], axis=0).astype(int)
    foot = (bottom - top) // 4
    # A comma, or the line of a form's box, goes on below the baseline or above the dot.
    elsewhere = max(
        rows[top : bottom - 2 * foot].max(), rows[bottom + foot // 2 :][:foot].max(initial=0)
    )
    return bool(rows[bottom - foot : bottom].max() > _FAINTEST + elsewhere)
