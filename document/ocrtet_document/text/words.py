"""A line's words according to its `text`, which a step or a caller may have changed."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from string import punctuation
from typing import NamedTuple

from ocrtet_client import Box, Line, Word
from ocrtet_document.boxes import on_one_row, slice_box
from ocrtet_document.text.scripts import runs_right_to_left


class PlacedWord(NamedTuple):
    text: str
    box: Box
    spaced: bool
    """Whether a space comes before it in its line."""
    struck_out: bool = False
    link: str | None = None


def words_of(line: Line) -> list[PlacedWord]:
    """The words of `line.text`, with the boxes of `line.words` where those still fit.

    No text is taken from `line.words`, so what a step masked only in `text` stays masked.
    """
    placed, end = [], 0
    for word in line.words:
        start = line.text.find(word.text, end)
        if start < 0 or line.text[end:start].strip():
            break
        placed.append(PlacedWord(word.text, word.box, start > end, word.struck_out, word.link))
        end = start + len(word.text)
    if len(placed) == len(line.words) and not line.text[end:].strip():
        return placed
    found = list(re.finditer(r"\S+", line.text))
    if len(found) == len(line.words):
        return [
            PlacedWord(m[0], x.box, m.start() > 0, x.struck_out, x.link)
            for m, x in zip(found, line.words, strict=True)
        ]
    count, from_right = len(line.text), runs_right_to_left(line.text)
    spans = [(count - m.end(), count - m.start()) if from_right else m.span() for m in found]
    struck = {x.text.strip(punctuation) for x in line.words if x.struck_out}
    struck -= {x.text.strip(punctuation) for x in line.words if not x.struck_out}
    return [
        PlacedWord(
            m[0],
            slice_box(line.box, start / count, end / count),
            m.start() > 0,
            m[0].strip(punctuation) in struck,
        )
        for m, (start, end) in zip(found, spans, strict=True)
    ]


def cell_text(words: Iterable[tuple[int, int, PlacedWord]]) -> str:
    """Join words that are in reading order. Each comes with its line's index and its own."""
    text, last = "", None
    for line, place, word in words:
        if last and (line, place - 1) == last[:2]:
            text += " " * word.spaced
        elif last:
            text += " " if on_one_row(last[2].box, word.box) else "\n"
        text, last = text + word.text, (line, place, word)
    return text


def update_words(line: Line, confidence: float) -> bool:
    """Rebuild `line.words` if they no longer spell `line.text`, and return whether that was so.

    Words that did not change keep their confidence, and the others get `confidence`.
    """
    texts = [word.text for word in line.words]
    if all(texts) and without_spaces(line.text) == without_spaces(*texts):
        return False
    line.words = [word for word in line.words if word.text]
    known = {word.text: word.confidence for word in line.words}
    line.words = [
        Word(
            text=x.text,
            confidence=known.get(x.text, confidence),
            box=x.box,
            struck_out=x.struck_out,
            link=x.link,
        )
        for x in words_of(line)
    ]
    return True


def spaces_after(line: Line) -> list[bool]:
    """Whether a space follows each of `line.words`. Between CJK characters none does."""
    spaces, place = [], 0
    for word in line.words:
        found = line.text.find(word.text, place)
        place = found + len(word.text) if found >= 0 else place
        spaces.append(found < 0 or line.text[place : place + 1].isspace())
    return spaces


def with_only(line: Line, indices: Sequence[int]) -> Line:
    """A copy that has only these of `line.words`, each with any space that follows it."""
    spaces = spaces_after(line)
    text = "".join(line.words[n].text + " " * spaces[n] for n in indices)
    return line.model_copy(update={"text": text, "words": [line.words[n] for n in indices]})


def without_spaces(*texts: str) -> str:
    """The texts joined, with all white space removed."""
    return "".join("".join(texts).split())
