"""Find which of the old words each typed word stands for."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np
from rapidfuzz.distance import Indel

_MOST_PAIRS = 2500  # a longer stretch of changed words is paired in order


def match_words(old: Sequence[str], new: Sequence[str]) -> list[int | None]:
    """For each new word, the index of its old one, or None if it was added. The indices ascend."""
    origins: list[int | None] = [None] * len(new)
    old_start = new_start = 0
    for old_end, new_end, size in Indel.opcodes(old, new).as_matching_blocks():
        for a, b in _likeliest_pairs(old[old_start:old_end], new[new_start:new_end]):
            origins[new_start + b] = old_start + a
        old_start, new_start = old_end + size, new_end + size
        origins[new_end:new_start] = range(old_end, old_start)
    return origins


def is_figure(word: str) -> bool:
    return sum(map(str.isdigit, word)) > sum(map(str.isalpha, word))


def _likeliest_pairs(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Pairs in order, with the greatest likeness in all. A figure prefers a figure."""
    if not 0 < len(old) * len(new) <= _MOST_PAIRS:
        yield from ((n, n) for n in range(min(len(old), len(new))))
        return
    best = np.zeros((len(old) + 1, len(new) + 1))
    for a, b in product(range(len(old)), range(len(new))):
        likeness = Indel.normalized_similarity(old[a], new[b])
        likeness += 1 + (is_figure(old[a]) == is_figure(new[b]))
        best[a + 1, b + 1] = max(best[a, b] + likeness, best[a, b + 1], best[a + 1, b])
    a, b = len(old), len(new)
    while a and b:
        if best[a, b] == best[a - 1, b]:
            a -= 1
        elif best[a, b] == best[a, b - 1]:
            b -= 1
        else:
            a, b = a - 1, b - 1
            yield a, b
