"""How much of what an NPU would compute is padding. The CPU runs the NPU's gears to find out.

python benchmarks/padding.py FOLDER [--every 4]
"""

import argparse
from pathlib import Path

import numpy as np

from load import split_pages
from ocrtet import Placement
from ocrtet.weights.manifest import Manifest
from ocrtet.weights.opening import open_entry
from ocrtet_ocr.networks.profiles import profile_of
from ocrtet_ocr.pipeline import read_page
from ocrtet_ocr.recognize import Reader
from ocrtet_server.config import WeightsConfig
from ocrtet_server.weights.prepare import prepared


class Counting:
    """Counts as padding the flat rows and columns at the end of each image in a batch."""

    def __init__(self, name, config):
        folder = prepared(name, config)
        self.entry = Manifest.read(folder).networks[name]
        self.gears = self.entry.for_accelerator().gears
        placement = Placement(threads=2, settings={"precision": "auto"})
        self.network = open_entry(folder / self.entry.file, self.entry, placement)
        self.used = self.computed = 0

    def run(self, pixels, *more):
        self.computed += pixels[..., 0].size
        for image in pixels:
            rows, columns = np.nonzero((image != image[-1, -1]).any(axis=2))
            self.used += (rows.max(initial=-1) + 1) * (columns.max(initial=-1) + 1)
        return self.network.run(pixels, *more)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--every", type=int, default=1)
    parser.add_argument("--model", default="ppocr-v4")
    parser.add_argument("--weights-dir", type=Path, default=Path(__file__).parents[1] / ".weights")
    args = parser.parse_args()
    config = WeightsConfig(model=args.model, weights_dir=args.weights_dir)
    detector, recognizer = Counting("detector", config), Counting("recognizer", config)
    reader = Reader(recognizer, recognizer.entry.labels, profile=profile_of(recognizer.entry))
    for path in split_pages(args.folder, args.every)[0]:
        read_page(path.read_bytes(), detector, reader)
    for name, network in (("detector", detector), ("recognizer", recognizer)):
        print(f"{name}: {1 - network.used / network.computed:.0%} padding")


if __name__ == "__main__":
    main()
