"""Join a drop capital, which OCR finds as a line of its own, to the word that it begins."""

from __future__ import annotations

import re

import numpy as np

from ocrtet import Array
from ocrtet_document.text.english import commonness
from ocrtet_ocr.geometry import directions, rotation
from ocrtet_ocr.lines import RecognizedLine

_CAPITAL = re.compile(r"[\"“‘«„]?[^\W\d_]")
_MOST_CAPITALS = 50  # a page with more is a chart of letters
_MOST_LINES = 6  # beside it
_LEAST_WORDS = 4  # in the line beside it


def with_drop_capitals_joined(lines: list[RecognizedLine]) -> list[RecognizedLine]:
    capitals = [n for n, x in enumerate(lines) if _is_capital(x) and not x.flat_quad]
    if not capitals or len(capitals) > _MOST_CAPITALS:
        return lines
    quads, result = np.array([line.quad for line in lines]), dict(enumerate(lines))
    for number in capitals:
        first = _line_begun_by(quads[number], quads)
        if first is not None and _can_continue(lines[first]) and result[first] is lines[first]:
            result[first] = _joined(result.pop(number), lines[first])
    return list(result.values())


def _is_capital(line: RecognizedLine) -> bool:
    return bool(_CAPITAL.fullmatch(line.text)) and line.text.isupper() and line.source == "ocr"


def _line_begun_by(capital: Array, quads: Array) -> int | None:
    """The first of the lines that are indented to make room for it.

    The detector's box may hold only a part of so large a letter.
    """
    turn = rotation(float(np.median(directions(quads))))
    level, own = quads @ turn, capital @ turn
    (left, top), (right, bottom) = own.min(axis=0), own.max(axis=0)
    starts, middles = level[..., 0].min(axis=1), level[..., 1].mean(axis=1)
    height = float(np.median(np.ptp(level[..., 1], axis=1)))
    is_near = (middles > top - 1.2 * height) & (middles < bottom + 5 * height)
    beside = np.flatnonzero(is_near & (starts > right - height) & (starts < right + 2.5 * height))
    beside = beside[starts[beside] > (left + right) / 2]
    if not 2 <= len(beside) <= _MOST_LINES or np.ptp(starts[beside]) > height:
        return None
    # Beside the letter of an index or a list, the text does not return to the margin.
    gaps = middles - middles[beside].max()
    returns = (gaps > 0.5 * height) & (gaps < 2 * height) & (np.abs(starts - left) < 1.2 * height)
    is_tall = bottom - top > max(1.6 * height, 0.8 * np.ptp(middles[beside]))
    return int(beside[middles[beside].argmin()]) if is_tall or returns.sum() == 1 else None


def _can_continue(line: RecognizedLine) -> bool:
    """Whether it starts in the middle of a sentence, in small letters or small capitals."""
    words = line.text.split()
    has_spans = len(line.text) == len(line.spans) == len(line.confidences)
    return has_spans and len(words) >= _LEAST_WORDS and (words[0].islower() or words[0].isupper())


def _joined(capital: RecognizedLine, line: RecognizedLine) -> RecognizedLine:
    """The line, lengthened to the left by the capital's width."""
    letter, rest = capital.text, re.split(r"\W", line.text)[0]
    is_word = letter[-1] in "AI" and commonness(rest) > commonness(letter[-1] + rest)
    start = letter + " " * is_word
    quad = np.array(line.quad)
    along = quad[1] - quad[0]
    growth = max(0.01, float(((quad[0] - capital.quad) @ along).max() / (along @ along)))
    quad[[0, 3]] -= growth * along
    edges = np.linspace(0, growth, len(start) + 1)
    spans = np.vstack([np.column_stack([edges[:-1], edges[1:]]), np.add(line.spans, growth)])
    own = [capital.confidence] * len(start)
    return line.model_copy(
        update={
            "quad": quad.tolist(),
            "text": start + line.text,
            "spans": (spans / (1 + growth)).tolist(),
            "confidences": own + line.confidences,
            "word_confidences": own + line.word_confidences if line.word_confidences else [],
            "corrected": [index + len(start) for index in line.corrected],
            "struck_out": [index + len(start) for index in line.struck_out],
        }
    )
