"""Find page headers, page footers and page numbers."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from ocrtet_client.results import RegionKind
from ocrtet_structure.boxes import Rect, around
from ocrtet_structure.features import PageFeatures
from ocrtet_structure.patterns import AMOUNT, is_caption_or_note
from ocrtet_structure.text import TextLine

_NUMBER = r"(?:[A-Z]{1,2}[-–])?\d{1,4}|[ivxl]{1,6}"
_PAGE_NUMBER = re.compile(
    rf"[-–—·|\s]*(?:page|seite|p\.|第)? ?(?:{_NUMBER})(?: ?(?:of|/|von) ?\d+)? ?页?[-–—·|\s]*",
    re.IGNORECASE,
)
_WITH_NUMBER = re.compile(
    rf"(?:{_NUMBER}) ?[| ] ?\D.*|.*\D[| ](?:{_NUMBER})|.*\bpage \d.*", re.IGNORECASE
)
_NAMED_PAGE = re.compile(r"\b(?:page|seite) \d|第 ?\d+ ?页", re.IGNORECASE)
_FOOTNOTE_MARK = re.compile(r"\d{1,3}\b|\d{1,3}[A-Z]|[*†‡⁰¹²³⁴-⁹]")
_MARGIN = 0.13  # of the page's height; headers and footers lie within this
_SIDE_MARGIN = 0.08  # of its width
# In characters. Anything longer is more likely a footnote, or the end of the body text.
_MAX_LENGTH, _MAX_SMALL_PRINT = 130, 320
_MIN_SCORE = 1.3  # a band is a header or a footer if its score is higher


@dataclass(frozen=True, slots=True)
class _Band:
    """Lines near the top or the bottom that are no further apart than those of a paragraph."""

    lines: list[TextLine]
    is_top: bool
    is_outermost: bool
    depth: float
    """The distance from the page's edge, as a fraction of its height."""
    gap: float
    """The distance to the next text, in multiples of the page's font size."""


def margin_lines(
    lines: Sequence[TextLine], tables: Sequence[Rect], figures: Sequence[Rect], page: PageFeatures
) -> Iterator[tuple[RegionKind, list[TextLine]]]:
    charts = [x.padded(2 * page.font_size, 0) for x in figures if x.area > 0.08 * page.bounds.area]
    horizontal = [line for line in lines if line.is_horizontal]
    if page.bounds.height < 20 * page.font_size or len(horizontal) + len(tables) < 2:
        return  # a snippet of a page has no margins
    for is_top in (True, False):
        found = _down_the_sides(lines, tables, page) if is_top else []
        for band in _bands(horizontal, tables, is_top, page):
            is_in_chart = band.depth > 0.06 and any(x.contains(around(band.lines)) for x in charts)
            if band.gap < -1 or is_in_chart:
                break
            if not _is_margin(band, page):
                found += _numbers_beside(band, page)
                break
            found += band.lines
        if found:
            yield ("page_header" if is_top else "page_footer"), found
            horizontal = [line for line in horizontal if line not in found]


def _down_the_sides(
    lines: Sequence[TextLine], tables: Sequence[Rect], page: PageFeatures
) -> list[TextLine]:
    """Turned lines near the left or the right edge, outside all the other text."""
    horizontal = [line for line in lines if line.is_horizontal]
    if len(horizontal) < 10:
        return []
    body = around([*(x for x in horizontal if len(x.text) > 10), *tables] or horizontal)
    return [
        line
        for line in lines
        if not line.is_horizontal and line.shared_width(body) < 0 and line.height > 3 * line.width
        if min(line.x, page.bounds.right - line.x) < _SIDE_MARGIN * page.bounds.width
        if not AMOUNT.search(line.text)
    ]


def page_number_lines(page: PageFeatures) -> list[TextLine]:
    """The first or last row, if it has the page number. Tables must not take these lines."""
    found = []
    for is_top in (True, False) if page.bounds.height > 20 * page.font_size else ():
        for band in islice(_bands([x for x in page.lines if x.is_horizontal], [], is_top, page), 1):
            text = " ".join(line.text for line in band.lines)
            is_numbered = _PAGE_NUMBER.fullmatch(text) or _NAMED_PAGE.search(text)
            if is_numbered and band.depth < 0.1 and len(band.lines) < 4 and band.gap > 0.8:
                found += band.lines
    return found


