"""Running heads, running feet and page numbers."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from ocrtet_client.results import RegionKind
from ocrtet_structure.boxes import Rect, around
from ocrtet_structure.evidence import Evidence
from ocrtet_structure.patterns import CAPTION, NOTE
from ocrtet_structure.text import TextLine
from ocrtet_structure.zones import support

_NUMBER = r"(?:[A-Z]{1,2}[-–])?\d{1,4}|[ivxl]{1,6}"
_PAGE_NUMBER = re.compile(
    rf"[-–—·|\s]*(?:page|seite|p\.|第)? ?(?:{_NUMBER})(?: ?(?:of|/|von) ?\d+)? ?页?[-–—·|\s]*",
    re.IGNORECASE,
)
_WITH_NUMBER = re.compile(
    rf"(?:{_NUMBER}) ?[| ] ?\D.*|.*\D[| ](?:{_NUMBER})|.*\bpage \d.*", re.IGNORECASE
)
_AMOUNT = re.compile(r"\d[.,]\d\d\b(?![./-])|[$€£¥] ?\d")
_FOOTNOTE = re.compile(r"(?:\d{1,3}|[*†‡]+|[⁰¹²³⁴-⁹]+)\.? ?\S.*(?:[.)]|://.*)")
_MARGIN = 0.13  # of the page's height
_LONGEST = 130  # characters


def margin_lines(
    lines: Sequence[TextLine], taken: Sequence[Rect], page: Evidence
) -> Iterator[tuple[RegionKind, list[TextLine]]]:
    """`taken` are the tables, which are never in a margin but do stand near one."""
    level = [line for line in lines if line.level]
    if not page.page.height > 20 * page.size or len(level) + len(taken) < 2:
        return  # a crop has no margins
    for is_top in (True, False):
        bands = _bands(level, is_top)
        found: list[TextLine] = []
        for number, band in enumerate(bands[:3]):
            area = around(band)
            depth = (area.y if is_top else page.page.bottom - area.y) / page.page.height
            inner = [*(bands[number + 1] if number + 1 < len(bands) else []), *taken]
            gaps = [x.top - area.bottom if is_top else area.top - x.bottom for x in inner]
            if min(gaps, default=0) < -page.size or not _is_margin(
                band, depth, min(gaps, default=99 * page.size), is_top, bool(found), page
            ):
                break
            found += band
        if found:
            yield ("page_header" if is_top else "page_footer"), found
            level = [line for line in level if line not in found]


def _bands(lines: Sequence[TextLine], from_top: bool) -> list[list[TextLine]]:
    """Lines that are no further apart than those of a paragraph."""
    bands: list[list[TextLine]] = []
    reach = 0.0
    for line in sorted(lines, key=lambda line: line.top if from_top else -line.bottom):
        near, far = (line.top, line.bottom) if from_top else (-line.bottom, -line.top)
        alone = bands and all(_PAGE_NUMBER.fullmatch(x.text) for x in bands[-1])
        if bands and near < reach + (0 if alone else 0.65 * min(line.height, bands[-1][-1].height)):
            bands[-1].append(line)
            reach = max(reach, far)
        else:
            bands.append([line])
            reach = far
    return bands


def _is_margin(
    band: list[TextLine], depth: float, gap: float, is_top: bool, is_second: bool, page: Evidence
) -> bool:
    area, size = around(band), max(band, key=lambda line: len(line.text)).style.size
    text = " ".join(line.text for line in sorted(band, key=lambda line: line.left))
    if _PAGE_NUMBER.fullmatch(text):
        return (
            depth < 0.2
            and size < 1.7 * page.size
            and gap > 0.3 * page.size
            and not (is_second and is_top)
        )
    if (
        depth > _MARGIN
        or area.height > 4.6 * page.size
        or CAPTION.match(text)
        or NOTE.match(text)
        or _AMOUNT.search(text)
    ):
        return False
    if len(text) > _LONGEST or size > 1.5 * page.size:  # more likely a footnote, or a title
        return False
    one_row = area.height < 1.8 * max(line.height for line in band)
    has_number = any(_PAGE_NUMBER.fullmatch(line.text) for line in band)
    if (
        not is_top
        and "|" not in text
        and (_FOOTNOTE.fullmatch(text) or (not one_row and re.match(r"[\d⁰¹²³⁴-⁹]+ \D", text)))
    ):
        return False
    has_number = (has_number and not is_second) or (one_row and bool(_WITH_NUMBER.fullmatch(text)))
    seen = max(support(page.zones, line, "header" if is_top else "footer") for line in band)
    as_title = max(support(page.zones, line, "title") for line in band)
    ruled = any(
        rule.width > 0.5 * page.page.width
        and 0 < (rule.y - area.y if is_top else area.y - rule.y) < area.height / 2 + 1.5 * page.size
        for rule in page.drawing.level
    )
    is_display = (
        size > 0.97 * page.size and gap < 2.2 * page.size and all(x.style.bold for x in band)
    )
    is_sentence = text.endswith((".", ":", "。")) or text[:1].islower()
    score = (
        1.5 * has_number
        + (1 + seen) * (seen > 0)
        + 0.7 * ruled
        + (size < 0.93 * page.size)
        + min(gap / page.size - 1, 2) * 0.6
        + (0.08 - depth) * 25
        - 1.5 * as_title
        - 1.6 * (is_top and not has_number and is_display)
        - 4 * max(0, min(size / page.size - 1.12, 0.8))
        - 1.2 * is_sentence
        - 0.8 * (not one_row)
        - 0.8 * is_second
    )
    return score > 1.3
