"""Which script a text is in, and which are written without spaces between words."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache

from fontTools import unicodedata

_IDEOGRAPHS_AND_KANA = "\u3005-\u3007\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
_FULL_WIDTH_PUNCTUATION = "\u3001-\u303f\uff01-\uff0f\uff1a-\uff20\uff3b-\uff40\uff5b-\uff65"

CJK = f"{_IDEOGRAPHS_AND_KANA}{_FULL_WIDTH_PUNCTUATION}"
WORD = re.compile(f"[{CJK}]|[^\\s{CJK}]+")
_CJK_CHARACTER = re.compile(f"[{CJK}]")

COMMON = "Zyyy"
"""ISO 15924's code for what all scripts share, such as 0 to 9 and punctuation."""
_MERGED = {"Hira": "Jpan", "Kana": "Jpan", "Hang": "Kore", "Zinh": COMMON, "Zzzz": COMMON}


@cache
def is_cjk(character: str) -> bool:
    return _CJK_CHARACTER.match(character) is not None


def mostly_cjk(text: str) -> bool:
    return 2 * len(_CJK_CHARACTER.findall(text)) > len(text)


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
