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
_LEAST_WORDS = 4  # in the line beside it


def with_drop_capitals_joined(lines: list[RecognizedLine]) -> list[RecognizedLine]:
    capitals = [n for n, x in enumerate(lines) if _CAPITAL.fullmatch(x.text) and not x.flat_quad]
    if not capitals or len(capitals) > _MOST_CAPITALS:
        return lines
    quads, result = np.array([line.quad for line in lines]), dict(enumerate(lines))
    for number in capitals:
        first = _line_begun_by(quads[number], quads)
        if first is not None and _can_continue(lines[first]) and result[first] is lines[first]:
            result[first] = _joined(result.pop(number), lines[first])
    return list(result.values())


def _line_begun_by(capital: Array, quads: Array) -> int | None:
    """The line beside its top, if two or more start at its right and the text goes on under it."""
    level = (quads - capital[0]) @ rotation(float(np.median(directions(quads))))
    own = (capital - capital[0]) @ rotation(float(np.median(directions(quads))))
    (left, top), (right, bottom) = own.min(axis=0), own.max(axis=0)
    starts, ends = level.min(axis=1), level.max(axis=1)
    heights, middles = ends[:, 1] - starts[:, 1], (starts[:, 1] + ends[:, 1]) / 2
    beside = np.flatnonzero(
        (np.abs(starts[:, 0] - right) < heights)
        & (middles > top - 0.2 * heights)
        & (middles < bottom)
        & (1.6 * heights < bottom - top)
    )
    if len(beside) < 2:
        return None
    # Beside the letter of an index or a list, the text keeps its distance all the way down.
    is_under = (middles > bottom - 0.3 * heights) & (middles < bottom + 2 * heights)
    if (
        is_under & (np.abs(starts[:, 0] - right) < heights) & (starts[:, 0] > left + heights)
    ).sum() > 1:
        return None
    return int(beside[middles[beside].argmin()])


def _can_continue(line: RecognizedLine) -> bool:
    """Whether it starts in the middle of a sentence, in small letters or small capitals."""
    words = line.text.split()
    has_spans = len(line.text) == len(line.spans) == len(line.confidences)
    return has_spans and len(words) >= _LEAST_WORDS and (words[0].islower() or words[0].isupper())


def _joined(capital: RecognizedLine, line: RecognizedLine) -> RecognizedLine:
    """The line, lengthened to the left by the capital's width."""
    letter, rest = capital.text.upper(), re.split(r"\W", line.text)[0]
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
