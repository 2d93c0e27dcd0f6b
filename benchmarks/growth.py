"""Time and memory at ten times the pixels, lines, pages, clients and requests.

python benchmarks/growth.py [--requests 2000]
"""

import argparse
import random
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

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
            (before, low), (after, high) = (send(server, *case(n)) for n in (1, 10))
            print(
                f"| {name} | {before:.1f} to {after:.1f} | {after / before:.1f} | {low} to {high} |"
            )


if __name__ == "__main__":
    main()
