"""What is drawn on a page beside its text: ruling lines, the edges of shading, and pictures."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ocrtet import Array
from ocrtet_structure.boxes import Rect, around, clusters, edges_of
from ocrtet_structure.patterns import TYPED_RULE
from ocrtet_structure.text import TextLine

_CONTRAST = 9  # grey levels: pale shading differs little from paper
_PICTURE_CONTRAST = 28
_COARSE = 4  # pixels of the page to one of `marks`


@dataclass(frozen=True, slots=True)
class Drawing:
    level: list[Rect]
    """Horizontal rules, from the top. The edge of a shaded area counts as one."""
    upright: list[Rect]
    """Vertical rules, from the left."""
    marks: Array
    """A coarse mask of the edges that are neither text nor rules."""

    def busy_share(self, area: Rect) -> float:
        """How much of the area is such marks. In a table almost none is."""
        part = _part(self.marks, Rect(*(x / _COARSE for x in edges_of([area]))))
        return float(part.mean()) if part.size else 0.0

    def pictures(self, size: float) -> list[Rect]:
        """Clusters of marks that are larger than a few letters."""
        reach = 2 * round(size / _COARSE / 2) + 1
        joined = cv2.morphologyEx(self.marks, cv2.MORPH_CLOSE, np.ones((reach, reach), np.uint8))
        boxes = cv2.connectedComponentsWithStats(joined)[2][1:, :4] * _COARSE
        large = boxes[boxes[:, 2:].min(axis=1) > 3.5 * size]
        return [Rect(x, y, x + width, y + height) for x, y, width, height in large.tolist()]


def find_drawing(image: Array, lines: Sequence[TextLine], size: float) -> Drawing:
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    cores, fringes, text = (np.zeros_like(grey) for _ in range(3))
    for word in (word for line in lines for word in line.words):
        own = word.style.size
        _paint(
            cores,
            Rect(
                word.left - 0.15 * own, word.top, word.right + 0.15 * own, word.bottom - 0.12 * own
            ),
        )
        _paint(fringes, word.grown(0.25 * own, 0.16 * own))
        _paint(text, word.grown(0.45 * own, 0.25 * own))
    level = _rules(grey, cores, 1.6 * size, size)
    turned = _rules(cv2.transpose(grey), cv2.transpose(cores), 1.05 * size, size)
    upright = [Rect(x.top, x.left, x.bottom, x.right) for x in turned]
    # The tops and sides of letters line up too, above all those of ideographs.
    upright = [rule for rule in upright if _part(fringes, rule).mean() < 0.75]
    clear = {rule for rule in level if _part(fringes, rule).mean() < 0.75}
    ends = np.array([(rule.left, rule.right) for rule in clear]).reshape(-1, 2)
    level = [
        x
        for x in level
        if x in clear or (np.abs(ends - (x.left, x.right)).max(axis=1) < 0.4 * size).any()
    ]
    typed = [x for x in lines if x.level and TYPED_RULE.fullmatch(x.text)]
    level = sorted(
        [*level, *(Rect(x.left, x.y - 1, x.right, x.y + 1) for x in typed)], key=lambda rule: rule.y
    )
    for rule in (*level, *upright):
        _paint(text, rule.grown(3, 3))
    edges = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    marks = np.where((edges > _PICTURE_CONTRAST) & (text == 0), np.uint8(255), np.uint8(0))
    coarse = cv2.resize(
        marks, [-(-side // _COARSE) for side in marks.shape[::-1]], interpolation=cv2.INTER_AREA
    )
    return Drawing(level, upright, (coarse > 40).view(np.uint8))


def _paint(mask: Array, rect: Rect) -> None:
    _part(mask, rect)[:] = 1


def _part(mask: Array, rect: Rect) -> Array:
    left, top, right, bottom = (
        max(0, round(x)) for x in (rect.left, rect.top, rect.right, rect.bottom)
    )
    return mask[top:bottom, left:right]


def _rules(grey: Array, text: Array, shortest: float, size: float) -> list[Rect]:
    """Horizontal runs along which the page turns steadily darker, or steadily lighter."""
    if len(grey) < 3:
        return []
    along = np.ones((1, 2 * round(max(shortest, 8) / 2) + 1), np.uint8)
    smooth = cv2.blur(grey, (5, 1))  # which joins the dots of a dotted rule
    found = np.zeros_like(grey)
    for a, b in ((smooth[2:], smooth[:-2]), (smooth[:-2], smooth[2:])):
        step = (cv2.subtract(a, b) > _CONTRAST).view(np.uint8)
        found[1:-1] |= cv2.morphologyEx(step, cv2.MORPH_OPEN, along)
    found[text > 0] = 0
    found = cv2.morphologyEx(found, cv2.MORPH_OPEN, along)
    found = cv2.morphologyEx(found, cv2.MORPH_CLOSE, np.ones((3, 1), np.uint8))
    contours, _ = cv2.findContours(found, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    boxes = [cv2.boundingRect(contour) for contour in contours]
    pieces = [Rect(x, y, x + w, y + h) for x, y, w, h in boxes if h < 0.6 * size + 0.02 * w]
    rules = []
    for row in clusters(pieces, lambda piece: piece.y, max(3, 0.2 * size)):
        rules += _joined(row, size)
    return sorted(rules, key=lambda rule: rule.y)


def _joined(pieces: list[Rect], size: float) -> list[Rect]:
    """A rule is broken wherever another crosses it."""
    rules: list[Rect] = []
    for piece in sorted(pieces, key=lambda piece: piece.left):
        for n in range(len(rules) - 1, max(-1, len(rules) - 6), -1):
            if piece.left - rules[n].right < 0.55 * size and abs(piece.y - rules[n].y) < 0.4 * size:
                rules[n] = around([rules[n], piece])
                break
        else:
            rules.append(piece)
    return rules
