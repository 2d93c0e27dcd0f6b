"""Measure the ranges that a model's int8 networks are built from, on drawn text.

python benchmarks/calibrate.py --model ppocr-v4 [--weights-dir DIR]

It writes to pipelines/ocr/ocrtet_ocr/networks/ranges. Run it again after a change to the recipes.
"""

import argparse
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

from drawn import calibration
from ocrtet.graph_editor import Editor
from ocrtet.manifest import Manifest
from ocrtet.quantizing import Ranges, costly_layers
from ocrtet_ocr.networks.ranges import save_ranges
from ocrtet_server.config import WeightsConfig
from ocrtet_server.weights.prepare import prepared

SAMPLES = {"detector": lambda: calibration.pages(57), "recognizer": lambda: calibration.lines(800)}


def measure(model, classes, samples):
    """By layer, but for those that are to stay in float."""
    inputs = {node.output[0]: node.input[0] for node in costly_layers(Editor(_copy(model)))}
    seen = {name: [] for name in inputs.values()}
    model = _copy(model)
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in seen)
    session = onnxruntime.InferenceSession(model.SerializeToString())
    mask = {"allowed": np.ones((1, classes), np.uint8)} if len(model.graph.input) > 1 else {}
    for pixels in samples:
        outputs = session.run(list(seen), {"pixels": pixels[None], **mask})
        for name, x in zip(seen, outputs, strict=True):
            if x.ndim == 3 or _is_worth_it(x, pixels):
                x = x[0].T if x.ndim == 3 else x.reshape(x.shape[1], -1)
                seen[name].append([x.min(1), x.max(1), x.mean(1), np.square(x).mean(1)])
    return {layer: _ranges(np.array(seen[x])) for layer, x in inputs.items() if seen[x]}


def _is_worth_it(planes, pixels):
    """Layers at half the image's resolution or more cause most of the error, and gain little.

    Those that see a single row cost next to nothing.
    """
    return 1 < planes.shape[2] < len(pixels) / 2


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
    args = parser.parse_args()
    for name, samples in SAMPLES.items():
        folder = prepared(name, WeightsConfig(model=args.model, weights_dir=args.weights_dir))
        entry = Manifest.read(folder).networks[name]
        ranges = measure(onnx.load(folder / entry.file), len(entry.labels) + 2, samples())
        print(save_ranges(f"{args.model}-{name}", entry.source_sha256, ranges))


if __name__ == "__main__":
    main()
