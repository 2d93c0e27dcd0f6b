"""A document's outline: the markers of list items, and the levels of headings.

A step ranks the headings of one page, and the gateway ranks those of a whole document again.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from statistics import median_low

from ocrtet_client import Page, Region

# Regular expressions for what begins a list item.
BULLET = "[•●○◦▪▫■◆◇❖➢➔►▶‣⁃∙·]"
DASH = "[-–—*]"
"""It counts as a bullet only before a space and no number, since it can be a minus sign."""
ENUMERATOR = (
    r"(?:\d{1,3}[.)、]|[(（]\d{1,3}[)）]|\(?[a-z]\)|[a-z]\.|\(?[ivx]{2,4}[.)]|\[\d{1,3}\]|[①-⑳])"
)
CAPITAL_ENUMERATOR = r"(?:\(?[A-Z]\)|[A-Z]\.|\(?[IVX]{2,4}[.)])"
"""It counts only beside the next or the previous one, since it can be an initial."""

_NUMBERED = re.compile(r"(?:\d{1,2}|[A-Z](?=\.\d))((?:\.\d{1,2})*)\.?(?= |[^\W\d])")
_STYLE = re.compile(r"(\d+\.?\d*)(.*)")
_SAME_SIZE = 1.07  # font sizes within this ratio count as one size
_MAX_LEVEL = 6  # HTML and Markdown have no further levels


def heading_levels(pages: Iterable[Page]) -> None:
    """Set each heading's `level`."""
    set_levels([heading for page in pages for heading in headings_of(page)])


def headings_of(page: Page) -> list[tuple[Region, str]]:
    """Each heading that has a `style`, with its text."""
    return [
        (region, " ".join(page.lines[n].text for n in region.lines))
        for region in page.regions or []
        if region.kind == "heading" and _STYLE.match(region.style or "")
    ]


def set_levels(headings: Sequence[tuple[Region, str]]) -> None:
    """Rank by font size, then by bold, then by capitals. Numbers such as 2.1 overrule those."""
    styles = [
        found.groups() for region, _ in headings if (found := _STYLE.match(region.style or ""))
    ]
    classes: dict[float, int] = {}
    largest = rank = 0.0
    for size in sorted({float(size) for size, _ in styles}, reverse=True):
        if not classes or size * _SAME_SIZE < largest:
            largest, rank = size, rank + 1
        classes[size] = int(rank)
    keys = [
        (classes[float(size)], "bold" not in traits, "capitals" not in traits, 0)
        for size, traits in styles
    ]
    depths = [
        found[1].count(".") + 1 if (found := _NUMBERED.match(text)) else 0 for _, text in headings
    ]
    by_depth: dict[int, tuple[int, bool, bool, int]] = {}
    for depth in sorted(set(depths) - {0}):
        usual = median_low(key for key, own in zip(keys, depths, strict=True) if own == depth)
        above = max(by_depth.values(), default=None)
        by_depth[depth] = (*above[:3], above[3] + 1) if above and usual <= above else usual
    keys = [by_depth.get(depth, key) for key, depth in zip(keys, depths, strict=True)]
    ranks = {key: rank for rank, key in enumerate(sorted(set(keys)), 1)}
    for (region, _), key in zip(headings, keys, strict=True):
        region.level = min(ranks[key], _MAX_LEVEL)
