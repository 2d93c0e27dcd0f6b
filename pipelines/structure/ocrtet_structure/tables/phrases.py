"""A table's words as rows of phrases. A phrase is words too close together to be in two cells."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from ocrtet_document.text.scripts import is_unspaced
from ocrtet_structure.boxes import Rect, edges_of
from ocrtet_structure.patterns import CURRENCY_SIGN, LEADER, MARKER, NO_VALUE, is_figure
from ocrtet_structure.text import Word

# In sizes of the type.
_SPACE = 0.8
_SPACE_IN_FIGURES = 0.48
_TWO_SPACES = 0.6
_SAME_ROW = 0.38


@dataclass(eq=False, slots=True)
class Phrase(Rect):
    """Its edges leave out a leader."""

    words: list[Word]
    text: str
    is_value: bool
    """A figure, or a sign that stands for none."""

    @classmethod
    def of(cls, words: list[Word]) -> Phrase:
        inked = list(words)
        while len(inked) > 1 and _is_leader(inked[-1], len(words)):
            inked.pop()
        left, top, right, bottom = edges_of(inked)
        text = "".join(
            " " * (word.placed.spaced or not word.place) + word.text for word in inked
        ).strip()
        if (leader := LEADER.search(text)) and leader.end() == len(text) and leader.start():
            right -= min(0.27 * (bottom - top) * len(leader[0]), 0.9 * inked[-1].width)
            text = text[: leader.start()]
        return cls(
            left, top, right, bottom, words, text, is_figure(text) or bool(NO_VALUE.fullmatch(text))
        )

    def parted_at(self, places: Sequence[float]) -> list[Phrase]:
        """Tight headings are taken for one phrase, until the columns' borders fall between them."""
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


def text_rows(words: Iterable[Word], upright: Sequence[Rect] = ()) -> list[TextRow]:
    """`upright` are the vertical rules, from the left. No phrase crosses one."""
    rows: list[list[Word]] = []
    for word in sorted(words, key=lambda word: word.y):
        if rows and word.y - rows[-1][len(rows[-1]) // 2].y < _SAME_ROW * max(
            word.height, rows[-1][0].height
        ):
            rows[-1].append(word)
        else:
            rows.append([word])
    places = [rule.x for rule in upright]
    return [_row(row, upright, places) for row in rows]


def _row(words: list[Word], upright: Sequence[Rect], places: list[float]) -> TextRow:
    groups: list[list[Word]] = []
    for word in sorted(words, key=lambda word: word.x):
        if groups and _continues(groups[-1], word):
            between = upright[bisect(places, groups[-1][-1].x) : bisect(places, word.x)]
            if not any(rule.top < word.y < rule.bottom for rule in between):
                groups[-1].append(word)
                continue
        groups.append([word])
    phrases = list(map(Phrase.of, groups))
    middle, height = (
        sorted(x)[len(words) // 2] for x in ([w.y for w in words], [w.height for w in words])
    )
    return TextRow(
        phrases[0].left,
        middle - height / 2,
        max(x.right for x in phrases),
        middle + height / 2,
        phrases,
    )


def _continues(phrase: list[Word], word: Word) -> bool:
    last = phrase[-1]
    gap = (word.left - last.right) / max(last.style.size, word.style.size)
    if _is_leader(last, len(phrase)) and len(phrase) > 1:
        return _is_leader(word, 4)
    if len(phrase) == 1 and CURRENCY_SIGN.fullmatch(last.text):
        return gap < 8 and is_figure(word.text)
    if len(phrase) == 1 and len(last.text) == 1 and MARKER.fullmatch(last.text):
        return gap < 3
    if is_figure(last.text) and (is_figure(word.text) or word.text == "$"):
        return gap < _SPACE_IN_FIGURES
    if word.style.monospaced:
        return gap < 0.9
    if word.line == last.line and (word.text.islower() or is_unspaced(word.text[0])):
        return gap < 1.3  # justified
    return gap < _SPACE


def _is_leader(word: Word, count: int) -> bool:
    return bool(LEADER.fullmatch(word.text)) or (word.text == "." and count > 3)
