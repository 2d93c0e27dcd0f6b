"""Read again the figures of a sum that does not hold.

A digit is never chosen to fit. A figure changes only to what the recogniser reads from its pixels,
and only if that makes a sum hold that did not.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import cache

from PIL import Image, ImageOps

from ocrtet import Array
from ocrtet_client import Page, Word
from ocrtet_document.boxes import bounds, centre, slice_box
from ocrtet_document.images.pixels import encoded
from ocrtet_document.pictures import upright_crop
from ocrtet_fields.findings import Findings
from ocrtet_fields.layout import Span

ReadLine = Callable[[bytes], str]
"""From the picture of one line to its text."""

_MAX_FIGURES = 4
_VIEWS = (1.0, 1.5)  # how far the picture is stretched along the line
_HEIGHT = 64  # pixels
_DIGITS = re.compile(r"\d(?:[\d.,]*\d)?")
_SUMS = ("net_plus_tax", "cash_less_change", "items_add_up")


def reread_figures(
    page: Page, pixels: Array, judge: Callable[[Page], Findings], read_line: ReadLine
) -> Page:
    """Return the page with at most one word corrected, or else `page` itself."""
    before, picture = judge(page), cache(lambda: Image.fromarray(pixels))
    doubtful = sorted(dict.fromkeys(before.suspects), key=lambda span: span.confidence)
    for line, index in [x for span in doubtful for x in _words_at(page, span)][:_MAX_FIGURES]:
        word = page.lines[line].words[index]
        for text in _other_readings(picture(), word, read_line):
            changed = _with_word(page, line, index, text)
            if _balance(judge(changed)) > _balance(before):
                return changed
    return page


def _balance(found: Findings) -> int:
    """A check that merely vanishes, because its figure is no longer a sum, gains nothing."""
    return len({check.name for check in found.checks if check.holds and check.name in _SUMS})


def _words_at(page: Page, span: Span) -> Iterator[tuple[int, int]]:
    """A PDF's own text is exact, and is not read again."""
    x, y = centre(span.row.characters[(span.start + span.end) // 2].box)
    for number, line in enumerate(page.lines):
        for index, word in enumerate(line.words if line.source == "ocr" else ()):
            left, top, right, bottom = bounds([word.box])
            if (
                left <= x <= right
                and top <= y <= bottom
                and word.text in span.row.text
                and len(_DIGITS.findall(word.text)) == 1
            ):
                yield number, index
                return


def _other_readings(picture: Image.Image, word: Word, read_line: ReadLine) -> Iterator[str]:
    margin = 0.4 / len(word.text)
    crop = ImageOps.autocontrast(
        upright_crop(picture, slice_box(word.box, -margin, 1 + margin)).convert("L")
    )
    seen = set(_DIGITS.findall(word.text))
    for stretch in _VIEWS:
        view = crop.resize(
            (max(1, round(stretch * _HEIGHT * crop.width / crop.height)), _HEIGHT),
            Image.Resampling.BICUBIC,
        )
        digits = _DIGITS.findall(read_line(encoded(view, "PNG")).replace(" ", ""))
        if len(digits) == 1 and digits[0] not in seen:
            seen.add(digits[0])
            yield _DIGITS.sub(digits[0], word.text)


def _with_word(page: Page, number: int, index: int, text: str) -> Page:
    line, lines = page.lines[number].model_copy(deep=True), list(page.lines)
    start = 0
    for word in line.words[:index]:
        start = line.text.find(word.text, start) + len(word.text)
    old, word = line.text, line.words[index]
    line.text = old[:start] + old[start:].replace(word.text, text, 1)
    word.text, word.corrected, lines[number] = text, True, line
    start = 0
    for earlier in page.lines[:number]:
        start = max(start, page.text.find(earlier.text, start) + len(earlier.text))
    whole = page.text[:start] + page.text[start:].replace(old, line.text, 1)
    return page.model_copy(update={"lines": lines, "text": whole})
