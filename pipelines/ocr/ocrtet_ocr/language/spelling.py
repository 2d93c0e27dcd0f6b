"""Let an English word list settle what the recogniser was unsure of.

This is no spelling checker. But for two lookalikes, an unknown word changes only to one that the
network itself thought nearly as likely, so a clearly printed name, code or misprint stays.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from operator import itemgetter
from statistics import fmean
from typing import NamedTuple

import numpy as np

from ocrtet import Array
from ocrtet_ocr.language.english import commonness
from ocrtet_ocr.language.scripts import CJK, mostly_cjk
from ocrtet_ocr.readings import BLANK, LETTERS, Character, Reading

_TOKEN = re.compile(f"[^\\W_{CJK}]+")
_NUMBER_WITH_O = re.compile(r"\d{2,}o+\d*")
_SYMBOLS = ["", *LETTERS]
_ENGLISH = 0.6  # the share of a page's longer words that the list must know
_SURE = 0.9
_UNLIKELY = 0.002
_HOPELESS = -7  # log odds past which a path is given up
_BEAM = 24


class _Change(NamedTuple):
    start: int
    end: int
    characters: Sequence[Character]


def is_english(readings: Iterable[Reading]) -> bool:
    words = [w for r in readings for w in _TOKEN.findall(r.text) if len(w) > 3 and w.isalpha()]
    # A sign of a word or two, all misread, gets the benefit of the doubt.
    return sum(commonness(word) > 0 for word in words) + 3 >= _ENGLISH * (len(words) + 3)


def respelled(reading: Reading, allowed: str | None = None) -> Reading:
    for mend in (_joins, _letters, _lookalikes):
        characters = list(reading.characters)
        for change in reversed(list(mend(reading))):
            if allowed is None or all(c.text in allowed for c in change.characters):
                characters[change.start : change.end] = change.characters
        reading = replace(reading, characters=characters)
    return reading


def is_settled(reading: Reading) -> bool:
    """Whether the list vouches for every word, and the network for every number."""
    if reading.confidence < _SURE or mostly_cjk(reading.text):
        return False
    mended = respelled(reading)
    return all(
        commonness(token[0])
        if token[0].isalpha() and len(token[0]) > 2
        else min(c.confidence for c in mended.characters[token.start() : token.end()]) > _SURE
        for token in _TOKEN.finditer(mended.text)
    )


def evidence(reading: Reading) -> float:
    """`Reading.evidence`, a little more for listed words and a little less for others."""
    words = [w for w in _TOKEN.findall(respelled(reading).text) if len(w) > 2 and w.isalpha()]
    return reading.evidence + 0.15 * sum(len(w) if commonness(w) else -len(w) for w in words)


def _joins(reading: Reading) -> Iterator[_Change]:
    """Remove a doubtful space from between two fragments that together are a word."""
    text = reading.text
    for left, right in pairwise(_TOKEN.finditer(text)):
        whole = left[0] + right[0]
        if text[left.end() : right.start()] != " " or len(whole) < 4 or not _is_word(whole):
            continue
        # The list holds almost every pair and triple of letters, as some abbreviation.
        weaker = min(commonness(part) - max(0, 4 - len(part)) for part in (left[0], right[0]))
        before, after = reading.characters[left.end() - 1], reading.characters[right.start()]
        space = _under(reading, before.start, after.end)["latin"][:, -1].max(initial=0)
        if weaker < min(2, commonness(whole)) and space < _SURE:
            yield _Change(left.end(), right.start(), [])


def _letters(reading: Reading) -> Iterator[_Change]:
    for token in _TOKEN.finditer(reading.text):
        text = token[0]
        digits = sum(map(str.isdigit, text))
        if len(text) < 3 or commonness(text) or 3 * digits > len(text):
            continue
        first, last = reading.characters[token.start()], reading.characters[token.end() - 1]
        candidates = _candidates(_under(reading, first.start, last.end))
        scores = {
            word: odds + _credit(word)
            for word, odds in candidates.items()
            # A digit may be a misread letter, but is never dropped.
            if _is_word(word) and len(word) >= (len(text) if digits else 3)
        }
        best = max(scores, key=scores.__getitem__, default=None)
        if best and scores[best] > 0:
            yield _rewritten(reading, token, best)


def _lookalikes(reading: Reading) -> Iterator[_Change]:
    """Two faults that the network makes with no doubt at all: o for 0, and m for rn."""
    for token in _TOKEN.finditer(reading.text):
        text = token[0]
        if _NUMBER_WITH_O.fullmatch(text):
            yield _rewritten(reading, token, text.replace("o", "0"))
        elif len(text) >= 5 and "m" in text and not commonness(text):
            opened = [f"{text[:at]}rn{text[at + 1 :]}" for at, x in enumerate(text) if x == "m"]
            if commonness(meant := max(opened, key=commonness)) > 3:
                yield _rewritten(reading, token, meant)


def _rewritten(reading: Reading, token: re.Match[str], text: str) -> _Change:
    """The word keeps its place and its confidence."""
    old = reading.characters[token.start() : token.end()]
    spans = pairwise(np.linspace(old[0].start, old[-1].end, len(text) + 1).tolist())
    confidence = fmean(character.confidence for character in old)
    new = [Character(x, confidence, *span) for x, span in zip(text, spans, strict=True)]
    return _Change(*token.span(), new)


def _is_word(text: str) -> bool:
    return commonness(text) > 0 and (text.isupper() or text[1:].islower())


def _credit(word: str) -> float:
    """The log odds that being this word makes up for. A chance match is likelier if it is short,
    and what has a capital may well be a name or an abbreviation."""
    credit = 0.6 * commonness(word) + 0.3 * len(word)
    return credit if word.islower() else credit - (1.5 if len(word) <= 4 else 0.7)


def _under(reading: Reading, start: float, end: float) -> Array:
    return reading.columns[round(start * reading.length) : round(end * reading.length)]


def _candidates(columns: Array) -> dict[str, float]:
    """What else the columns may spell in plain letters, with log odds against the best path."""
    odds = columns["latin"][:, :-1].copy()
    odds[:, BLANK] += columns["latin"][:, -1]  # a space too weak to count is a blank
    odds /= columns["confidence"][:, None]
    likely = odds > _UNLIKELY
    by_column: list[list[tuple[int, float]]] = [[] for _ in odds]
    steps = np.log(odds[likely]).tolist()
    for (place, symbol), step in zip(np.argwhere(likely).tolist(), steps, strict=True):
        by_column[place].append((symbol, step))
    paths = {("", BLANK): 0.0}
    for choices in by_column:
        grown: dict[tuple[str, int], float] = {}
        for (text, last), so_far in paths.items():
            for symbol, step in choices:
                path = text + _SYMBOLS[symbol] * (symbol != last), symbol
                if so_far + step > grown.get(path, _HOPELESS):
                    grown[path] = so_far + step
        paths = dict(sorted(grown.items(), key=itemgetter(1), reverse=True)[:_BEAM])
    return {text: score for (text, _), score in reversed(paths.items())}
