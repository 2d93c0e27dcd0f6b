"""The recogniser's columns to characters, each with its place along the line."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from statistics import median

import numpy as np

from ocrtet import Array
from ocrtet_document.text.scripts import is_cjk
from ocrtet_ocr.readings import BLANK, LETTERS, Alternative, Character, Reading, Token
from ocrtet_ocr.recognize.engine.spaces import find_spaces

_REAL_CHANCE = 0.15


def decode(
    columns: Array, alphabet: Sequence[str], length: float, height: float, infer_spaces: bool = True
) -> Reading:
    """Greedy CTC. `length` and `height` are the line's, measured in columns.

    Class 0 is the blank, then comes the alphabet, and the last class is the space.
    """
    tokens = _tokens(columns, alphabet)
    if not tokens:
        return Reading((), length)
    tokens[-1] = _with_doubt_of_a_further_mark(tokens[-1], columns)
    spaced = find_spaces(tokens, columns, height, infer_spaces)
    spans = np.clip(_spans(tokens, list(map(bool, spaced)), height) / length, 0, 1).tolist()
    characters: list[Character] = []
    for token, after_space, (start, end) in zip(tokens, [0.0, *spaced], spans, strict=True):
        if after_space:
            characters.append(Character(" ", after_space, characters[-1].end, start))
        others = _runners_up(token, columns)
        characters += [Character(x, token.confidence, start, end, others) for x in token.text]
    return Reading(characters, length)


def _tokens(columns: Array, alphabet: Sequence[str]) -> list[Token]:
    best = columns["best"]
    edges = np.flatnonzero(np.concatenate([[True], best[1:] != best[:-1], [True]]))
    firsts, lasts = edges[:-1], edges[1:] - 1
    confidences = np.maximum.reduceat(columns["confidence"], firsts)
    runs = zip(*(a.tolist() for a in (best[firsts], confidences, firsts, lasts)), strict=True)
    return [
        Token(alphabet[label - 1], min(confidence, 1.0), first, last)
        for label, confidence, first, last in runs
        if BLANK < label <= len(alphabet) and not alphabet[label - 1].isspace()
    ]


def _with_doubt_of_a_further_mark(last: Token, columns: Array) -> Token:
    """Marks that stack on one letter need a column each, and a line's end may have too few.

    The mark that lost shows only as a doubtful column, which must lead to a second reading.
    """
    if not unicodedata.category(last.text[-1]).startswith("M"):
        return last
    return last._replace(confidence=float(columns["confidence"][last.first : last.last + 2].min()))


def _runners_up(token: Token, columns: Array) -> frozenset[Alternative]:
    """Other Latin letters, or none at all, where the network gives them a real chance."""
    if token.confidence > 1 - _REAL_CHANCE:
        return frozenset()
    run = columns[token.first : token.last + 1]
    chances = run["latin"][run["confidence"].argmax(), :-1]
    texts = (["", *LETTERS][index] for index in np.flatnonzero(chances >= _REAL_CHANCE))
    return frozenset(Alternative(text) for text in texts if text != token.text)


def _spans(tokens: list[Token], spaced: list[bool], height: float) -> Array:
    """A character reaches half a pitch from its token, and never past halfway to a neighbour."""
    centres = np.array([token.centre for token in tokens])
    wide = np.array([is_cjk(token.text) for token in tokens])
    steps, joined = np.diff(centres), ~np.array(spaced, bool)

    def pitch(among: Array, usual: float) -> float:
        seen = steps[joined & among[1:] & among[:-1]].tolist()
        return min(median(seen), 1.5 * usual) if seen else usual

    reach = np.where(wide, 0.5 * pitch(wide, 0.8 * height), 0.65 * pitch(~wide, 0.45 * height))
    middles = (centres[1:] + centres[:-1]) / 2
    starts, ends = centres - reach, centres + reach
    starts[1:], ends[:-1] = np.maximum(starts[1:], middles), np.minimum(ends[:-1], middles)
    return np.array([starts, ends]).T
