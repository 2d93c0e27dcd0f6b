"""Put check boxes into a page's lines, in place of whatever OCR made of them."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ocrtet.tensors import Array
from ocrtet_client import Line, Page, Word
from ocrtet_document.boxes import slice_box, spanning
from ocrtet_document.checkboxes.finding import LOOK_ALIKES, SIGNS, SURE, Tick
from ocrtet_document.deskew import Deskew
from ocrtet_document.text.words import spaces_after

UNCHECKED, CHECKED = "☐", "☒"
_NEAR = 1.6  # in sides of the box: a line that begins this close after it takes it in
_CONFIDENCE = 0.9


def write_ticks(page: Page, deskew: Deskew, ticks: Sequence[Tick]) -> Page:
    """Return a copy. A box that touches no line becomes a line of its own, beside the nearest."""
    page = page.model_copy(deep=True)
    gaps, lines = _gaps_before(page), list(page.lines)
    quads = deskew.quads([line.box for line in lines])
    starts, ends = quads.min(axis=1), quads.max(axis=1)
    before: dict[int, list[Line]] = {}
    after: dict[int, list[Line]] = {}
    for tick in ticks:  # all first, so that none is taken for another's misreading
        area = tick.square.grown(0.25 * tick.square.side)
        for other in np.flatnonzero(((starts < area[2:]) & (ends > area[:2])).all(axis=1)):
            if starts[other, 1] < tick.square.centre[1] < ends[other, 1]:
                _remove_misreading(lines[other], tick, deskew)
    for tick in sorted(ticks):
        (x, y), side = tick.square.centre, tick.square.side
        word = Word(
            text=CHECKED if tick.is_checked else UNCHECKED,
            confidence=_CONFIDENCE,
            box=deskew.on_page([tick.square])[0],
        )
        across = np.maximum(0, np.maximum(starts[:, 0] - x, 1.5 * (x - ends[:, 0])))
        off_level = np.abs((starts[:, 1] + ends[:, 1]) / 2 - y) / np.maximum(
            side, ends[:, 1] - starts[:, 1]
        )
        n = int((across / side + 4 * off_level + 1000 * (off_level > 0.7)).argmin())
        if across[n] < (_NEAR + 0.5) * side and off_level[n] < 0.7:
            _insert(lines[n], word, x, deskew)
        else:
            own = Line(
                text=word.text,
                confidence=_CONFIDENCE,
                box=word.box,
                block=lines[n].block,
                words=[word],
            )
            (before if x < starts[n, 0] else after).setdefault(n, []).append(own)
    page.lines, page.text = [], ""
    for n, line in enumerate(lines):
        if line.source != "pdf":  # OCR's own sign for an empty box becomes ours
            line.text = line.text.replace("□", UNCHECKED)
            for word in line.words:
                word.text = word.text.replace("□", UNCHECKED)
        if row := [x for x in (*before.get(n, []), line, *after.get(n, [])) if x.text]:
            page.text += gaps[n] * bool(page.lines) + " ".join(x.text for x in row)
            page.lines += row
    return page


def _gaps_before(page: Page) -> list[str]:
    """What stands before each line in the page's text."""
    gaps, end = [], 0
    for line in page.lines:
        start = page.text.find(line.text, end)
        gaps.append(page.text[end:start] if start >= 0 else "\n")
        end = start + len(line.text) if start >= 0 else end
    return gaps


def _extents(line: Line, deskew: Deskew) -> Array:
    xs = deskew.quads([word.box for word in line.words])[..., 0]
    return np.column_stack([xs.min(axis=1), xs.max(axis=1)])


def _remove_misreading(line: Line, tick: Tick, deskew: Deskew) -> None:
    """Only characters that lie on the box, and that a box or a tick could be taken for."""
    area, spaces = tick.square.grown(0.25 * tick.square.side), spaces_after(line)
    kept: list[tuple[Word, bool]] = []
    for word, is_spaced, (left, right) in zip(
        line.words, spaces, _extents(line, deskew), strict=True
    ):
        count = len(word.text)
        places = [
            n
            for n, character in enumerate(word.text)
            if area.left <= left + (n + 0.5) / count * (right - left) <= area.right
            and (
                character in SIGNS
                or (
                    n == 0
                    and character in LOOK_ALIKES + "Vv"
                    and (word.text in "XxVv口ロ" or word.confidence < SURE)
                )
            )
        ]
        pieces = [(0, places[0]), (places[-1] + 1, count)] if places else [(0, count)]
        for start, end in (piece for piece in pieces if piece[0] < piece[1]):
            box = slice_box(word.box, start / count, end / count)
            kept.append(
                (
                    word.model_copy(update={"text": word.text[start:end], "box": box}),
                    is_spaced or end < count,
                )
            )
    if "".join(word.text for word, _ in kept) != "".join(word.text for word in line.words):
        _set_words(line, kept)


def _insert(line: Line, word: Word, x: float, deskew: Deskew) -> None:
    words = list(zip(line.words, spaces_after(line), strict=True))
    place = int((_extents(line, deskew).mean(axis=1) < x).sum()) if words else 0
    if place:
        words[place - 1] = words[place - 1][0], True
    if not words:
        line.box = word.box
    elif not deskew.mirrored and place in (0, len(words)):
        line.box = spanning(line.box, word.box) if place else spanning(word.box, line.box)
    words.insert(place, (word, True))
    _set_words(line, words)


def _set_words(line: Line, words: Sequence[tuple[Word, bool]]) -> None:
    """Each comes with whether a space follows it."""
    line.words = [word for word, _ in words]
    line.text = "".join(word.text + " " * is_spaced for word, is_spaced in words).rstrip()
