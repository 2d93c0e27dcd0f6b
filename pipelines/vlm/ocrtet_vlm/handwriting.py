"""Read again the lines of which OCR is unsure, as it is of most handwriting."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial

from rapidfuzz.distance import Indel

from ocrtet_client import Line, Page, PageWarning
from ocrtet_document.text.words import update_words
from ocrtet_vlm.models import NoAnswer
from ocrtet_vlm.requests import Request

_SURE = 0.9  # OCR's confidence in a word
_PLAUSIBLE = 0.6  # the likeness of the two readings
_UNSUPPORTED = 0.5  # the confidence of a word that only the model read
_DOUBT = "A vision-language model changed words of this line. Compare it with the page."


def unsure_lines(page: Page) -> Iterator[Request]:
    regions = (x for x in page.regions or [] if x.kind not in ("formula", "figure", "code"))
    for number in (number for region in regions for number in region.lines):
        line = page.lines[number]
        if line.source == "ocr" and any(word.confidence < _SURE for word in line.words):
            yield Request("text", line.box, partial(_accept, page, number), "handwriting_doubtful")


def _accept(page: Page, number: int, answer: str) -> PageWarning | None:
    line = page.lines[number]
    text = " ".join(re.sub(r"<\|\w+\|>|</s>", "", answer).split())
    if text == line.text:
        return None
    if Indel.normalized_similarity(text, line.text) < _PLAUSIBLE or not _keeps_sure_words(
        line, text
    ):
        raise NoAnswer("its answer differs from what OCR read")
    start = 0
    for earlier in page.lines[:number]:
        start = max(start, page.text.find(earlier.text, start) + len(earlier.text))
    page.text = page.text[:start] + page.text[start:].replace(line.text, text, 1)
    known, line.text = {word.text for word in line.words}, text
    update_words(line, _UNSUPPORTED)
    for word in line.words:
        word.corrected = word.text not in known
    line.confidence = min(line.confidence, _UNSUPPORTED)
    return PageWarning(code="handwriting_doubtful", detail=_DOUBT, box=line.box)


def _keeps_sure_words(line: Line, text: str) -> bool:
    """Whether it has all that OCR is sure of, and neither adds nor changes a digit."""
    has_same_digits = re.findall(r"\d", text) == re.findall(r"\d", line.text)
    return has_same_digits and all(x.text in text for x in line.words if x.confidence >= _SURE)
