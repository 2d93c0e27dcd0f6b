"""Bent lines in the tensor `QUADS`, which has only four corners for each entry.

A bent line is a chain of pieces, each of which starts on the very edge where the last one ends.
Every piece lies on its own text, so a step that knows nothing of chains can still use it.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from ocrtet import Array
from ocrtet.system.watchdog import with_progress
from ocrtet_ocr.geometry import NO_QUADS, aspects, most_horizontal, rotated, slice_quad
from ocrtet_ocr.photos.curl import Curl
from ocrtet_ocr.pixels import sampled

_SHORTEST, _LONGEST = 1.2, 4.0  # a piece, in line heights
_SAMPLES = 16  # for each line height

Chain = Array
"""The edges [N + 1, 2, 2] that bound a line's N pieces, each from one side of it to the other."""


def cut_into_pieces(quads: Array, flat: Array, curl: Curl) -> Array:
    """Quads of the flattened picture as quads of the page, cut between words where possible."""
    pieces = []
    for quad in with_progress(quads):
        along = rotated(quad, int(curl.is_sideways))
        cuts = np.array([0, *_cuts(flat[..., 1], along), 1])
        edges = curl.to_page(np.array([slice_quad(along, cut, cut)[[0, 3]] for cut in cuts]))
        pieces += [np.array([a[0], b[0], b[1], a[1]]) for a, b in pairwise(edges)]
    return np.array(list(map(most_horizontal, pieces)), np.float32) if pieces else NO_QUADS


def _cuts(grey: Array, quad: Array) -> Iterator[float]:
    """Fractions of the line's length, at the columns with the least ink around them."""
    count = round(float(aspects(quad)) * _SAMPLES)
    least, most = round(_SHORTEST * _SAMPLES), round(_LONGEST * _SAMPLES)
    if count <= 2 * least:
        return
    ink = np.ptp(sampled(grey, quad, count, _SAMPLES)[3:-3], axis=0).astype(float)
    ink = np.convolve(ink, np.ones(3), "same")
    cut = 0
    while not cut or count - cut > most:
        cut += least + int(ink[cut + least : min(cut + most, count - least)].argmin())
        yield (cut + 0.5) / count


def chains_among(quads: Array) -> tuple[list[Chain], Array]:
    """The chains of two pieces or more, and the quads that are in none."""
    # Where a line passes 45 degrees its pieces start at another corner, so any side may be shared.
    sides = np.stack([quads, np.roll(quads, -1, axis=1)], axis=2).astype(np.float32)
    place = {side.tobytes(): n for n, side in enumerate(sides.reshape(-1, 4))}
    facing = [place.get(side.tobytes(), -1) for side in sides[:, :, ::-1].reshape(-1, 4)]
    shared = np.reshape(facing, (-1, 4)) >= 0
    chains, is_free = [], np.ones(len(quads), bool)
    for first in np.flatnonzero(shared.sum(axis=1) == 1):
        side = 4 * first + shared[first].argmax()
        edges = [sides[first, (side + 2) % 4, ::-1]]
        while is_free[side // 4]:
            is_free[side // 4] = False
            edges.append(sides[side // 4, side % 4])
            if facing[side] >= 0:
                side = facing[side] ^ 2  # the opposite side of the next piece
        if len(edges) > 1:
            chains.append(np.array(edges, float))
    return chains, quads[is_free]
