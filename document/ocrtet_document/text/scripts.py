"""Which characters are Chinese or Japanese, and which are written from right to left."""

from __future__ import annotations

import re
import unicodedata
from functools import cache

_IDEOGRAPHS = "\u2e80-\u2fdf\u3005-\u3007\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
_KANA_AND_BOPOMOFO = "\u3040-\u312f\u31f0-\u31ff\uff66-\uff9f"  # with half-width katakana
_PUNCTUATION = "\u3001-\u303f\uff01-\uff0f\uff1a-\uff20\uff3b-\uff40\uff5b-\uff65"
# Full-width digits and Latin letters, the ideographic space, and signs such as ㈱ and ㎡.
_FULL_WIDTH_FORMS = "\u2fe0-\u3000\u3130-\u33ff\uff00-\uff5a"

_CJK = _IDEOGRAPHS + _KANA_AND_BOPOMOFO + _PUNCTUATION
_CJK_CHARACTER = re.compile(f"[{_CJK}]")
_UNSPACED_CHARACTER = re.compile(f"[{_CJK}{_FULL_WIDTH_FORMS}]")

WORD = re.compile(f"[{_CJK}]|[^\\s{_CJK}]+")
"""A word as results have it: one CJK character, or a run of other characters between spaces."""


@cache
def is_cjk(character: str) -> bool:
    """Whether it is a word by itself. Hangul is not, since Korean has spaces between words."""
    return _CJK_CHARACTER.match(character) is not None


def mostly_cjk(text: str) -> bool:
    return 2 * len(_CJK_CHARACTER.findall(text)) > len(text)


def is_unspaced(character: str) -> bool:
    """Whether it is set without spaces: CJK, and the full-width forms that are used within it."""
    return _UNSPACED_CHARACTER.match(character) is not None


def is_right_to_left(character: str) -> bool:
    return unicodedata.bidirectional(character) in ("R", "AL")


def has_right_to_left(text: str) -> bool:
    return not text.isascii() and any(map(is_right_to_left, text))


def runs_right_to_left(text: str) -> bool:
    """Whether most of its letters are of a right-to-left script. Their order does not matter."""
    letters = "" if text.isascii() else [x for x in text if x.isalpha()]
    return 2 * sum(map(is_right_to_left, letters)) > len(letters)
