"""Which characters are written without spaces between words."""

from __future__ import annotations

import re
from functools import cache

_IDEOGRAPHS_AND_KANA = "\u3005-\u3007\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
_FULL_WIDTH_PUNCTUATION = "\u3001-\u303f\uff01-\uff0f\uff1a-\uff20\uff3b-\uff40\uff5b-\uff65"

CJK = f"{_IDEOGRAPHS_AND_KANA}{_FULL_WIDTH_PUNCTUATION}"
WORD = re.compile(f"[{CJK}]|[^\\s{CJK}]+")
_CJK_CHARACTER = re.compile(f"[{CJK}]")


@cache
def is_cjk(character: str) -> bool:
    return _CJK_CHARACTER.match(character) is not None


def mostly_cjk(text: str) -> bool:
    return 2 * len(_CJK_CHARACTER.findall(text)) > len(text)
