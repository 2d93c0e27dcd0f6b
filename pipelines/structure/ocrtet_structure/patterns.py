"""Patterns in a line's wording that hint at its role."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ocrtet_document.text.outline import BULLET, ENUMERATOR

_CURRENCY = "$€£¥₹₩￥"
_NUMBER = re.compile(
    rf"[-–−+±<>≤≥~(\[]* ?(?:[{_CURRENCY}]|[A-Z]{{3}} )? ?[-–−(]?\.?\d[\d.,:/'’ \-–]*"
    rf"[%{_CURRENCY})\]*†‡⁰¹²³⁴-⁹ \-]*(?:[A-Za-z元]{{1,3}})?"
)
"""An amount, a date or a percentage, with any unit."""
AMOUNT = re.compile(r"\d[.,]\d\d\b(?![./-])|[$€£¥] ?\d")
_HOUSE_OR_POSTCODE = re.compile(r"\d\S* [^\W\d]{3}|[^\W\d]{3}\S* \S*\d")
NO_VALUE = re.compile(r"[-–—−.…†‡#*xX✓]{1,3}|n\.?/?a\.?", re.IGNORECASE)
YEAR = re.compile(r"(?:19|20)\d\d(?:[-–/]\d{2,4})?[*⁰¹²³⁴-⁹]*")
LEADER = re.compile(r"[.·…_]{4,}|…+")
TYPED_RULE = re.compile(r"[-=_─═ ]{12,}")
CURRENCY_SIGN = re.compile(f"[{_CURRENCY}]")
MARKER = re.compile(f"{BULLET}|{ENUMERATOR}")
CAPTION = re.compile(
    r"(?:(?:appendix |supplementary )?(?:table|tab\.|figure|fig\.?|exhibit|chart|diagram|graph|"
    r"plate|photo|listing|tabelle|abbildung|abb\.|tableau|tabla|figura)"
    r"(?: ?(?-i:[A-Z]{0,3})[-–.]?\d| (?-i:[IVX]+|[A-Z])\b|:)|(?:续?表|图|圖) ?\d)",
    re.IGNORECASE,
)
NOTE = re.compile(r"(?:sources?|notes?|资料来源|来源|注) ?[:：.]|exhibit reads", re.IGNORECASE)
SECTION_NUMBER = re.compile(
    r"(?:\d{1,2}(?:\.\d{1,2})*\.?|[A-Z](?:\.\d{1,2})+\.?|[IVX]{1,4}\.|[A-Z]\.) +(?=[^\W\d])"
    r"|\d{1,2}(?:\.\d{1,2})+\.?(?=[^\W\da-z])|第.{1,3}[章节条]|[一二三四五六七八九十]{1,3}、|[（(][一二三四五六七八九十]+[)）]"
    r"|\d{1,2}、|\(\d{1,2}\)\."
    r"|(?i:item|part|section|article|chapter) (?:\d{1,2}[A-Z]?|[IVX]{1,4})[.:]"
)


def is_number(text: str) -> bool:
    return len(text) < 40 and _NUMBER.fullmatch(text) is not None


def is_postal_address(rows: Sequence[str]) -> bool:
    """A name, and then a few rows of which two or three have a house number or a postcode."""
    numbered = [bool(_HOUSE_OR_POSTCODE.search(row)) for row in rows]
    return len(rows) < 8 and 1 < sum(numbered) <= 3 and not numbered[0]


def is_caption_or_note(text: str) -> bool:
    return bool(CAPTION.match(text) or NOTE.match(text))
