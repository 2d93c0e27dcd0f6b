"""Part a photo into flat sheets for the recogniser, and put their readings together again."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ocrtet import Array
from ocrtet.system.watchdog import with_progress
from ocrtet_client import PageWarning
from ocrtet_client.results import Angle
from ocrtet_ocr.geometry import most_horizontal, rectangle, rotated, rotation, whole_pixels
from ocrtet_ocr.lines import Recognized, RecognizedLine
from ocrtet_ocr.photos.curl import Curl
from ocrtet_ocr.photos.fitting import fit_curl, upright_frame
from ocrtet_ocr.photos.margins import with_upright_margins
from ocrtet_ocr.photos.pieces import Chain, chains_among
from ocrtet_ocr.photos.sheets import find_sheets
from ocrtet_ocr.photos.warping import can_flatten, flattened

_STIFFNESS = 0.05  # the pieces were cut along smooth rows already
_STRAIGHT = 0.002  # radians between the directions of any two pieces
_SURROUNDINGS = 3  # line heights around the text that are flattened with it


@dataclass(frozen=True, slots=True, eq=False)
class Part:
    """The lines of one sheet. With a `curl`, pixels and quads are of its flattened picture."""

    pixels: Array
    quads: Array
    sheet: int = 0
    curl: Curl | None = None


def flat_parts(page: Array, quads: Array) -> list[Part]:
    """A flat page is one part, with the same pixels and quads."""
    sheets = find_sheets(page, quads)
    if not sheets:
        return [_flat_part(page, quads, 0)]
    numbers = sheets.at(quads.mean(axis=1))
    return [_flat_part(page, quads[numbers == n], n) for n in np.unique(numbers).tolist()]


def _flat_part(page: Array, quads: Array, sheet: int) -> Part:
    chains, single = chains_among(quads)
    if not chains:
        return Part(page, quads, sheet)
    across, down = np.sum([abs(x[-1] - x[0]).mean(axis=0) for x in chains], axis=0)
    sideways, line_height = bool(down > across), _line_height(chains)
    if np.ptp(np.arctan2(*np.diff(_segments(chains, sideways), axis=1).T)) < _STRAIGHT:
        return Part(page, quads, sheet)  # these are boxes that a user's step put edge to edge

    # A quad that was too short to cut is a chain of one piece.
    chains += [rotated(quad, int(sideways))[[[0, 3], [1, 2]]] for quad in single]
    segments, ends = _segments(chains, sideways), np.array([x[[0, -1]] for x in chains])
    frame = with_upright_margins(upright_frame(segments, sideways), ends.mean(axis=2), line_height)
    if not (fit := fit_curl(segments, frame, line_height, _STIFFNESS)):
        return Part(page, quads, sheet)
    curl = fit.curl.around(np.concatenate(chains), _SURROUNDINGS * line_height)
    if not can_flatten(page, curl):
        return Part(page, quads, sheet)
    lines = [_straightened(curl.to_flat(chain)) for chain in with_progress(chains)]
    return Part(flattened(page, curl), np.array(lines, np.float32), sheet, curl)


def _segments(chains: Sequence[Chain], sideways: bool) -> Array:
    """The centre line [N, 2, 2] of every piece, running right, or down on a sideways sheet."""
    segments = np.concatenate([np.stack([x[:-1], x[1:]], axis=1).mean(axis=2) for x in chains])
    order = np.argsort(segments[..., int(sideways), None], axis=1)
    return np.take_along_axis(segments, order, axis=1)


def _line_height(chains: Sequence[Chain]) -> float:
    edges = np.concatenate(chains)
    return max(1.0, float(np.median(np.linalg.norm(edges[:, 1] - edges[:, 0], axis=1))))


def _straightened(chain: Chain) -> Array:
    """The rectangle of a chain that has been flattened."""
    x, y = (chain[-1] - chain[0]).mean(axis=0)
    turn = rotation(float(np.arctan2(y, x)))
    level = chain @ turn
    (left, right), (top, bottom) = (
        level[[0, -1], :, 0].mean(axis=1),
        np.sort(level[..., 1].mean(axis=0)),
    )
    return most_horizontal(rectangle(left, top, right, bottom) @ turn.T)


def put_together(page: Array, parts: Sequence[Part], readings: Sequence[Recognized]) -> Recognized:
    """What was read in each part, in the page's pixels."""
    if len(parts) == 1 and not parts[0].curl:
        return readings[0]
    whole = Recognized(curls={part.sheet: part.curl for part in parts if part.curl})
    letters: Counter[Angle] = Counter()
    for part, read in zip(parts, readings, strict=True):
        whole.lines += [_line_on_page(line, part) for line in with_progress(read.lines)]
        whole.rejected += [_line_on_page(line, part) for line in with_progress(read.rejected)]
        warnings = [_warning_on_page(x, part, page) for x in read.warnings]
        whole.warnings += [x for x in warnings if x not in whole.warnings]
        letters[read.angle] += sum(len(line.text) for line in read.lines)
    whole.angle = letters.most_common(1)[0][0]
    whole.model = ", ".join(dict.fromkeys(x for read in readings for x in read.model.split(", ")))
    return whole


def _line_on_page(line: RecognizedLine, part: Part) -> RecognizedLine:
    line = line.model_copy(update={"sheet": part.sheet})
    if part.curl:
        line.flat_quad = line.quad
        corners = part.curl.enclosing(np.array([line.quad]))[0].astype(float).round(2)
        line.quad = [(x, y) for x, y in corners.tolist()]
    return line


def _warning_on_page(warning: PageWarning, part: Part, page: Array) -> PageWarning:
    if not (warning.box and part.curl):
        return warning
    quads = part.curl.enclosing(np.array([warning.box], float))
    (box,) = whole_pixels(quads, *page.shape[1::-1])
    return PageWarning.model_validate(warning.model_dump() | {"box": box})
