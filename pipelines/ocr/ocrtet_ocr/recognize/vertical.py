"""The passes for vertical CJK writing.

The recogniser reads a vertical column lying on its side almost as readily as a level line. What
tells it from a turned page is that its characters read better once each is stood upright.
"""

from __future__ import annotations

import itertools
from dataclasses import replace

import cv2
import numpy as np

from ocrtet import Array
from ocrtet_ocr.geometry import aspects, rectangle, section, turned
from ocrtet_ocr.language.scripts import is_cjk, mostly_cjk
from ocrtet_ocr.networks.profiles import LINE_HEIGHT
from ocrtet_ocr.readings import Reading
from ocrtet_ocr.recognize.crops import crop_line
from ocrtet_ocr.recognize.draft import Draft, Line, Read
from ocrtet_ocr.recognize.reader import Strip
from ocrtet_ocr.recognize.voting import vote
from ocrtet_ocr.views import negative

_CHARACTERS = 6  # of each line that is tried
_LONGEST = 20_000  # pixels of a column that is laid out afresh
_TURNED_IN_COLUMNS = (
    "ー—…「」『』（）《》〜～"  # these look in a column as they do in a turned line
)


def find_vertical_writing(draft: Draft, read: Read) -> Draft:
    """Lines that run the same way are judged together, by the clearest few."""
    for turn in range(4) if draft.options.orientation else ():
        group = {
            index: line
            for index, line in enumerate(draft.lines)
            if line.turn == turn and mostly_cjk(line.reading.text)
        }
        clearest = sorted(group.values(), key=lambda x: -x.reading.evidence)[: 3 if turn else 1]
        images = [image for line in clearest for image in _characters_both_ways(draft, line)]
        if not images:
            continue
        readings = read([_whole(image) for image in images])
        lying, standing = (sum(r.evidence for r in readings[side::2]) for side in (0, 1))
        # Text that runs down the page is likelier to be vertical than any other is.
        if standing > lying * (0.85 if turn == 1 else 1.0):
            draft = draft.with_lines({n: replace(x, vertical=True) for n, x in group.items()})
    return draft


def read_columns_upright(draft: Draft, read: Read) -> Draft:
    """Lay each column's characters side by side. On their side, small kana and stops vanish."""
    columns = {
        index: laid
        for index, line in enumerate(draft.lines)
        if line.vertical and (laid := _side_by_side(draft, line))
    }
    strips = [replace(_whole(image), characters=draft.characters) for image, _ in columns.values()]
    readings = iter(read([replace(x, filters=f) for x in strips for f in ((), (negative,))]))
    changed = {}
    for index, (_, span) in columns.items():
        line, upright = draft.lines[index], [next(readings).moved(*span) for _ in range(2)]
        if upright[0].evidence >= 0.9 * line.reading.evidence:
            ballots = [_with_turned_signs(x, line.reading).characters for x in upright]
            elected = vote(ballots[0], [ballots[1], line.reading.characters])
            changed[index] = line.with_reading(line.reading.of(elected))
    return draft.with_lines(changed)


def _whole(image: Array) -> Strip:
    return Strip(image, rectangle(0, 0, *image.shape[1::-1]))


def _characters_both_ways(draft: Draft, line: Line) -> list[Array]:
    """A few of a line's CJK characters in a row: as they lie, and each turned clockwise."""
    characters = [c for c in line.reading.characters if is_cjk(c.text) and c.text.isalpha()]
    if len(characters) < 2:
        return []
    quad = turned(line.quad, line.turn)
    # Newspapers set flattened characters, so a square would take in parts of the next ones.
    pitch = np.median(np.diff([c.middle for c in line.reading.characters]))
    half, soften = min(0.45 / float(aspects(quad)), 0.55 * pitch), draft.profile.soften_edges
    cells = [
        crop_line(draft.pixels, section(quad, at - half, at + half), LINE_HEIGHT, soften=soften)
        for at in (c.middle for c in characters[:_CHARACTERS])
    ]
    return [np.hstack(cells), np.hstack([np.rot90(cell, -1) for cell in cells])]


def _side_by_side(draft: Draft, line: Line) -> tuple[Array, tuple[float, float]] | None:
    """A column cut at its fixed pitch, with each cell stood upright, and the span it covers."""
    strip, middles = draft.strip(line, line.turn), [c.middle for c in line.reading.characters]
    if len(middles) < 3 or strip.natural_width > _LONGEST:
        return None
    spare = 1.2 / strip.aspect  # a last stop often lies outside the box
    width = round(strip.natural_width * (1 + 2 * spare))
    lying = crop_line(draft.pixels, section(strip.quad, -spare, 1 + spare), width, soften=False)
    grey = cv2.cvtColor(lying, cv2.COLOR_RGB2GRAY).astype(np.float32)
    ink = np.abs(grey - np.median(grey)).mean(axis=0)
    first, last = LINE_HEIGHT * 1.2 - 0.4 * LINE_HEIGHT, width - 0.8 * LINE_HEIGHT
    rough = float(np.percentile(np.diff(middles), 40)) * strip.natural_width
    if not 0.5 * LINE_HEIGHT < rough < 1.5 * LINE_HEIGHT:
        return None
    grids = (
        np.arange(first + phase - pitch / 2, last + 0.6 * pitch, pitch)
        .clip(0, width - 1)
        .astype(int)
        for pitch in rough * np.linspace(0.86, 1.14, 57)
        for phase in range(0, round(pitch), 2)
    )
    cuts = min(grids, key=lambda grid: float(ink[grid].mean()))
    cells = [np.rot90(lying[:, a:b], -1) for a, b in itertools.pairwise(cuts) if b > a]
    # The margins that were beside the column go above and below the characters.
    trim = max(0, round((LINE_HEIGHT - rough) / 2) - 2)
    paper = np.median(lying, axis=(0, 1)).tolist()
    framed = [
        cv2.copyMakeBorder(
            x[:, trim : LINE_HEIGHT - trim].copy(),
            pad // 2,
            pad - pad // 2,
            0,
            0,
            cv2.BORDER_CONSTANT,
            value=paper,
        )
        for x in cells
        for pad in [max(LINE_HEIGHT, *map(len, cells)) - len(x)]
    ]
    start, end = cuts[[0, -1]] / width * (1 + 2 * spare) - spare
    return np.hstack(framed), (start, end)


def _with_turned_signs(upright: Reading, lying: Reading) -> Reading:
    """Long vowels and brackets are turned in a column, so the lying reading has them right."""
    signs = [c for c in lying.characters if c.text in _TURNED_IN_COLUMNS]
    others = [c for c in upright.characters if not any(x.start <= c.middle <= x.end for x in signs)]
    return Reading(sorted([*others, *signs], key=lambda c: c.middle))
