"""Say what a page's lines leave out. A detail names the remedy, and holds no recognised text."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence

import numpy as np

from ocrtet import Array
from ocrtet_client import Box, PageWarning
from ocrtet_ocr.geometry import contains, rectangle, whole_pixels
from ocrtet_ocr.language.latin import is_gibberish, unspelled_language
from ocrtet_ocr.language.scripts import is_cjk
from ocrtet_ocr.pixels import sampled
from ocrtet_ocr.recognize.draft import Draft, Line
from ocrtet_ocr.row_index import RowIndex

_LONG = 4  # in heights: a shorter line says too little of what was missed
_SCRAPS = 0.55  # a line is scraps if what was read explains less of its ink than this
_LOOKALIKES = 0.92  # or less than this, if it makes no words
_FOREIGN = 0.25  # the share of a page's text that is scraps, when its script is the cause
_MOST = 40  # warnings of single lines on one page
_STEPS = 8  # samples of ink along each height of a line
_WIDER_MODEL = "--model ppocr-v6-small"


def warnings_of(draft: Draft, has_own_text: bool = False) -> list[PageWarning]:
    """With `has_own_text`, the draft is only what a PDF's text left over: often just a logo."""
    kept = RowIndex(np.reshape([line.quad for line in draft.lines], (-1, 4, 2)))
    left_out = [line for line in draft.left_out if not _is_part_of(kept, line)]
    lines = [*draft.lines, *left_out]
    lengths = {line: _length(draft, line) for line in lines}
    long = [line for line in lines if lengths[line] >= _LONG]
    # With `characters`, the caller has asked for part of the text only.
    scraps = [] if draft.options.characters else [x for x in long if _is_scraps(draft, x)]
    is_foreign = sum(map(lengths.__getitem__, scraps)) > _FOREIGN * sum(
        map(lengths.__getitem__, long)
    )
    if is_foreign and (len(scraps) > 2 or not has_own_text):
        warnings, named = [_unknown_script(draft, scraps)], set(scraps)
    else:
        warnings, named = [], set()
    warnings += _unknown_letters(draft)
    unnamed = set(scraps) - named
    singles = [
        _left_out(draft, line)
        for line in left_out
        if line in unnamed or (line not in named and any(map(str.isalnum, line.reading.text)))
    ]
    singles += [_partly_read(draft, line) for line in draft.lines if line in unnamed]
    if len(singles) > _MOST:
        detail = f"{len(singles) - _MOST:,} more lines were left out or read only in part."
        corners = [warning.box for warning in singles[_MOST:] if warning.box]
        singles[_MOST:] = [
            PageWarning(code="unreadable_text", detail=detail, box=_around(draft, corners))
        ]
    return warnings + singles


def _is_part_of(quads: RowIndex, line: Line) -> bool:
    """A box on a stroke of a larger line's letter is no text of its own."""
    around = quads.around(line.quad.mean(axis=0))
    return bool(np.all([contains(around, corner) for corner in line.quad], axis=0).any())


def _length(draft: Draft, line: Line) -> float:
    return draft.strip(line, line.turn).aspect


def _is_scraps(draft: Draft, line: Line) -> bool:
    explained = _explained(draft, line)
    if explained < _SCRAPS:
        return True
    doubted = max(explained, line.reading.confidence) < _LOOKALIKES
    return doubted and is_gibberish(line.reading.text)


def _explained(draft: Draft, line: Line) -> float:
    """The share of a line's inked length that lies under characters, by their confidence.

    Confidence alone does not show an unknown script: the few letters that look Latin are read
    surely, and the rest as nothing.
    """
    strip = draft.strip(line, line.turn)
    width = round(_STEPS * strip.aspect)
    grey = sampled(draft.pixels[..., 1], strip.quad, 3 * width, 24)[4:-4].astype(np.float32)
    ink = np.abs(grey - np.median(grey))
    marked = (ink > max(30, 0.45 * np.percentile(ink, 98))).reshape(16, width, 3).any(axis=2)
    # Rules, dashes and dots are thinner than letters.
    inked = marked.sum(axis=0) >= 5
    if inked.mean() < 0.3:
        return 1.0
    sure = np.zeros(width, np.float32)
    for character in line.reading.characters:
        if character.text != " ":
            reach = _STEPS * (0.6 if is_cjk(character.text) else 0.35)
            middle = character.middle * width
            span = slice(max(0, round(middle - reach)), round(middle + reach))
            sure[span] = np.maximum(sure[span], character.confidence)
    return float(sure[inked].mean())


def _unknown_script(draft: Draft, scraps: Sequence[Line]) -> PageWarning:
    remedy = "" if "Jpan" in draft.profile.scripts else f" For Japanese, use {_WIDER_MODEL}."
    return PageWarning(
        code="unsupported_language",
        detail=f"{len(scraps):,} lines came back as scraps or not at all. They are in a script "
        f"that this model cannot read, or handwritten, or too unclear.{remedy} Otherwise scan "
        "more finely, or give --weights-dir a recogniser for the script.",
        box=_around(draft, [line.quad for line in scraps]),
    )


def _unknown_letters(draft: Draft) -> list[PageWarning]:
    texts = [line.reading.text for line in draft.lines]
    letters = [x for text in texts for x in text if x.isalpha()]
    greek = sum(unicodedata.name(letter, "").startswith("GREEK") for letter in letters)
    if greek > 0.4 * len(letters) >= 4 and "ά" not in draft.alphabet:
        language, remedy = "Greek", "Give --weights-dir a recogniser for Greek."
    elif found := unspelled_language(texts, frozenset(draft.alphabet)):
        language, remedy = found, f"Use {_WIDER_MODEL}."
        if language == "Vietnamese":  # no model in the catalogue has its letters
            remedy = "Give --weights-dir a recogniser for Vietnamese."
    else:
        return []
    detail = (
        f"The page seems to be in {language}, and this model lacks some of its letters, so accents "
        f"are lost or changed. {remedy}"
    )
    return [PageWarning(code="unsupported_language", detail=detail)]


def _left_out(draft: Draft, line: Line) -> PageWarning:
    detail = (
        f"Text was found here and left out, having been read with a confidence of "
        f"{line.reading.confidence:.2f}. Check it by eye, or pass min_confidence=0 to get it."
    )
    return PageWarning(code="unreadable_text", detail=detail, box=_box(draft, line.quad))


def _partly_read(draft: Draft, line: Line) -> PageWarning:
    detail = (
        "Only part of this line was read. The rest may be handwritten, unclear, or in a script "
        "that this model cannot read; check it by eye."
    )
    return PageWarning(code="unreadable_text", detail=detail, box=_box(draft, line.quad))


def _around(draft: Draft, quads: Sequence[object]) -> Box:
    corners = np.reshape(np.array(quads), (-1, 2))
    return _box(draft, rectangle(*corners.min(axis=0), *corners.max(axis=0)))


def _box(draft: Draft, quad: Array) -> Box:
    return whole_pixels(quad[None], *draft.pixels.shape[1::-1])[0]
