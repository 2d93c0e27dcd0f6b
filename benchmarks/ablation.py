"""What each heuristic is worth: the errors that come back when it alone is switched off.

python benchmarks/ablation.py [FOLDER] [--model ppocr-v4] [--seeds 100 104] [--only NAME...]

It reads the labelled pages in FOLDER, and pages of every kind in `drawn` from the given seeds.
A heuristic that prevents no error on pages that it was not made with should be deleted.
"""

import argparse
import hashlib
import json
import re
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
from rapidfuzz.distance import Levenshtein
from tqdm import tqdm

import drawn
import heuristics
from in_process import open_model
from load import words_of
from ocrtet import open_named_network
from ocrtet_client import BadInput, Options
from ocrtet_ocr.detect import detect_lines
from ocrtet_ocr.page import build_page
from ocrtet_ocr.preprocess import decode_page
from ocrtet_ocr.recognize import DetectedPage, Reader, recognize_lines
from ocrtet_ocr.recognize.widths import page_width_scale

ALL_ON = "Errors with all on"
COLUMNS = ("Words", "Order", "Fields", "Drawn rows")

OUTPUTS, READINGS = {}, {}  # of the page in hand
_read = Reader.read


class Remembering:
    """A network that computes each image once. A switch changes few of a page's crops."""

    def __init__(self, network):
        self.network, self.gears = network, network.gears

    def run(self, *inputs):
        rows = [[np.ascontiguousarray(x[n : n + 1]) for x in inputs] for n in range(len(inputs[0]))]
        return [np.concatenate(x) for x in zip(*map(self._run_one, rows), strict=True)]

    def _run_one(self, row):
        key = self, row[0].shape, *(hashlib.sha1(x.data).digest() for x in row)
        if key not in OUTPUTS:
            OUTPUTS[key] = self.network.run(*row)
        return OUTPUTS[key]


def open_remembering(*arguments, **options):
    network, entry = open_named_network(*arguments, **options)
    return Remembering(network), entry


def read_remembering(reader, crops):
    """The same for whole crops, which spares cutting them out and decoding them."""
    keys = [
        (reader, id(x.image), x.quad.tobytes(), x.width_scale, x.characters, x.height, x.filters)
        for x in crops
    ]
    new = {key: x for key, x in zip(keys, crops, strict=True) if key not in READINGS}
    for (key, crop), reading in zip(new.items(), _read(reader, list(new.values())), strict=True):
        READINGS[key] = reading, crop  # the crop keeps its image's id from being reused
    return [READINGS[key][0] for key in keys]


def one_width_scale():
    """Keep a page's first. One more box could change it, and with it every line's reading."""
    scales = []

    def first(*arguments):
        scales.append(page_width_scale(*arguments))
        return scales[0]

    return patch("ocrtet_ocr.recognize.calibrate.page_width_scale", first)


def readings(data, detector, reader, only):
    """The page with all on, and then without each heuristic. Only stages that change are rerun."""
    pixels, settings = decode_page(data, Options())

    def detect():
        return detect_lines(pixels, detector, settings.options)

    def recognize(quads):
        return recognize_lines([DetectedPage(pixels, quads, settings.options)], reader)[0]

    def from_detection():
        return lines if np.array_equal(others := detect(), quads) else recognize(others)

    def from_decoding():
        READINGS.clear()
        return recognize(quads)

    lines = recognize(quads := detect())
    yield ALL_ON, build_page(lines, settings)
    for switches, rerun in (
        (heuristics.DETECTION, from_detection),
        (heuristics.RECOGNITION, partial(recognize, quads)),
        (heuristics.DECODING, from_decoding),
        (heuristics.LAYOUT, lambda: lines),
    ):
        for name in (name for name in switches if any(part in name for part in only)):
            with switches[name]():
                page = build_page(rerun(), settings)
            yield name, page


def labelled_errors(labels, page):
    """Words missed or added, and the edits that it takes to have them all in order."""
    ours, theirs = words_of([line.model_dump() for line in page.lines], labels)
    missed, added = Counter(theirs) - Counter(ours), Counter(ours) - Counter(theirs)
    edits = Levenshtein.distance(ours, theirs) if labels.get("ordered") else 0
    return Counter({"Words": missed.total() + added.total(), "Order": edits})


def field_errors(labels, page):
    """Amounts, dates and names that are not exact."""
    missed = Counter(field["text"] for field in labels["fields"]) - Counter(page.text.split())
    return Counter({"Fields": missed.total()})


def drawn_errors(kind, rows, page):
    """Rows that are not exact, and rows that are not there."""

    def plain(row):
        row = re.sub(r"[.…·]+", " ", row) if kind == "contents" else row  # leaders are no content
        return ("" if kind == "comb" else " ").join(row.split())

    ours, theirs = (Counter(filter(None, map(plain, x))) for x in (page.text.split("\n"), rows))
    return Counter({"Drawn rows": max((theirs - ours).total(), (ours - theirs).total())})


def cases(folder, every, seeds):
    """Each page's bytes, and the function that counts a reading's errors."""
    for name, errors in (("labels.jsonl", labelled_errors), ("fields.jsonl", field_errors)):
        for path in sorted(folder.rglob(name)) if folder else ():
            for labels in map(json.loads, path.read_text().splitlines()[::every]):
                yield path.with_name(labels["image"]).read_bytes(), partial(errors, labels)
    for seed in range(*seeds):
        for kind in drawn.KINDS:
            sample = drawn.sample(kind, seed)
            yield sample.data, partial(drawn_errors, kind, sample.rows)


@patch("ocrtet_ocr.recognize.flag.page_warnings", lambda *_: [])  # they are not scored
@patch("ocrtet_ocr.recognize.engine.reader.open_named_network", open_remembering)
@patch.object(Reader, "read", read_remembering)
def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--model", default="ppocr-v4")
    parser.add_argument("--weights-dir", type=Path, default=Path(__file__).parents[1] / ".weights")
    parser.add_argument("--every", type=int, default=1, help="read only every Nth labelled page")
    parser.add_argument("--seeds", type=int, nargs=2, default=(100, 104), help="first and end")
    parser.add_argument("--only", nargs="+", default=[""], help="parts of heuristics' names")
    args = parser.parse_args()
    detector, reader = open_model(args.model, args.weights_dir)
    detector = Remembering(detector)
    errors = defaultdict(Counter)
    for data, count in tqdm(cases(args.folder, args.every, args.seeds), unit="page"):
        try:
            with one_width_scale():
                for name, page in readings(data, detector, reader, args.only):
                    errors[name].update(count(page))
        except BadInput as error:
            tqdm.write(f"A page was refused: {error}")
        OUTPUTS.clear()
        READINGS.clear()
    base = errors.pop(ALL_ON)
    print(f"| Switched off | {' | '.join(COLUMNS)} |\n{'|---' * (1 + len(COLUMNS))}|")
    print(f"| {ALL_ON} | {' | '.join(str(base[x]) for x in COLUMNS)} |")
    for name, found in errors.items():
        print(f"| {name} | {' | '.join(f'{found[x] - base[x]:+}' for x in COLUMNS)} |")


if __name__ == "__main__":
    main()
