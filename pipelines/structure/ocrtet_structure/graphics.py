"""What is drawn on a page beside its text: ruling lines, the edges of shading, and pictures."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ocrtet import Array
from ocrtet.system.caching import cached_property
from ocrtet_document.grouping import clusters
from ocrtet_structure.boxes import HeightIndex, Rect, around, edges_of
from ocrtet_structure.patterns import TYPED_RULE
from ocrtet_structure.text import TextLine

_CONTRAST = 9  # grey levels: pale shading differs little from paper
_PICTURE_CONTRAST = 28  # grey levels
_MANY_ROWS = 4  # font sizes. No letter is this tall, so such a rule counts where text runs into it
COARSE = 4  # `picture_edges` is this many times smaller than the page


@dataclass(frozen=True)
class Graphics:
    horizontal: list[Rect]
    """Ruling lines ("rules"), from the top. The edge of a shaded area counts as one."""
    vertical: list[Rect]
    """The same, from the left."""
    picture_edges: Array
    """A coarse mask of the edges that are neither text nor rules."""

    @cached_property
    def horizontal_index(self) -> HeightIndex:
        return HeightIndex(self.horizontal)

    @cached_property
    def vertical_index(self) -> HeightIndex:
        return HeightIndex(self.vertical)

    def picture_density(self, area: Rect) -> float:
        """The fraction of the area that is `picture_edges`. In a table it is nearly 0."""
        part = Rect(*(x / COARSE for x in edges_of([area]))).crop(self.picture_edges)
        return float(part.mean()) if part.size else 0.0

    def pictures(self, size: float) -> list[Rect]:
        """Clusters of `picture_edges` that are larger than a few letters of this font size."""
        reach = 2 * round(size / COARSE / 2) + 1
        square = np.ones((reach, reach), np.uint8)
        joined = cv2.morphologyEx(self.picture_edges, cv2.MORPH_CLOSE, square)
        boxes = cv2.connectedComponentsWithStats(joined)[2][1:, :4] * COARSE
        large = boxes[boxes[:, 2:].min(axis=1) > 3.5 * size]
        return [Rect(x, y, x + width, y + height) for x, y, width, height in large.tolist()]


def find_graphics(
    image: Array, lines: Sequence[TextLine], size: float, watermarks: Sequence[TextLine] = ()
) -> Graphics:
    """Rules are not looked for inside `lines`, but they do run on under `watermarks`."""
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    letters, near_letters, explained = (np.zeros_like(grey) for _ in range(3))
    for word in (word for line in lines for word in line.words):
        em = word.style.size
        left, right = word.left - 0.15 * em, word.right + 0.15 * em
        Rect(left, word.top, right, word.bottom - 0.12 * em).crop(letters)[:] = 1
        word.padded(0.25 * em, 0.16 * em).crop(near_letters)[:] = 1
        word.padded(0.45 * em, 0.25 * em).crop(explained)[:] = 1
    overlaid = np.zeros_like(grey)
    for line in watermarks:
        cv2.fillConvexPoly(overlaid, line.quad.round().astype(np.int32), (1,))
    explained[overlaid > 0] = 1
    horizontal = _rules(grey, letters, 1.6 * size, size)
    turned = _rules(cv2.transpose(grey), cv2.transpose(letters), 1.05 * size, size, _MANY_ROWS)
    vertical = [Rect(x.top, x.left, x.bottom, x.right) for x in turned]
    if watermarks:  # the edges of their letters lie wholly inside them
        horizontal, vertical = (
            [x for x in rules if not x.crop(overlaid).all()] for rules in (horizontal, vertical)
        )
    # The tops and sides of letters line up too, above all those of ideographs.
    vertical = [
        rule
        for rule in vertical
        if rule.crop(letters if rule.height > _MANY_ROWS * size else near_letters).mean() < 0.75
    ]
    clear = {rule for rule in horizontal if rule.crop(near_letters).mean() < 0.75}
    ends = np.array([(rule.left, rule.right) for rule in clear]).reshape(-1, 2)
    horizontal = [
        x
        for x in horizontal
        if x in clear or (np.abs(ends - (x.left, x.right)).max(axis=1) < 0.4 * size).any()
    ]
    typed = [x for x in lines if x.is_horizontal and TYPED_RULE.fullmatch(x.text)]
    horizontal += [Rect(x.left, x.y - 1, x.right, x.y + 1) for x in typed]
    horizontal.sort(key=lambda rule: rule.y)
    for rule in (*horizontal, *vertical):
        rule.padded(3, 3).crop(explained)[:] = 1
    edges = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    rest = np.where((edges > _PICTURE_CONTRAST) & (explained == 0), np.uint8(255), np.uint8(0))
    small = [-(-side // COARSE) for side in rest.shape[::-1]]
    coarse = cv2.resize(rest, small, interpolation=cv2.INTER_AREA)
    return Graphics(horizontal, vertical, (coarse > 40).view(np.uint8))


def _rules(
    grey: Array, letters: Array, shortest: float, size: float, through_letters: float = 0
) -> list[Rect]:
    """Horizontal runs along which the page turns steadily darker, or steadily lighter.

    One that is `through_letters` font sizes long counts even where it touches letters.
    """
    if len(grey) < 3:
        return []
    along = np.ones((1, 2 * round(max(shortest, 8) / 2) + 1), np.uint8)
    smooth = cv2.blur(grey, (5, 1))  # which joins the dots of a dotted rule
    found = np.zeros_like(grey)
    for a, b in ((smooth[2:], smooth[:-2]), (smooth[:-2], smooth[2:])):
        step = (cv2.subtract(a, b) > _CONTRAST).view(np.uint8)
        found[1:-1] |= cv2.morphologyEx(step, cv2.MORPH_OPEN, along)
    is_hidden = letters > 0
    if through_letters:
        long = np.ones((1, 2 * round(through_letters * size / 2) + 1), np.uint8)
        is_hidden &= cv2.morphologyEx(found, cv2.MORPH_OPEN, long) == 0
    found[is_hidden] = 0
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
    """Join the pieces of a rule, which is interrupted wherever another rule crosses it."""
    rules: list[Rect] = []
    for piece in sorted(pieces, key=lambda piece: piece.left):
        for n in range(len(rules) - 1, max(-1, len(rules) - 6), -1):
            if piece.left - rules[n].right < 0.55 * size and abs(piece.y - rules[n].y) < 0.4 * size:
                rules[n] = around([rules[n], piece])
                break
        else:
            rules.append(piece)
    return rules
