"""Run each gear of a network on a runtime and on ONNX Runtime's CPU provider, and compare."""

from __future__ import annotations

import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from difflib import SequenceMatcher
from importlib.resources import files
from itertools import groupby
from pathlib import Path

import numpy as np
from tritonclient.utils import triton_to_np_dtype

from ocrtet import Array, Network, Placement, Shape
from ocrtet.runtimes.gear_modes import shapes_for_gear
from ocrtet.system.cores import usable_cores
from ocrtet.weights.manifest import Manifest
from ocrtet.weights.opening import open_entry
from ocrtet_document.images.decoding import decode_image
from ocrtet_server.repository.signatures import TensorSpec, load_onnx, onnx_signature

_MIN_AGREEMENT = 0.9


@dataclass(frozen=True, slots=True)
class AgreementResult:
    """How closely one network on one device matches ONNX Runtime, and how fast it is."""

    title: str
    agreement: float
    """That of its worst gear, from 0 to 1."""
    rate: float
    """Lines or images per second, over one call of each gear."""
    unit: str

    @property
    def agrees(self) -> bool:
        return self.agreement >= _MIN_AGREEMENT


def compare_gears(name: str, folder: Path, placement: Placement) -> AgreementResult:
    """Prints a row for each gear."""
    entry = Manifest.read(folder).networks[name]
    entry = entry.for_accelerator() if placement.runtime == "cuda" else entry
    path, on_cpu = folder / entry.file, Placement("onnxruntime", usable_cores())
    specs = onnx_signature(load_onnx(path.with_suffix(".onnx"))).inputs
    kind = "GPU" if placement.runtime == "cuda" else "NPU"
    where = placement.runtime if placement.device is None else f"{kind} {placement.device}"
    title, unit = f"{name} on {where}", "lines/s" if "recognizer" in name else "images/s"
    print(f"\n{title}\n{'gear':<20}{'agreement':>10}{'ms':>9}{unit:>10}{'ONNX Runtime ms':>17}")
    worst, rows, total_ms = 1.0, 0, 0.0
    with (
        closing(open_entry(path, entry, placement)) as network,
        closing(open_entry(path, entry, on_cpu)) as reference,
    ):
        for gear in entry.gears:
            inputs = _inputs(specs, gear)
            network.run(*inputs)  # the first call at a shape is slower
            (ours, ms), (theirs, their_ms) = (_timed(x, inputs) for x in (network, reference))
            agreement = _agreement(ours, theirs)
            worst, rows, total_ms = min(worst, agreement), rows + gear[0], total_ms + ms
            shape, rate = "x".join(map(str, gear)), 1000 * gear[0] / ms
            print(f"{shape:<20}{agreement:>10.1%}{ms:>9.1f}{rate:>10.1f}{their_ms:>17.1f}")
    return AgreementResult(title, worst, 1000 * rows / total_ms, unit)


def _inputs(specs: Sequence[TensorSpec], gear: Shape) -> list[Array]:
    """Any further input, such as a recogniser's mask of classes, is all ones."""
    shapes = shapes_for_gear([spec.shape for spec in specs], gear)
    arrays = [_sample(gear), *map(np.ones, shapes[1:])]
    return [
        np.ascontiguousarray(array, triton_to_np_dtype(spec.dtype))
        for array, spec in zip(arrays, specs, strict=True)
    ]


def _sample(gear: Shape) -> Array:
    """Real text for an image's shape. On noise or zeros even a broken network agrees."""
    if len(gear) != 4 or 3 not in (gear[1], gear[3]):
        return np.random.default_rng(0).uniform(0, 2, gear)
    text = decode_image(files("ocrtet_gateway").joinpath("web/probe.png").read_bytes()).pixels
    height, width = gear[1:3] if gear[3] == 3 else gear[2:]
    tiled = np.tile(text, (gear[0], -(-height // len(text)), -(-width // text.shape[1]), 1))
    pixels = tiled[:, :height, :width]
    return pixels if gear[3] == 3 else pixels.transpose(0, 3, 1, 2) / 127.5 - 1


def _timed(network: Network, inputs: list[Array]) -> tuple[list[Array], float]:
    start = time.perf_counter()
    outputs = network.run(*inputs)
    return outputs, 1000 * (time.perf_counter() - start)


def _agreement(ours: Sequence[Array], theirs: Sequence[Array]) -> float:
    agreement = _similarity(ours[0], theirs[0])
    if agreement and len(ours) > 1 and ours[0].dtype == np.int32:
        # A recogniser for another script may read nothing here, so compare confidences too.
        return min(agreement, float(np.nan_to_num(1 - np.abs(ours[1] - theirs[1]).mean())))
    return agreement


def _similarity(ours: Array, theirs: Array) -> float:
    if ours.shape != theirs.shape:
        return 0.0
    if np.array_equal(ours, theirs) and ours.any():
        return 1.0
    if ours.dtype == np.uint8:  # the detector's text map: intersection over union
        return float(np.minimum(ours, theirs).sum() / max(1, np.maximum(ours, theirs).sum()))
    if ours.dtype == np.int32 and ours.ndim == 2:  # CTC classes: compare the decoded text
        pairs = [(_ctc_decode(a), _ctc_decode(b)) for a, b in zip(ours, theirs, strict=True)]
        return min(SequenceMatcher(None, a, b, False).ratio() for a, b in pairs)
    return float(np.nan_to_num(np.corrcoef(ours.ravel(), theirs.ravel())[0, 1]))


def _ctc_decode(classes: Array) -> list[int]:
    return [label for label, _ in groupby(classes.tolist()) if label]
