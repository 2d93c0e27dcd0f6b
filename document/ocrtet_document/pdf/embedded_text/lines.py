"""Group words into lines, each with its text in reading order."""

from __future__ import annotations

import math
import unicodedata
from collections import Counter
from itertools import chain, pairwise

from ocrtet_document.grouping import runs
from ocrtet_document.pdf.embedded_text.characters import is_wide
from ocrtet_document.pdf.embedded_text.right_to_left import Piece, in_reading_order
from ocrtet_document.pdf.embedded_text.words import Word
from ocrtet_document.text.embedded import PdfLine
from ocrtet_document.text.scripts import has_right_to_left

# All in ems, that is, in multiples of the font size.
_WIDEST_SPACE = 0.95
_JUSTIFIED_SPACE = 1.8
_TOUCHING = 0.35  # parts of a line that the PDF draws at different times are joined across this gap
_ASCENT, _DESCENT, _MARGIN = 0.95, 0.3, 0.15  # a box about as loose as the detector's


def lines_of(words: list[Word]) -> list[PdfLine]:
    parts = [sorted(run, key=lambda word: word.start) for run in runs(words, _follows)]
    parts.sort(key=lambda part: (part[0].style.angle, round(part[0].baseline), part[0].start))
    lines = runs(parts, lambda line, part: _beside(line[-1][-1], part[0], _TOUCHING))
    return [_line(sorted(chain(*line), key=lambda word: word.start)) for line in lines]


def _follows(run: list[Word], word: Word) -> bool:
    if _beside(run[-1], word, _WIDEST_SPACE):
        return True
    # pdfium gives the numbers in right-to-left text out of order.
    if any(has_right_to_left(other.text or "") for other in run[-6:]):
        return any(_beside(other, word, _WIDEST_SPACE) for other in run[-6:])
    is_prose = all(x.text and x.text.islower() for x in (run[-1], word))
    return is_prose and _beside(run[-1], word, _JUSTIFIED_SPACE)


def _beside(a: Word, b: Word, max_gap: float) -> bool:
    small, large = sorted((a.style.size, b.style.size))
    return (
        abs(a.style.angle - b.style.angle) < 0.02
        and (a.text is None) == (b.text is None)
        and large < 2.2 * small
        and abs(a.baseline - b.baseline) < 0.5 * large
        and -0.6 * large < max(a.start - b.end, b.start - a.end) < max_gap * large
    )


def _line(words: list[Word]) -> PdfLine:
    glyphs = [glyph for word in words for glyph in word.glyphs]
    size = Counter(glyph.style.size for glyph in glyphs).most_common(1)[0][0]
    main = min(words, key=lambda word: abs(word.style.size - size))
    size, vertical = main.style.size, any(word.vertical for word in words)
    start, end = words[0].start - _MARGIN * size, max(x.end for x in words) + _MARGIN * size
    top, bottom = main.baseline - _ASCENT * size, main.baseline + _DESCENT * size
    cos, sin = math.cos(main.style.angle), math.sin(main.style.angle)
    a, b, c, d = (
        (round(along * cos - across * sin, 2), round(along * sin + across * cos, 2))
        for along, across in ((start, top), (end, top), (end, bottom), (start, bottom))
    )
    pieces = _pieces(words) if main.text is not None else []
    letters = [glyph.style for glyph in glyphs if (glyph.text or "").isalnum()] or [main.style]

    def fraction(place: float) -> float:
        return round((place - start) / (end - start), 5)

    return PdfLine(
        quad=(d, a, b, c) if vertical else (a, b, c, d),
        text="".join(piece.text for piece in pieces),
        spans=[
            (fraction(piece.start), fraction(piece.end)) for piece in pieces for _ in piece.text
        ],
        fonts=[piece.font for piece in pieces for _ in piece.text],
        vertical=vertical,
        size=round(size, 2),
        bold=sum(style.bold for style in letters) > 0.85 * len(letters),
        italic=sum(style.font.italic for style in letters) > 0.85 * len(letters),
        monospaced=all(style.font.monospaced for style in letters),
        drawn=all(glyph.is_drawn for glyph in glyphs),
    )


def _pieces(words: list[Word]) -> list[Piece]:
    pieces = _letters(words[0])
    is_mixed = any(has_right_to_left(word.text or "") for word in words)
    for before, word in pairwise(words):
        gap, first = (word.start - before.end) / word.style.size, word.glyphs[0]
        is_cjk = is_wide(before.text) or is_wide(word.text)
        # In right-to-left text the PDF's spaces are on the wrong side of their words.
        is_in_pdf = not is_mixed and (first.after_space or (first.after_break and not is_cjk))
        if is_in_pdf or gap > (0.6 if is_cjk else 0.15 if is_mixed else 0.05):
            start = min(before.end, word.start)
            pieces.append(Piece(" ", start, word.start, first.style.font.number))
        pieces += _letters(word)
    return in_reading_order(pieces) if is_mixed else pieces


def _letters(word: Word) -> list[Piece]:
    pieces: list[Piece] = []
    for glyph in word.glyphs:
        text = glyph.text or ""
        is_mark = unicodedata.category(text[0]) in ("Mn", "Mc")
        if pieces and is_mark and not has_right_to_left(pieces[-1].text):
            accented = unicodedata.normalize("NFC", pieces[-1].text + text)
            pieces[-1] = pieces[-1]._replace(
                text=accented,
                start=min(pieces[-1].start, glyph.start),
                end=max(pieces[-1].end, glyph.end),
            )
        else:
            pieces.append(Piece(text, glyph.start, glyph.end, glyph.style.font.number))
    return pieces
