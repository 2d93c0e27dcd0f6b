"""Find the words that a step masked or removed in a result.

A page holds its text three times: in `text`, in its lines and in their words. A word that is
changed in any of the three counts as masked, and the change is then applied to the other two.
"""

from __future__ import annotations

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from itertools import groupby
from math import dist
from typing import Any, NamedTuple

import numpy as np

from ocrtet_client import Box, Line, Page
from ocrtet_document.boxes import centre
from ocrtet_document.text.scripts import WORD
from ocrtet_document.text.words import words_of
from ocrtet_ocr.geometry import heights, lengths, rotated, slice_quad, whole_pixels

Record = dict[str, Any]
"""A page, a line or a word as JSON, so that the keys that a step added stay where they are."""

_BENT = 1.3  # a line's box is this much taller than its words' only if the line bends
_BEYOND_WORD = 0.25  # of its height, about half of a space
_REMOVED = "\ufdd0"  # a Unicode noncharacter, to mark where a word was removed
_GAP = re.compile(rf"\s*{_REMOVED}[\s{_REMOVED}]*")


class _Original(NamedTuple):
    """A word as it was before the step."""

    line: int
    position: int
    text: str
    box: Box


class _Occurrence(NamedTuple):
    """A word in a record's `text` after the step."""

    record: Record
    match: re.Match[str]


class _Comparison:
    """For the words, the lines or the page's text: which words were kept, and which replaced."""

    def __init__(self) -> None:
        self.kept: dict[_Original, _Occurrence] = {}
        self.replaced: dict[_Original, str] = {}

    def add(self, originals: Sequence[_Original], records: Iterable[Record]) -> None:
        """Align the original words with those that these records now hold."""
        found = [_Occurrence(x, match) for x in records for match in WORD.finditer(x["text"])]
        old, new = [_folded(x.text) for x in originals], [_folded(x.match[0]) for x in found]
        for _, start, end, first, last in SequenceMatcher(None, old, new).get_opcodes():
            before, after = originals[start:end], found[first:last]
            if old[start:end] == new[first:last]:
                self.kept.update(zip(before, after, strict=True))
            elif before and "".join(old[start:end]) != "".join(new[first:last]):  # not just spacing
                texts = [x.match[0] for x in after]
                if len(texts) != len(before):
                    texts = [" ".join(texts), *[""] * (len(before) - 1)]
                self.replaced.update(zip(before, texts, strict=True))

    def apply(self, replacements: Mapping[_Original, str]) -> None:
        """Replace the words that were masked elsewhere but kept here."""
        edits = [(x, replacements[word]) for word, x in self.kept.items() if word in replacements]
        # From right to left, so that the offsets of the remaining matches stay valid.
        for (record, match), text in sorted(edits, key=lambda pair: -pair[0].match.start()):
            whole = record["text"]
            record["text"] = whole[: match.start()] + (text or _REMOVED) + whole[match.end() :]
        for record in {id(x.record): x.record for x, _ in edits}.values():
            # Keep the widest space next to a removed word, so that a paragraph break survives.
            record["text"] = _GAP.sub(_widest_space, record["text"]).strip()


def masked_words(before: Page, after: Record) -> list[Box]:
    """Return the boxes of the words that the step masked, and mask them everywhere in `after`."""
    originals = [_originals(number, line) for number, line in enumerate(before.lines)]
    words, lines, text = _Comparison(), _Comparison(), _Comparison()
    # A step that empties all `words`, or the `text`, is only making the reply smaller. On a page
    # of one line that cannot be told from masking, so there it counts as masking.
    is_one_line = len(before.lines) < 2
    has_words = is_one_line or any(line["words"] for line in after["lines"])
    in_order: list[_Original] = []
    for numbers, records in _matched_lines(before.lines, after["lines"]):
        group = [word for number in numbers for word in originals[number]]
        in_order += group
        lines.add(group, records)
        if has_words:
            words.add(group, (word for line in records for word in line["words"]))
    if after["text"] or is_one_line:
        text.add(in_order if after["text"] != before.text else sorted(in_order), [after])
        _ignore_moved_words(text, in_order, after["text"])
    replacements = text.replaced | words.replaced | lines.replaced
    _replace(after, replacements, (words, lines, text))
    return [
        box
        for line, own in zip(before.lines, originals, strict=True)
        for box in _boxes_over(line, own, replacements, before)
    ]


