"""Use a PDF's embedded text, once the recogniser has confirmed a sample of each font.

A font can map its glyphs to the wrong letters and still look right, which only reading shows.
"""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Indel, LCSseq

from ocrtet import Array
from ocrtet.system.watchdog import with_progress
from ocrtet_document.text.embedded import PdfLine, PdfText
from ocrtet_document.text.english import commonness
from ocrtet_document.text.scripts import has_right_to_left, is_cjk
from ocrtet_ocr.geometry import most_horizontal, rotated, slice_quad
from ocrtet_ocr.lines import RecognizedLine
from ocrtet_ocr.networks.profiles import LINE_HEIGHT
from ocrtet_ocr.readings import Reading
from ocrtet_ocr.recognize.engine.crops import crop_line
from ocrtet_ocr.recognize.engine.pooling import Read
from ocrtet_ocr.recognize.engine.reader import LineCrop, Reader

_SAMPLE = re.compile(r"\S.{0,14}\S(?= |$)|\S{1,16}")  # whole words, where they fit
_MOST_SAMPLES = 4  # of one font
_LEAST_SIMILARITY = 0.7
_LEGIBLE = 9  # pixels of type size
_CERTAIN_DIGIT = 0.98


class _Sample(NamedTuple):
    line: PdfLine
    first: int
    end: int

    @property
    def text(self) -> str:
        return self.line.text[self.first : self.end]


def verify_embedded_text(
    pdf_text: PdfText, pixels: Array, quads: Array, reader: Reader, read: Read
) -> tuple[list[RecognizedLine], Array]:
    """The PDF's lines that are among the quads and read true, and the quads left to be read."""
    by_place = {
        most_horizontal(np.array(line.quad, np.float32)).tobytes(): line
        for line in with_progress(pdf_text.lines)
        if line.text and len(line.text) == len(line.spans) == len(line.fonts)
    }
    matched = [by_place.get(quad.astype(np.float32).tobytes()) for quad in quads]
    samples = list(_samples([line for line in matched if line]))
    # Only letters and digits are compared, and those read well small and narrow.
    crops, height = (_crop(pixels, sample) for _, sample in samples), min(reader.heights)
    readings = read([(reader, replace(x, width_scale=0.8, height=height)) for x in crops])
    broken = {
        font
        for (font, sample), reading in zip(samples, readings, strict=True)
        if _contradicts(reading, sample.text, reader.alphabet)
    }
    verified = [x if x and (broken.isdisjoint(x.fonts) or not x.drawn) else None for x in matched]
    unread = np.array([line is None for line in verified], bool)
    return [_as_recognized(line) for line in verified if line], quads[unread]


def _samples(lines: list[PdfLine]) -> Iterator[tuple[int, _Sample]]:
    """For each font its most varied words, and then more until every digit has been seen."""
    by_font: dict[int, list[_Sample]] = defaultdict(list)
    for line in (_as_printed(line) for line in lines if line.size >= _LEGIBLE and line.drawn):
        first = 0
        for font, run in groupby(line.fonts):
            end = first + len(list(run))
            by_font[font] += [
                _Sample(line, *m.span()) for m in _SAMPLE.finditer(line.text, first, end)
            ]
            first = end
    for font, candidates in by_font.items():
        unseen = {c for sample in candidates for c in sample.text if c.isalnum()}
        for _ in range(_MOST_SAMPLES):
            if not unseen:
                break
            best = max(candidates, key=lambda sample: len(unseen.intersection(sample.text)))
            yield font, best
            unseen = {c for c in unseen if c.isdigit() and c not in best.text}


def _as_printed(line: PdfLine) -> PdfLine:
    """With its characters from left to right, so that a sample is one stretch of the page."""
    if not has_right_to_left(line.text):
        return line
    characters = sorted(
        zip(line.spans, line.text, line.fonts, strict=True), key=lambda x: sum(x[0])
    )
    spans, text, fonts = zip(*characters, strict=True)
    return line.model_copy(update={"spans": spans, "text": "".join(text), "fonts": fonts})


def _crop(pixels: Array, sample: _Sample) -> LineCrop:
    line, spans = sample.line, np.array(sample.line.spans[sample.first : sample.end])
    quad = np.array(line.quad, np.float32)
    if line.vertical:  # its upright characters are set side by side
        squares = (slice_quad(rotated(quad, 1), *span)[[3, 0, 1, 2]] for span in spans)
        row = np.hstack([crop_line(pixels, x, LINE_HEIGHT, LINE_HEIGHT, False) for x in squares])
        return LineCrop.of_image(row)
    margin = 0.12 * line.size / max(1.0, float(np.linalg.norm(quad[1] - quad[0])))
    return LineCrop(pixels, slice_quad(quad, spans.min() - margin, spans.max() + margin))


def _contradicts(reading: Reading, text: str, alphabet: Sequence[str]) -> bool:
    claimed, seen = _plain(text), _plain(reading.text)
    known = "".join(c for c in claimed if c.isascii() or (is_cjk(c) and c in alphabet))
    if 3 * len(known) < 2 * len(claimed):
        return _shows_other_script(reading, claimed)
    digits = [c for c in reading.characters if c.text in "0123456789"]
    stated = re.findall("[0-9]", claimed)
    if len(digits) == len(stated) and any(
        ours.text != theirs and ours.confidence > _CERTAIN_DIGIT
        for ours, theirs in zip(digits, stated, strict=True)
    ):
        return True
    if len(known) < len(claimed):  # the recogniser makes anything of the other letters
        return len(known) >= 5 and LCSseq.similarity(known, seen) < _LEAST_SIMILARITY * len(known)
    return len(claimed) >= 5 and Indel.normalized_similarity(claimed, seen) < _LEAST_SIMILARITY


def _shows_other_script(reading: Reading, claimed: str) -> bool:
    """For a script that the recogniser cannot confirm: whether the print is English or Chinese.

    What the PDF has too is no evidence, since text in any script can hold such words.
    """
    words = re.findall("[A-Za-z]{4,}", reading.text)
    english = [word for word in words if commonness(word) > 3 and word.lower() not in claimed]
    chinese = [c in claimed for c in _plain(reading.text) if is_cjk(c)]
    is_chinese = len(chinese) >= 4 and 4 * sum(chinese) < len(chinese)
    return reading.confidence > 0.9 and (len(english) >= 2 or is_chinese)


def _plain(text: str) -> str:
    """Without the case, accents and punctuation that a recogniser may miss."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


def _as_recognized(line: PdfLine) -> RecognizedLine:
    return RecognizedLine(
        quad=list(line.quad),
        text=line.text,
        confidence=1,
        spans=line.spans,
        confidences=[1] * len(line.text),
        vertical=line.vertical,
        source="pdf",
    )
