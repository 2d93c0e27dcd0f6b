"""Group a table's words into rows of phrases: words that are too close to be in two cells."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median_high

from ocrtet_document.grouping import runs
from ocrtet_document.text.scripts import is_unspaced
from ocrtet_structure.boxes import HeightIndex, Rect, edges_of
from ocrtet_structure.patterns import CURRENCY_SIGN, LEADER, MARKER, NO_VALUE, YEAR, is_number
from ocrtet_structure.text import Word

# All in ems, that is, in multiples of the font size.
_SPACE = 0.8  # the widest gap within a phrase
_SPACE_IN_NUMBERS = 0.48  # the same between two numbers
_TWO_SPACES = 0.6
_SAME_ROW = 0.38  # how far apart the centres of one row's words may be vertically


@dataclass(eq=False, slots=True)
class Phrase(Rect):
    """Its edges and its text leave out any dot leader at its end."""

    words: list[Word]
    text: str
    is_value: bool
    """Whether it is a number, or a sign such as a dash that stands in place of one."""

    @classmethod
    def of(cls, words: list[Word]) -> Phrase:
        inked = list(words)
        while len(inked) > 1 and _is_leader(inked[-1], len(words)):
            inked.pop()
        left, top, right, bottom = edges_of(inked)
        text = "".join(" " * (x.placed.spaced or not x.place) + x.text for x in inked).strip()
        if (leader := LEADER.search(text)) and leader.end() == len(text) and leader.start():
            right -= min(0.27 * (bottom - top) * len(leader[0]), 0.9 * inked[-1].width)
            text = text[: leader.start()]
        is_value = is_number(text) or bool(NO_VALUE.fullmatch(text))
        return cls(left, top, right, bottom, words, text, is_value)

    def split_at(self, places: Sequence[float]) -> list[Phrase]:
        """Split closely set column headings, where a column's border falls between them."""
        groups = [self.words[:1]]
        for last, word in pairwise(self.words):
            is_wide = word.left - last.right > _TWO_SPACES * word.style.size
            is_border = bisect(places, last.right) < bisect(places, word.left)
            if is_wide and is_border and word.text[0].isupper() and not word.style.monospaced:
                groups.append([])
            groups[-1].append(word)
        return list(map(Phrase.of, groups)) if len(groups) > 1 else [self]


@dataclass(eq=False, slots=True)
class TextRow(Rect):
    """The phrases at one height, from the left. A row of a table has one or more."""

    phrases: list[Phrase]

    @property
    def text(self) -> str:
        return " ".join(phrase.text for phrase in self.phrases)

    @property
    def words(self) -> list[Word]:
        return [word for phrase in self.phrases for word in phrase.words]


def is_record(row: TextRow) -> bool:
    """Whether it has mostly numbers after its label, and so is no header. Years may be one."""
    values = [x for x in row.phrases[1:] if x.is_value and not YEAR.fullmatch(x.text)]
    return 2 * len(values) >= max(1, len(row.phrases) - 1)


def is_bold_header(row: TextRow) -> bool:
    is_bold = all(phrase.words[0].style.bold for phrase in row.phrases)
    return is_bold and len(row.phrases) > 1 and not is_record(row)


def text_rows(words: Iterable[Word], vertical: HeightIndex) -> list[TextRow]:
    """`vertical` are the vertical rules, from the left. No phrase crosses one."""

    def is_in_row(row: list[Word], word: Word) -> bool:
        return word.y - row[len(row) // 2].y < _SAME_ROW * max(word.height, row[0].height)

    rows = runs(sorted(words, key=lambda word: word.y), is_in_row)
    return [_row(row, vertical.between(row[0].y, row[-1].y)) for row in rows]


def _row(words: list[Word], vertical: Sequence[Rect]) -> TextRow:
    places = [rule.x for rule in vertical]

    def is_in_phrase(phrase: list[Word], word: Word) -> bool:
        between = vertical[bisect(places, phrase[-1].x) : bisect(places, word.x)]
        return _continues(phrase, word) and not any(x.top < word.y < x.bottom for x in between)

    phrases = list(map(Phrase.of, runs(sorted(words, key=lambda word: word.x), is_in_phrase)))
    middle, height = median_high(x.y for x in words), median_high(x.height for x in words)
    right = max(phrase.right for phrase in phrases)
    return TextRow(phrases[0].left, middle - height / 2, right, middle + height / 2, phrases)


def _continues(phrase: list[Word], word: Word) -> bool:
    last = phrase[-1]
    gap = (word.left - last.right) / max(last.style.size, word.style.size)
    if _is_leader(last, len(phrase)) and len(phrase) > 1:
        return _is_leader(word, 4)
    if len(phrase) == 1 and CURRENCY_SIGN.fullmatch(last.text):
        return gap < 8 and is_number(word.text)
    if len(phrase) == 1 and len(last.text) == 1 and MARKER.fullmatch(last.text):
        return gap < 3
    if is_number(last.text) and (is_number(word.text) or word.text == "$"):
        return gap < _SPACE_IN_NUMBERS
    if word.style.monospaced:
        return gap < 0.9
    if word.line == last.line and (word.text.islower() or is_unspaced(word.text[0])):
        return gap < 1.3  # justified
    return gap < _SPACE


def _is_leader(word: Word, count: int) -> bool:
    return bool(LEADER.fullmatch(word.text)) or (word.text == "." and count > 3)
