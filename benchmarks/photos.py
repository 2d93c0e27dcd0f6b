"""How well photos of curled pages and of several receipts are read.

python benchmarks/photos.py --url http://127.0.0.1:8080 [--first-seed 100] [--count 4] [KIND...]
"""

import argparse
from collections import Counter

import httpx
from rapidfuzz.distance import LCSseq

from drawn.photos import PHOTOS, photo
from ocrtet_client import Page


def scores(drawn, page):
    """Counts of words: printed, returned in order, and with a box on them. Then of whole rows."""
    printed, rows = " ".join(drawn.rows).split(), [x for x in page.text.split("\n") if x]
    words = [word for line in page.lines for word in line.words]
    return Counter(
        words=len(printed),
        in_order=LCSseq.similarity(printed, page.text.split()),
        boxed=sum(drawn.lies_on(word.text, word.box) for word in words),
        rows=len(drawn.rows),
        exact_rows=LCSseq.similarity(drawn.rows, rows),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=list(PHOTOS), metavar="KIND")
    parser.add_argument("--url", default="http://127.0.0.1:8080")
    parser.add_argument("--first-seed", type=int, default=100)
    parser.add_argument("--count", type=int, default=4)
    given = parser.parse_args()
    print("| Photo | Words | Right and in order | With a box on them | Exact rows |")
    print("|---|---|---|---|---|")
    for kind in given.kinds:
        total = Counter()
        for seed in range(given.first_seed, given.first_seed + given.count):
            drawn = photo(kind, seed)
            reply = httpx.post(f"{given.url}/ocr", content=drawn.data, timeout=300)
            total += scores(drawn, Page.model_validate(reply.raise_for_status().json()["pages"][0]))
        words, rows = total["words"], total["rows"]
        parts = total["in_order"] / words, total["boxed"] / words, total["exact_rows"] / rows
        print(f"| {kind} | {words} | " + " | ".join(f"{100 * x:.1f}" for x in parts) + " |")


if __name__ == "__main__":
    main()