def _bands(
    lines: Sequence[TextLine], tables: Sequence[Rect], is_top: bool, page: PageFeatures
) -> Iterator[_Band]:
    def inwards(rect: Rect) -> tuple[float, float]:
        height = page.bounds.bottom
        return (rect.top, rect.bottom) if is_top else (height - rect.bottom, height - rect.top)

    groups: list[list[TextLine]] = []
    reach = 0.0
    for line in sorted(lines, key=inwards):
        near, far = inwards(line)
        is_number = groups and all(_PAGE_NUMBER.fullmatch(x.text) for x in groups[-1][:3])
        spacing = 0.65 * min(line.height, groups[-1][-1].height) if groups and not is_number else 0
        if groups and near < reach + spacing:
            groups[-1].append(line)
        else:
            groups.append([line])
        reach = max(reach, far)
    for number, group in enumerate(groups[:3]):
        near, far = inwards(around(group))
        inner = [*map(around, groups[number + 1 : number + 2]), *tables]
        gap = min((inwards(other)[0] - far for other in inner), default=page.bounds.height)
        depth = (near + far) / 2 / page.bounds.height
        yield _Band(group, is_top, not number, depth, gap / page.font_size)


def _numbers_beside(band: _Band, page: PageFeatures) -> list[TextLine]:
    """A page number in a bottom corner, at the same height as footnotes but far from them."""
    last = band.lines[0]
    if band.is_top or not band.is_outermost or band.depth > 0.08:
        return []
    return [
        line
        for line in band.lines
        if _PAGE_NUMBER.fullmatch(line.text)
        and line.x > 0.9 * page.bounds.width
        and line.shared_height(last) > -page.font_size
        and all(x is line or x.shared_width(line) < -4 * page.font_size for x in band.lines)
    ]


def _is_margin(band: _Band, page: PageFeatures) -> bool:
    lines, area = sorted(band.lines, key=lambda line: line.index), around(band.lines)
    size = max(lines, key=lambda line: len(line.text)).style.size / page.font_size
    text = " ".join(line.text for line in lines)
    if _PAGE_NUMBER.fullmatch(text):
        is_apart = band.gap > 0.3 or band.depth < 0.06
        is_in_place = band.depth < 0.2 and (band.is_outermost or not band.is_top)
        return is_in_place and size < 1.7 and is_apart
    is_small_print = not band.is_top and size < 0.8 and band.gap > 1.8 and text[:1].isupper()
    if band.depth > _MARGIN or area.height > 4.6 * page.font_size or size > 1.5:
        return False
    if len(text) > (_MAX_SMALL_PRINT if is_small_print else _MAX_LENGTH):
        return False
    if is_caption_or_note(text) or AMOUNT.search(text):
        return False
    one_row = area.height < 1.8 * max(line.height for line in lines)
    is_sentence = text.endswith((".", ":", "。")) or text[:1].islower()
    is_marked = not band.is_top and "|" not in text and _FOOTNOTE_MARK.match(text)
    if is_marked and (is_sentence or "://" in text or not one_row):
        return False  # a footnote
    has_number = band.is_outermost and any(_PAGE_NUMBER.fullmatch(x.text) for x in lines)
    has_number |= bool((one_row or "|" in text) and _WITH_NUMBER.fullmatch(text))
    by_network = max(page.layout_score(x, "header" if band.is_top else "footer") for x in lines)
    is_bold = all(line.style.bold for line in lines)
    is_title = is_bold and size > 0.97 and (band.gap < 2.2 or size > 1.05)
    score = (
        1.5 * has_number
        + (1 + by_network) * (by_network > 0)
        + 0.7 * _is_ruled_off(area, band.is_top, page)
        + (size < 0.93)
        + 2.4 * is_small_print
        + 0.6 * min(band.gap - 1, 2)
        + 25 * (0.08 - band.depth)
        - 1.5 * max(page.layout_score(line, "title") for line in lines)
        - 1.8 * (band.is_top and is_title and not has_number)
        - 4 * max(0, size - 1.12)
        - 1.2 * is_sentence
        - 0.8 * (not one_row)
        - 0.8 * (not band.is_outermost)
    )
    return score > _MIN_SCORE


def _is_ruled_off(area: Rect, is_top: bool, page: PageFeatures) -> bool:
    reach = area.height / 2 + 1.5 * page.font_size
    long = (rule for rule in page.graphics.horizontal if rule.width > 0.5 * page.bounds.width)
    return any(0 < (rule.y - area.y) * (1 if is_top else -1) < reach for rule in long)
