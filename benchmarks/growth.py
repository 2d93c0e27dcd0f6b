"""Time and memory at ten times the pixels, lines, gaps, pages, clients and requests.

python benchmarks/growth.py [--requests 2000]
"""

import argparse
import random
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil

from hazards import drawn_pdf
from ocrtet_client import Options
from ocrtet_ocr.geometry import rectangle
from ocrtet_ocr.lines import Recognized, RecognizedLine, Settings
from ocrtet_ocr.page import build_page
from running import Running, memory_of, peak_memory
from samples import encoded, page


def send(server, files, clients=1, **query):
    def post(data):
        server.post(data, **query).raise_for_status()

    with peak_memory(server.process) as peak, ThreadPoolExecutor(clients) as pool:
        start = time.perf_counter()
        list(pool.map(post, files))
        seconds = time.perf_counter() - start
    return seconds, peak[0] >> 20


def mixed_sizes(count):
    """Mostly small, with a large page among every twenty. No size comes twice."""
    chance = random.Random(count)
    for seed in range(count):
        side = 2400 if seed % 20 == 0 else 500
        size = chance.randint(side // 4, side), chance.randint(side // 8, side)
        yield encoded(page(size, chance.randint(1, 3), seed, chance.randint(1, 6)), "JPEG")


def poster(share):
    """This share of A0's area."""
    size = [round(side * share**0.5) for side in (2384, 3370)]
    return drawn_pdf(b"0.8 0 0 rg BT /F 40 Tf 100 500 Td (Harbour plan) Tj ET", 1, size)


def layout_of(count):
    """Seconds and megabytes to lay out this many lines with two wide gaps each, with no network."""
    text = "alpha beta gamma delta epsilon"
    starts = np.cumsum([3 if n in (11, 23) else 1 for n in range(len(text))]) / 35
    spans, rows = [(x - 1 / 35, x) for x in starts.tolist()], round(4 * count**0.5)
    corners = ((n // rows * 400, n % rows * 26) for n in range(count))
    lines = [
        RecognizedLine(
            quad=rectangle(x, y, x + 370, y + 20).tolist(),
            text=text,
            confidence=1,
            spans=spans,
            confidences=[1] * len(text),
        )
        for x, y in corners
    ]
    settings = Settings(options=Options(), width=100_000, height=100_000)
    with peak_memory(psutil.Process()) as peak:
        start = time.process_time()
        build_page(Recognized(lines=lines), settings)
        return time.process_time() - start, peak[0] >> 20


def report(name, small, large):
    (before, low), (after, high) = small, large
    print(f"| {name} | {before:.1f} to {after:.1f} | {after / before:.1f} | {low} to {high} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="ppocr-v6-small")
    parser.add_argument("--weights-dir", type=Path, default=Path(__file__).parents[1] / ".weights")
    parser.add_argument("--requests", type=int, default=2000)
    args = parser.parse_args()
    small = page((400, 160), 3)
    cases = {
        "Pixels, 2 to 20 million": lambda n: ([encoded(page((1000, 2000 * n), 20 * n))], 1),
        "Lines on a page, 40 to 400": lambda n: ([encoded(page((1700, 2800), 40 * n))], 1),
        "Pages in a PDF, 20 to 200": lambda n: ([encoded(small, "PDF", 20 * n)], 1),
        "Pages in a TIFF, 30 to 300": lambda n: ([encoded(small, "TIFF", 30 * n)], 1),
        "Pixels of a colour PDF page, 6 to 62 million": lambda n: ([poster(n / 10)], 1),
        "Clients, 4 to 40, with 5 pages each": lambda n: ([encoded(small)] * 20 * n, 4 * n),
    }
    with Running("serve", "--model", args.model, "--weights-dir", args.weights_dir) as server:
        first = args.requests // 10
        for count, total in ((first, first), (args.requests - first, args.requests)):
            send(server, mixed_sizes(count), clients=4)
            print(f"After {total} requests of mixed sizes: {memory_of(server.process) >> 20} MB")
        print("\n| | Seconds | Ratio | Peak PSS MB |\n|---|---|---|---|")
        for name, case in cases.items():
            send(server, *case(1))  # warms these shapes
            report(name, *(send(server, *case(n)) for n in (1, 10)))
    report(
        "Layout alone, 1,700 to 17,000 lines with two gaps each", *map(layout_of, (1700, 17_000))
    )


if __name__ == "__main__":
    main()
