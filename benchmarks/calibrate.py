"""Measure the ranges that a model's int8 networks are built from, on drawn pictures.

python benchmarks/calibrate.py --model ppocr-v4 [--weights-dir DIR] [--only detector]

It writes to pipelines/ocr/ocrtet_ocr/networks/ranges. Run it again after a change to the recipes.
"""

import argparse
from itertools import chain
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

from drawn import calibration
from ocrtet.graphs.editor import Editor
from ocrtet.graphs.quantizing import Ranges, costly_layers
from ocrtet.weights.manifest import Manifest
from ocrtet_ocr.networks.ranges import save_ranges
from ocrtet_server.config import WeightsConfig
from ocrtet_server.weights.prepare import prepared

SAMPLES = {
    "detector": lambda: chain(
        calibration.pages(57), calibration.scenes(100), calibration.snippets(100)
    ),
    "recognizer": lambda: calibration.lines(800),
}


def measure(model, classes, samples):
    """By layer, but for those that are to stay in float."""
    graph = Editor(_copy(model))
    layers = list(costly_layers(graph))
    seen = {node.input[0]: [] for node in layers}
    model = _copy(model)
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in seen)
    session = onnxruntime.InferenceSession(model.SerializeToString())
    is_recognizer = len(model.graph.input) > 1
    mask = {"allowed": np.ones((1, classes), np.uint8)} if is_recognizer else {}
    strides = {}
    for pixels in samples:
        outputs = session.run(list(seen), {"pixels": pixels[None], **mask})
        for name, x in zip(seen, outputs, strict=True):
            if x.ndim == 4 and x.shape[2] == 1:
                continue  # a layer that sees a single row costs next to nothing
            strides[name] = len(pixels) / x.shape[2] if x.ndim == 4 else len(pixels)
            x = x[0].T if x.ndim == 3 else x.reshape(x.shape[1], -1)
            seen[name].append([x.min(1), x.max(1), x.mean(1), np.square(x).mean(1)])
    return {
        node.output[0]: _ranges(np.array(seen[node.input[0]]))
        for node in layers
        if seen[node.input[0]]
        and _is_worth_it(graph.constants[node.input[1]], strides[node.input[0]], is_recognizer)
    }


def _is_worth_it(kernel, stride, is_recognizer):
    """`stride` is how many of the image's rows make one row of the layer's input.

    Layers at half the image's resolution or more cause most of the error, and gain little. So do
    the detector's 1x1 convolutions at a quarter of it. Its coarsest layers tell text from clutter,
    and real photographs drive them beyond any range that drawn pictures show.
    """
    if is_recognizer:
        return stride > 2
    is_pointwise = kernel.shape[2:] == (1, 1)
    return (4 if is_pointwise else 2) < stride < 32


def _ranges(rows):
    lows, highs, means, squares = rows.transpose(1, 0, 2)
    mean = means.mean(axis=0)
    deviation = np.sqrt(np.maximum(squares.mean(axis=0) - mean**2, 0))
    return Ranges(lows.min(axis=0), highs.max(axis=0), mean, deviation)


def _copy(model):
    return onnx.load_from_string(model.SerializeToString())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="ppocr-v4")
    parser.add_argument("--weights-dir", type=Path, default=Path(__file__).parents[1] / ".weights")
    parser.add_argument("--only", nargs="+", choices=SAMPLES, default=list(SAMPLES))
    args = parser.parse_args()
    for name in args.only:
        folder = prepared(name, WeightsConfig(model=args.model, weights_dir=args.weights_dir))
        entry = Manifest.read(folder).networks[name]
        ranges = measure(onnx.load(folder / entry.file), len(entry.labels) + 2, SAMPLES[name]())
        print(save_ranges(f"{args.model}-{name}", entry.source_sha256, ranges))


if __name__ == "__main__":
    main()