def _originals(number: int, line: Line) -> list[_Original]:
    pairs = ((text, word.box) for word in words_of(line) for text in WORD.findall(word.text))
    return [_Original(number, index, *pair) for index, pair in enumerate(pairs)]


def _folded(word: str) -> str:
    """Normalise case and Unicode form, since changing those hides nothing."""
    return unicodedata.normalize("NFKC", word).casefold()


def _matched_lines(
    old: Sequence[Line], new: Sequence[Record]
) -> Iterator[tuple[list[int], list[Record]]]:
    """Pair old line numbers with new lines by box, or else by text. The rest form a last group."""
    by_box, by_text = defaultdict(list), defaultdict(list)
    for number, line in enumerate(old):
        by_box[line.box].append(number)
    boxes: list[Any] = [tuple(map(tuple, record["box"])) for record in new]
    partners = [by_box[box].pop(0) if by_box[box] else None for box in boxes]
    for number in sorted(set(range(len(old))) - set(partners)):
        by_text[old[number].text].append(number)
    for index, record in enumerate(new):
        if partners[index] is None and (same_text := by_text[record["text"]]):
            at = centre(record["box"])
            partners[index] = nearest = min(same_text, key=lambda n: dist(centre(old[n].box), at))
            same_text.remove(nearest)
    pairs = list(zip(partners, new, strict=True))
    yield from (([number], [record]) for number, record in pairs if number is not None)
    yield sorted(set(range(len(old))) - set(partners)), [x for n, x in pairs if n is None]


def _ignore_moved_words(text: _Comparison, originals: Sequence[_Original], after: str) -> None:
    """A word that occurs in `text` as often as before has only moved, and is not masked."""
    missing = Counter(_folded(x.text) for x in originals)
    missing -= Counter(map(_folded, WORD.findall(after)))
    text.replaced = {x: new for x, new in text.replaced.items() if _folded(x.text) in missing}


def _replace(
    page: Record, replacements: Mapping[_Original, str], comparisons: Iterable[_Comparison]
) -> None:
    """Apply the replacements, and drop the lines and words that this leaves empty."""
    records = [x for line in page["lines"] for x in (line, *line["words"])]
    had_text = {id(record) for record in records if record["text"]}
    for comparison in comparisons:
        comparison.apply(replacements)

    def remaining(items: Iterable[Record]) -> list[Record]:
        return [item for item in items if item["text"] or id(item) not in had_text]

    page["lines"] = remaining(page["lines"])
    for line in page["lines"]:
        line["words"] = remaining(line["words"])


def _widest_space(gap: re.Match[str]) -> str:
    return max(gap[0].split(_REMOVED), key=lambda space: (space.count("\n"), len(space)))


def _boxes_over(
    line: Line, words: Sequence[_Original], masked: Mapping[_Original, str], page: Page
) -> list[Box]:
    """Return a box for each run of masked words. It reaches halfway to the neighbouring words."""
    if not any(word in masked for word in words):
        return []
    quad, corners = np.array(line.box, float), np.array([word.box for word in words], float)
    across, down = np.ptp(corners.mean(axis=1) @ np.linalg.pinv(quad[[1, 3]] - quad[0]), axis=0)
    if down > across:
        quad = rotated(quad, 1)  # the line is vertical
        corners = np.roll(corners, -1, axis=1)
    if heights(quad) > _BENT * np.median(heights(corners)):
        # A slice of a bent line's box would take in the rows above and below.
        own = corners[[word in masked for word in words]]
        reaches = _BEYOND_WORD * heights(own) / np.maximum(1, lengths(own))
        quads = [
            slice_quad(box, -reach, 1 + reach) for box, reach in zip(own, reaches, strict=True)
        ]
        return whole_pixels(np.array(quads), page.width, page.height)
    axis = quad[1] - quad[0]
    along = (corners - quad[0]) @ axis / max(1, axis @ axis)
    order = np.argsort(along.mean(axis=1), kind="stable").tolist()
    starts, ends = along.min(axis=1)[order], along.max(axis=1)[order]
    borders = [0, *(ends[:-1] + starts[1:]) / 2, 1]
    runs = groupby(range(len(words)), lambda n: words[order[n]] in masked)
    spans = [list(run) for is_masked, run in runs if is_masked]
    quads = [
        slice_quad(quad, min(borders[x[0]], *starts[x]), max(borders[x[-1] + 1], *ends[x]))
        for x in spans
    ]
    return whole_pixels(np.array(quads), page.width, page.height)
