"""Run PaddlePaddle's SLANet, which spells a table out as HTML tags, with a box for each cell.

Its decoder is a loop, which no NPU compiles. So the network only gives the picture's features, and
the decoder, which is small, runs here in NumPy.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import count, product
from statistics import median

import cv2
import numpy as np

from ocrtet import Array, Network, run_in_gears
from ocrtet_structure.layout import PredictedGrid

SIDE = 488
GEAR = (1, SIDE, SIDE, 3)
DECODER_FILE = "slanet_decoder.npz"
_PADDING = (104, 116, 124)  # RGB; these values become zeros when they are normalised
TOKENS = [
    "start", "<thead>", "</thead>", "<tbody>", "</tbody>", "<tr>", "</tr>", "<td", ">", "</td>",
    *(f"{kind} {span}" for kind in ("colspan", "rowspan") for span in range(2, 21)),
    "<td></td>", "end",
]  # fmt: skip
_MAX_TOKENS = 500  # it was trained on no longer tables


@dataclass(slots=True)
class _Cell:
    box: Array
    """[2, 2]: its left and top, and its right and bottom."""
    row: int
    header: bool
    column: int = 0
    rowspan: int = 1
    colspan: int = 1


def read_grid(table: Array, network: Network, decoder: Mapping[str, Array]) -> PredictedGrid | None:
    longest = max(table.shape[:2])
    height, width = (max(1, side * SIDE // longest) for side in table.shape[:2])
    method = cv2.INTER_AREA if longest > SIDE else cv2.INTER_LINEAR
    pixels = np.full(GEAR, _PADDING, np.uint8)
    pixels[0, :height, :width] = cv2.resize(table, (width, height), interpolation=method)
    ((features,),) = run_in_gears(network, pixels)
    return grid_of((token, longest * box) for token, box in decode(features, decoder))


def decode(features: Array, weights: Mapping[str, Array]) -> Iterator[tuple[str, Array]]:
    """A GRU that attends to the features [places, channels]. Boxes are fractions of the square."""

    def linear(x: Array, number: int) -> Array:
        return np.asarray(x @ weights[f"linear_{number}.w_0"] + weights[f"linear_{number}.b_0"])

    def sigmoid(x: Array) -> Array:
        return np.asarray(0.5 + 0.5 * np.tanh(x / 2))

    keys = features @ weights["linear_0.w_0"]
    one_hot = np.eye(len(TOKENS), dtype=np.float32)
    state, token = np.zeros(keys.shape[1], np.float32), 0
    for _ in range(_MAX_TOKENS):
        scores = np.tanh(keys + linear(state, 1)) @ weights["linear_2.w_0"][:, 0]
        attention = np.exp(scores - scores.max())
        given = np.concatenate([attention @ features / attention.sum(), one_hot[token]])
        new, old = (
            (weights[f"gru_cell_0.w_{n}"] @ x + weights[f"gru_cell_0.b_{n}"]).reshape(3, -1)
            for n, x in enumerate((given, state))
        )
        reset, update = sigmoid(new[:2] + old[:2])
        state = update * state + (1 - update) * np.tanh(new[2] + reset * old[2])
        token = int(linear(linear(state, 3), 4).argmax())
        corners = sigmoid(linear(linear(state, 5), 6)).reshape(4, 2)
        yield TOKENS[token], np.array([corners.min(axis=0), corners.max(axis=0)])


def grid_of(tokens: Iterable[tuple[str, Array]]) -> PredictedGrid | None:
    """None if the tokens do not come to an end, since the table's last rows would be missing."""
    cells: list[_Cell] = []
    row, in_header = 0, False
    for token, box in tokens:
        kind, _, span = token.partition(" ")
        if token == "end":
            return _grid(cells) if cells else None
        if token.startswith("<td"):
            cells.append(_Cell(box, row, in_header))
        elif span and cells:
            setattr(cells[-1], kind, int(span))
        elif token == "</tr>":
            row += 1
        elif token in ("<thead>", "</thead>", "<tbody>"):
            in_header = token == "<thead>"
    return None


def _grid(cells: list[_Cell]) -> PredictedGrid:
    taken: set[tuple[int, int]] = set()
    places = []
    for cell in cells:
        cell.column = next(n for n in count() if (cell.row, n) not in taken)
        rows = range(cell.row, min(cell.row + cell.rowspan, cells[-1].row + 1))
        places.append((rows, range(cell.column, cell.column + cell.colspan)))
        taken.update(product(*places[-1]))
    return PredictedGrid(
        rows=_borders([place[0] for place in places], [cell.box[:, 1] for cell in cells]),
        columns=_borders([place[1] for place in places], [cell.box[:, 0] for cell in cells]),
        spans=[place for place in places if len(place[0]) * len(place[1]) > 1],
        header_rows=max((cell.row + 1 for cell in cells if cell.header), default=0),
    )


def _borders(spans: list[range], extents: list[Array]) -> list[float]:
    """Where the cells before each border end and those after it begin."""
    ends, starts = defaultdict(list), defaultdict(list)
    for span, (start, end) in zip(spans, extents, strict=True):
        starts[span.start].append(start)
        ends[span.stop].append(end)
    borders = [0.0]
    for number in range(1, max(ends)):
        sides = [median(side[number]) for side in (ends, starts) if side[number]]
        borders.append(max(borders[-1], float(np.mean(sides or [0]))))
    return borders[1:]
