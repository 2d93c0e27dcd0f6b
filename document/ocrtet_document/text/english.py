"""English words and how common each is, from the list that symspellpy ships."""

from __future__ import annotations

import math
from functools import cache
from importlib.resources import files


@cache
def _commonness() -> dict[str, float]:
    listing = files("symspellpy") / "frequency_dictionary_en_82_765.txt"
    with listing.open(encoding="utf-8-sig") as rows:
        return {word: math.log10(int(count)) - 3 for word, count in map(str.split, rows)}


def commonness(word: str) -> float:
    """About 7 for "the", 4 for "invoice" and 1 for the rarest; 0 for what is not listed."""
    return _commonness().get(word.lower(), 0.0)
