"""How often words are wrong at each confidence, on labelled pages and on drawn ones.

python benchmarks/confidence.py [FOLDER] [--model ppocr-v4] [--fit]

It reads every second page of each labels.jsonl in FOLDER. `--fit` reads the other pages, and other
drawn ones, and prints new weights for pipelines/ocr/ocrtet_ocr/recognize/confidence.py.
"""

import argparse
import json
from collections import Counter, defaultdict
from functools import partial
from itertools import pairwise
from pathlib import Path
from unittest.mock import patch

import numpy as np
from tqdm import tqdm

import drawn
from in_process import open_model
from load import words_of
from ocrtet_document.text.scripts import WORD
from ocrtet_ocr.pipeline import read_page
from ocrtet_ocr.recognize import confidence

BANDS = (0, 0.5, 0.8, 0.9, 0.95, 0.98, 0.99, 1.0001)
_SEEDS = {"fit": range(100, 103), "measure": range(200, 203)}
_NOT_WORD_BY_WORD = ("contents", "comb")  # their rows leave out leaders and spaces
_PRIOR = 1.0  # pulls the weights towards zero


def judge_labelled(labels, page):
    """Each word, and whether the labels have it. Case and punctuation are ignored, as in word F1.

    The halves of a word that is broken over two lines are left out.
    """
    left, is_broken = Counter(words_of([], labels)[1]), False
    judged = []
    for line in page.lines:
        for word in line.words:
            was_broken, is_broken = is_broken, word is line.words[-1] and word.text.endswith("-")
            parts = Counter(words_of([word.model_dump()], labels | {"lines": []})[0])
            if parts and not (is_broken or was_broken):
                judged.append((word, parts))
    # Where a word was read more often than it is printed, the most confident readings are right.
    for word, parts in sorted(judged, key=lambda pair: -pair[0].confidence):
        yield word, parts <= left
        left -= parts


def judge_drawn(rows, page):
    """Here every character must be right."""
    left = Counter(WORD.findall("\n".join(rows)))
    for word in sorted((x for line in page.lines for x in line.words), key=lambda x: -x.confidence):
        yield word, left[word.text] > 0
        left[word.text] -= 1


def cases(folder, purpose, without=()):
    """Each page's set, its bytes, and the function that judges its words."""
    for path in sorted(folder.rglob("labels.jsonl")) if folder else ():
        for labels in map(json.loads, path.read_text().splitlines()[purpose != "fit" :: 2]):
            if labels["image"] not in without:
                data = path.with_name(labels["image"]).read_bytes()
                yield path.parent.name, data, partial(judge_labelled, labels)
    for seed in _SEEDS[purpose]:
        for kind in (x for x in drawn.KINDS if x not in _NOT_WORD_BY_WORD):
            sample = drawn.sample(kind, seed)
            yield "drawn", sample.data, partial(judge_drawn, sample.rows)


def evidence_and_verdicts(read, data, judge):
    """Each word's evidence is noted, and its place in the notes stands in for its confidence."""
    noted, chance_of = [], confidence.chance_of

    def note(evidence):
        noted.append(evidence)
        return -len(noted)

    with patch.object(confidence, "chance_of", note):
        page = read(data)
    evidence = {}
    for word in (x for line in page.lines for x in line.words):
        evidence[id(word)] = noted[round(-word.confidence) - 1]
        word.confidence = chance_of(evidence[id(word)])
    return [(evidence[id(word)], is_right) for word, is_right in judge(page)]


def fit(words):
    """Logistic regression, by Newton's method."""
    names = list(words[0][0])
    x = np.array([[evidence[name] for name in names] for evidence, _ in words], float)
    y, weights = np.array([is_right for _, is_right in words]), np.zeros(len(names))
    for _ in range(30):
        chances = 1 / (1 + np.exp(-x @ weights))
        curvature = (x.T * chances * (1 - chances)) @ x + _PRIOR * np.eye(len(names))
        weights += np.linalg.solve(curvature, x.T @ (y - chances) - _PRIOR * weights)
    return dict(zip(names, weights.round(2).tolist(), strict=True))


def print_curve(by_set):
    real = [word for name, words in by_set.items() if name != "drawn" for word in words]
    print(
        "| Wrong words, of all with a confidence from | " + " | ".join(map(str, BANDS[:-1])) + " |"
    )
    for name, words in {**by_set, "all but drawn": real}.items():
        chances = np.array([confidence.chance_of(evidence) for evidence, _ in words])
        wrong = np.array([not is_right for _, is_right in words], bool)
        bands = [wrong[(low <= chances) & (chances < high)] for low, high in pairwise(BANDS)]
        print(f"| {name} | " + " | ".join(f"{x.sum():,} of {len(x):,}" for x in bands) + " |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--model", default="ppocr-v4")
    parser.add_argument("--weights-dir", type=Path, default=Path(__file__).parents[1] / ".weights")
    parser.add_argument("--fit", action="store_true")
    parser.add_argument("--without", nargs="+", default=[], help="images with faulty labels")
    args = parser.parse_args()
    detector, reader = open_model(args.model, args.weights_dir)
    read, by_set = partial(read_page, detector=detector, reader=reader), defaultdict(list)
    for name, data, judge in tqdm(
        cases(args.folder, "fit" if args.fit else "measure", args.without), unit="page"
    ):
        by_set[name] += evidence_and_verdicts(read, data, judge)
    if args.fit:
        confidence.WEIGHTS = fit([word for words in by_set.values() for word in words])
        print(json.dumps(confidence.WEIGHTS, indent=4))
    print_curve(by_set)


if __name__ == "__main__":
    main()
