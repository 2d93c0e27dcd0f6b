"""Count the struck-out words that are marked on drawn pages, and the others that are marked too.

python benchmarks/struck_out.py [--seeds 100 130]
"""

import argparse
import io
import random
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from PIL import Image, ImageFilter

from drawn.paper import Paper
from drawn.words import WORDS
from running import Running

WAYS = ("screenshot", "scan", "photo")


def drawn(seed):
    """An image file, the way that it was made, and the struck words. Others are underlined."""
    chance, way, struck = random.Random(seed), WAYS[seed % 3], []
    paper = Paper(chance, 30, 22, pixels=(16, 20) if way == "screenshot" else (22, 28, 34))
    for y in range(3, 21, 2):
        amount = f"{chance.randrange(1, 2000):,}.{chance.randrange(100):02}"
        words = [*chance.sample(WORDS, 3), amount, str(chance.randrange(1, 100))]
        chance.shuffle(words)
        paper.text(2, y, " ".join(words))
        through, under = chance.sample(range(5), 2)
        for index, height in ((through, chance.uniform(0.25, 0.34)), (under, -0.1)):
            left = 2 + paper.length("".join(word + " " for word in words[:index]))
            right = left + paper.length(words[index])
            is_pen = way != "screenshot" and index == through and chance.random() < 0.4
            beyond, rise = (0.15, chance.uniform(-0.1, 0.1)) if is_pen else (0, 0)
            paper.rule(left - beyond, y - height + rise, right + beyond, y - height - rise)
        struck.append(words[through])
    image, file = paper.shown(), io.BytesIO()
    if way == "screenshot":
        image.save(file, "PNG")
    else:
        _worn(image, chance, way == "photo").save(file, "JPEG", quality=75)
    return file.getvalue(), way, struck


def _worn(image, chance, is_photo):
    degrees = chance.uniform(-1, 1) * (6 if is_photo else 2)
    image = image.rotate(degrees, Image.Resampling.BICUBIC, fillcolor="white")
    pixels = np.asarray(image.filter(ImageFilter.GaussianBlur(1 if is_photo else 0.6)), float)
    light = np.linspace(0.55 if is_photo else 0.95, 0.95, image.width)[:, None]
    noise = np.random.default_rng(0).normal(0, 4, pixels.shape)
    return Image.fromarray((20 + pixels * light * 0.92 + noise).clip(0, 255).astype(np.uint8))


def tally(page, struck):
    marked = [w["text"] for line in page["lines"] for w in line["words"] if w.get("struck_out")]
    exact = (Counter(marked) & Counter(struck)).total()
    return Counter(struck=len(struck), marked=len(marked), exact=exact)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs=2, default=[100, 130])
    parser.add_argument("--weights-dir", type=Path, default=Path(__file__).parents[1] / ".weights")
    args, tallies = parser.parse_args(), defaultdict(Counter)
    with Running("serve", "--weights-dir", args.weights_dir) as server:
        for data, way, struck in map(drawn, range(*args.seeds)):
            (page,) = server.post(data).raise_for_status().json()["pages"]
            tallies[way].update(tally(page, struck))
    print("| | Struck words | Marked and read exactly | Other marks |\n|---|---|---|---|")
    for way, count in tallies.items():
        print(
            f"| {way} | {count['struck']} | {count['exact']} | {count['marked'] - count['exact']} |"
        )


if __name__ == "__main__":
    main()
