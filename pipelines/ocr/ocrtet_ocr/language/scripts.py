"""Which script a character or a line is in."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import cache

from fontTools import unicodedata

COMMON = "Zyyy"
"""ISO 15924's code for what all scripts share, such as 0 to 9 and punctuation."""
_MERGED = {"Hira": "Jpan", "Kana": "Jpan", "Hang": "Kore", "Zinh": COMMON, "Zzzz": COMMON}


@cache
def script_of(character: str) -> str:
    """In ISO 15924. Kana are `Jpan`, Hangul is `Kore`, and every ideograph is `Hani`."""
    script = str(unicodedata.script(character))
    return _MERGED.get(script, script)


def scripts_of_lines(texts: Sequence[str]) -> list[str]:
    """Each line's main script. The whole page shows which language its ideographs belong to."""
    han = _kind_of_ideographs("".join(texts))
    scripts = []
    for text in texts:
        counts = Counter(han if x == "Hani" else x for x in map(script_of, text) if x != COMMON)
        # Every script borrows Latin names and codes, so Latin needs twice the letters.
        counts["Latn"] = (counts["Latn"] + 1) // 2
        scripts.append(counts.most_common(1)[0][0] if counts.total() else COMMON)
    return scripts


def _kind_of_ideographs(page: str) -> str:
    counts = Counter(map(script_of, page))
    for script in ("Jpan", "Kore"):
        if 20 * counts[script] > counts["Hani"]:
            return script
    ideographs = "".join(x for x in page if script_of(x) == "Hani")
    simplified, traditional = (len(ideographs.encode(x, "ignore")) for x in ("gb2312", "big5"))
    return "Hant" if traditional > simplified else "Hans"
