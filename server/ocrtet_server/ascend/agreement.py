"""Run each gear of a network on a runtime and on ONNX Runtime, and compare."""

from __future__ import annotations

import time
from contextlib import closing
from difflib import SequenceMatcher
from importlib.resources import files
from itertools import groupby
from pathlib import Path

import numpy as np

from ocrtet import Array, Network, Placement, Shape, open_network
from ocrtet.images import decode_image
from ocrtet.manifest import Manifest
from ocrtet.weights import open_entry

COMPARABLE = ("detector", "recognizer", "quick_recognizer", "layout", "resnet50")
_ENOUGH = 0.9


def compare_gears(name: str, folder: Path, placement: Placement) -> bool:
    entry = Manifest.read(folder).networks[name]
    graph = (folder / entry.file).with_suffix(".onnx")
    where = placement.runtime + ("" if placement.device is None else f" NPU {placement.device}")
    print(f"\n{name} on {where}\n{'gear':<20}{'agreement':>10}{'ms':>9}{'ONNX Runtime ms':>17}")
    worst = 1.0
    with (
        closing(open_entry(folder / entry.file, entry, placement)) as network,
        closing(open_network(graph, Placement("onnxruntime"))) as reference,
    ):
        for gear in entry.gears:
            inputs = _inputs(name, gear, len(entry.labels) + 2)
            network.run(*inputs)  # the first call at a shape is slower
            (ours, our_ms), (theirs, their_ms) = (_timed(x, inputs) for x in (network, reference))
            share = _agreement(ours, theirs)
            worst = min(worst, share)
            print(f"{'x'.join(map(str, gear)):<20}{share:>10.1%}{our_ms:>9.1f}{their_ms:>17.1f}")
    return worst >= _ENOUGH


def _inputs(name: str, gear: Shape, classes: int) -> list[Array]:
    """Real text, repeated to fill the gear: on noise or zeros even a broken network agrees."""
    text = decode_image(files("ocrtet_gateway").joinpath("web/probe.png").read_bytes()).pixels
    height, width = gear[2:] if name == "resnet50" else gear[1:3]
    tiled = np.tile(text, (gear[0], -(-height // len(text)), -(-width // text.shape[1]), 1))
    pixels = np.ascontiguousarray(tiled[:, :height, :width])
    if name == "resnet50":
        return [(pixels.transpose(0, 3, 1, 2) / 64 - 2).astype(np.float32, order="C")]
    allowed = [np.ones((gear[0], classes), np.uint8)] if "recognizer" in name else []
    return [pixels, *allowed]


def _timed(network: Network, inputs: list[Array]) -> tuple[Array, float]:
    start = time.perf_counter()
    output = network.run(*inputs)[0]
    return output, 1000 * (time.perf_counter() - start)


def _agreement(ours: Array, theirs: Array) -> float:
    if ours.shape != theirs.shape:
        return 0.0
    if ours.dtype == np.uint8:  # a text map: the overlap of the two
        return float(np.minimum(ours, theirs).sum() / max(1, np.maximum(ours, theirs).sum()))
    if ours.dtype == np.int32:  # classes by column: the likeness of the texts that they spell
        pairs = [(_text(a), _text(b)) for a, b in zip(ours, theirs, strict=True)]
        return min(SequenceMatcher(None, a, b, False).ratio() for a, b in pairs)
    return float(np.nan_to_num(np.corrcoef(ours.ravel(), theirs.ravel())[0, 1]))


def _text(columns: Array) -> list[int]:
    return [label for label, _ in groupby(columns.tolist()) if label]
