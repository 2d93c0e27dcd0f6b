"""Find the lines of a page, each at a scale that suits its size.

A first detection pass at a modest scale shows how large the text is. Text that was too small for
it gets a pass at a larger scale, and text so large that it fell into words gets one at a smaller.
Then the boxes are checked against the page's ink. A sheet that curls is flattened and seen again.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import cv2
import numpy as np

from ocrtet import Array, Network
from ocrtet.system.watchdog import report_progress, with_progress
from ocrtet_client import ImageTooLarge, Options
from ocrtet_document.text.embedded import PdfText
from ocrtet_ocr.detect import scales
from ocrtet_ocr.detect.boxes import find_quads
from ocrtet_ocr.detect.cleaning import without_seals, without_watermark
from ocrtet_ocr.detect.flattening import Detection, Pass, following_the_paper
from ocrtet_ocr.detect.ink import find_ink
from ocrtet_ocr.detect.leaders import without_leaders
from ocrtet_ocr.detect.merging import LARGE_TEXT, join_overlapping, merge_passes, without_fragments
from ocrtet_ocr.detect.missed import with_missed_marks
from ocrtet_ocr.detect.stacks import split_stacks
from ocrtet_ocr.detect.tiles import text_map
from ocrtet_ocr.geometry import (
    NO_QUADS,
    contains,
    is_sideways,
    most_horizontal,
    rectangle,
    thicknesses,
)
from ocrtet_ocr.pixels import border_colour, is_blank, resized
from ocrtet_ocr.quality import PRESETS
from ocrtet_ocr.row_index import RowIndex

CLEANINGS = [without_watermark, without_seals]
REPAIRS = [split_stacks, with_missed_marks, without_leaders]

_TIGHT_CROP = 320  # an image with a side this short may have text right up to its edges


@dataclass(frozen=True, slots=True)
class _Detector:
    """The network, and the maps that it has made of one picture."""

    network: Network
    passes: list[Pass] = field(default_factory=list)


def detect_lines(
    page: Array, detector: Network, options: Options, pdf_text: PdfText | None = None
) -> Array:
    """Quads [N, 4, 2], each with its top edge within 45 degrees of horizontal.

    A bent line is a chain of quads that share their edges: see `photos/pieces.py`.
    The lines of a PDF's embedded text are among them. The detector then sees only the other ink.
    """
    height, width = page.shape[:2]
    scale = scales.first_scale(height, width, PRESETS[options.quality])
    detect = partial(_detect, scale=scale, network=detector, options=options)
    if not (pdf_text and pdf_text.describes(page)):
        return (
            detect(page).quads if options.mode == "recognize" else following_the_paper(page, detect)
        )
    found = [
        most_horizontal(np.array(line.quad, np.float32))[None]
        for line in with_progress(pdf_text.lines)
    ]
    for area in pdf_text.remainders:
        if (pixels := area.pixels(page)).size:
            quads = detect(pixels).quads
            found.append(quads + np.array([area.left, area.top], np.float32))
    return np.concatenate([NO_QUADS, *found])


def _detect(page: Array, scale: float, network: Network, options: Options) -> Detection:
    """`scale` is that of the first pass."""
    detector = _Detector(network)
    return Detection(_straight_lines(page, scale, detector, options), detector.passes)


def _straight_lines(page: Array, scale: float, detector: _Detector, options: Options) -> Array:
    height, width = page.shape[:2]
    if options.mode == "recognize":
        return rectangle(0, 0, width, height)[None]
    if options.detect_scale:
        if height * width * options.detect_scale**2 > scales.MOST_PIXELS:
            raise ImageTooLarge(
                f"{width}x{height} at detect_scale={options.detect_scale:g} is over "
                f"{scales.MOST_PIXELS:,} pixels; choose a smaller scale."
            )
        return _detect_at(page, options.detect_scale, detector, options)
    detect = partial(_detect_at_every_scale, scale=scale, detector=detector, options=options)
    quads = detect(page)
    if not len(quads):
        return quads
    # Boxes down the columns of a tight table make an upright page look sideways too.
    if not (is_sideways(quads) and is_sideways(split_stacks(find_ink(page, quads), quads))):
        return _checked_against_ink(page, quads, detect)

    # The page lies on its side. Mirrored about its diagonal, its lines are horizontal.
    def detect_mirrored(image: Array) -> Array:
        return _mirrored(detect(cv2.transpose(image)))

    return _mirrored(_checked_against_ink(cv2.transpose(page), _mirrored(quads), detect_mirrored))


def _checked_against_ink(page: Array, quads: Array, detect: Callable[[Array], Array]) -> Array:
    """Repair the detector's typical mistakes. `detect` runs it again, on a cleaned copy."""
    ink, erased = find_ink(page, quads), [NO_QUADS]
    for clean in CLEANINGS:
        cleaned = clean(page, quads, ink)
        if cleaned is not None and len(found := detect(cleaned)):
            erased.append(_apart_from(quads, found))  # pale or coloured text is still to be read
            page, quads, ink = cleaned, found, find_ink(cleaned, found)
    # In a photograph of a scene, much that is no text looks like ink.
    for repair in REPAIRS if ink.is_on_paper else ():
        report_progress()
        quads = repair(ink, quads)
    return np.concatenate([quads, *erased])


def _apart_from(quads: Array, others: Array) -> Array:
    """Those that neither lie in one of the others nor hold one."""
    index = RowIndex(others)
    near = [index.near(quad.mean(axis=0), float(np.ptp(quad, axis=0).max())) for quad in quads]
    apart = [
        not (contains(x, quad.mean(axis=0)).any() or contains(quad, x.mean(axis=1)).any())
        for quad, x in with_progress(zip(quads, near, strict=True))
    ]
    return np.asarray(quads[np.array(apart, bool)])


def _mirrored(quads: Array) -> Array:
    return np.ascontiguousarray(quads[:, [0, 3, 2, 1], ::-1])


def _detect_at_every_scale(
    page: Array, scale: float, detector: _Detector, options: Options
) -> Array:
    quads = _detect_at(page, scale, detector, options)
    if not len(quads):
        return NO_QUADS if is_blank(page) else _search(page, scale, detector, options)
    largest = thicknesses(quads).max()
    quads = _with_small_text(page, quads, scale, detector, options)
    if largest * scale > 1.5 * LARGE_TEXT:
        coarse = _detect_at(page, 0.6 * LARGE_TEXT / largest, detector, options)
        quads = merge_passes(coarse[thicknesses(coarse) * scale > LARGE_TEXT], quads, scale)
    return join_overlapping(without_fragments(quads))


def _search(page: Array, scale: float, detector: _Detector, options: Options) -> Array:
    """The first pass found nothing, so any text is very large or very small."""
    small = _with_small_text(page, NO_QUADS, scale, detector, options)
    if len(small):
        return small
    coarse = _detect_at(page, scale / 3, detector, options)
    if len(coarse):
        return _with_small_text(page, coarse, scale, detector, options)
    return _detect_at(page, scales.capped_scale(page, 2 * scale), detector, options)


def _with_small_text(
    page: Array, quads: Array, scale: float, detector: _Detector, options: Options
) -> Array:
    wanted = scales.small_text_region(page, quads, scale, PRESETS[options.quality])
    if not wanted:
        return quads
    (left, top, right, bottom), larger = wanted
    inside = contains(rectangle(left, top, right, bottom), quads.mean(axis=1))
    fine = _detect_at(page[top:bottom, left:right], larger, detector, options, (left, top))
    return np.concatenate([quads[~inside], merge_passes(quads[inside], fine, larger)])


def _detect_at(
    page: Array,
    scale: float,
    detector: _Detector,
    options: Options,
    corner: tuple[int, int] = (0, 0),
) -> Array:
    """One detection pass. `page` may be the part of a page that has its top left at `corner`."""
    height, width = page.shape[:2]
    size = max(1, round(width * scale)), max(1, round(height * scale))
    image = resized(page, size)
    margin = scales.MARGIN if min(size) < _TIGHT_CROP else 0
    if margin:
        colour = border_colour(image)
        image = cv2.copyMakeBorder(
            image, margin, margin, margin, margin, cv2.BORDER_CONSTANT, value=colour
        )
    text, pixel = text_map(image, detector.network), np.divide((width, height), size)
    detector.passes.append(Pass(text, corner - margin * pixel, pixel))
    quads = np.asarray((find_quads(text, options) - margin) * pixel, np.float32)
    return quads + np.array(corner, np.float32)
