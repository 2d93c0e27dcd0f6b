"""The words that a step masked or removed in a result.

A page holds its text three times: in `text`, in its lines and in their words. A change to any one
of these counts, and is carried over to the others.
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
from ocrtet_document.text.words import centre, words_of
from ocrtet_ocr.geometry import section, turned, whole_pixels
from ocrtet_ocr.language.scripts import WORD

Record = dict[str, Any]
"""A page, a line or a word as JSON, so that the keys that a step added stay where they are."""

_REMOVED = "\ufdd0"  # a noncharacter
_GAP = re.compile(rf"\s*{_REMOVED}[\s{_REMOVED}]*")


class _Original(NamedTuple):
    """A word as it was before the step."""

    line: int
    place: int
    text: str
    box: Box


class _Occurrence(NamedTuple):
    """A word in a record's `text` after the step."""

    record: Record
    match: re.Match[str]


class _Comparison:
    """Where each original word still stands in one kind of record, or what has replaced it."""

    def __init__(self) -> None:
        self.kept: dict[_Original, _Occurrence] = {}
        self.replaced: dict[_Original, str] = {}

    def add(self, originals: Sequence[_Original], records: Iterable[Record]) -> None:
        found = [_Occurrence(x, match) for x in records for match in WORD.finditer(x["text"])]
        old, new = [_folded(x.text) for x in originals], [_folded(x.match[0]) for x in found]
        for _, start, end, first, last in SequenceMatcher(None, old, new).get_opcodes():
            were, are = originals[start:end], found[first:last]
            if old[start:end] == new[first:last]:
                self.kept.update(zip(were, are, strict=True))
            elif were and "".join(old[start:end]) != "".join(new[first:last]):  # not just spaces
                texts = [x.match[0] for x in are]
                if len(texts) != len(were):
                    texts = [" ".join(texts), *[""] * (len(were) - 1)]
                self.replaced.update(zip(were, texts, strict=True))

    def apply(self, replacements: Mapping[_Original, str]) -> None:
        due = [(x, replacements[word]) for word, x in self.kept.items() if word in replacements]
        for (record, match), text in sorted(due, key=lambda pair: -pair[0].match.start()):
            whole = record["text"]
            record["text"] = whole[: match.start()] + (text or _REMOVED) + whole[match.end() :]
        for record in {id(x.record): x.record for x, _ in due}.values():
            # Of the spaces around a removed word the widest stays, and with it a paragraph's end.
            record["text"] = _GAP.sub(_widest_space, record["text"]).strip()


def masked_words(before: Page, after: Record) -> list[Box]:
    """The boxes of the words that `after` has lost. It then holds those words nowhere."""
    originals = [_originals(number, line) for number, line in enumerate(before.lines)]
    words, lines, text = _Comparison(), _Comparison(), _Comparison()
    # A step that drops all `words`, or the `text`, of a longer page only makes the reply smaller.
    is_short = len(before.lines) < 2
    has_words = is_short or any(line["words"] for line in after["lines"])
    in_order: list[_Original] = []
    for numbers, records in _counterparts(before.lines, after["lines"]):
        group = [word for number in numbers for word in originals[number]]
        in_order += group
        lines.add(group, records)
        if has_words:
            words.add(group, (word for line in records for word in line["words"]))
    if after["text"] or is_short:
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
    return [_Original(number, place, *pair) for place, pair in enumerate(pairs)]


def _folded(word: str) -> str:
    """A change of case or of Unicode form hides nothing."""
    return unicodedata.normalize("NFKC", word).casefold()


def _counterparts(
    old: Sequence[Line], new: Sequence[Record]
) -> Iterator[tuple[list[int], list[Record]]]:
    """Lines that have the same box, or else the same text; and then all the others together."""
    by_box, by_text = defaultdict(list), defaultdict(list)
    for number, line in enumerate(old):
        by_box[line.box].append(number)
    boxes: list[Any] = [tuple(map(tuple, record["box"])) for record in new]
    partners = [by_box[box].pop(0) if by_box[box] else None for box in boxes]
    for number in sorted(set(range(len(old))) - set(partners)):
        by_text[old[number].text].append(number)
    for index, record in enumerate(new):
        if partners[index] is None and (twins := by_text[record["text"]]):
            place = centre(record["box"])
            partners[index] = nearest = min(twins, key=lambda n: dist(centre(old[n].box), place))
            twins.remove(nearest)
    pairs = list(zip(partners, new, strict=True))
    yield from (([number], [record]) for number, record in pairs if number is not None)
    yield sorted(set(range(len(old))) - set(partners)), [x for n, x in pairs if n is None]


def _ignore_moved_words(text: _Comparison, originals: Sequence[_Original], after: str) -> None:
    """A word that `text` holds as often as before has only moved."""
    missing = Counter(_folded(x.text) for x in originals)
    missing -= Counter(map(_folded, WORD.findall(after)))
    text.replaced = {x: new for x, new in text.replaced.items() if _folded(x.text) in missing}


def _replace(
    page: Record, replacements: Mapping[_Original, str], comparisons: Iterable[_Comparison]
) -> None:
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
    """One for each run of masked words, reaching half way to the next word or to the end."""
    if not any(word in masked for word in words):
        return []
    quad, corners = np.array(line.box, float), np.array([word.box for word in words], float)
    across, down = np.ptp(corners.mean(axis=1) @ np.linalg.pinv(quad[[1, 3]] - quad[0]), axis=0)
    if down > across:
        quad = turned(quad, 1)  # its characters stand one below another
    axis = quad[1] - quad[0]
    along = (corners - quad[0]) @ axis / max(1, axis @ axis)
    order = np.argsort(along.mean(axis=1), kind="stable").tolist()
    starts, ends = along.min(axis=1)[order], along.max(axis=1)[order]
    borders = [0, *(ends[:-1] + starts[1:]) / 2, 1]
    runs = groupby(range(len(words)), lambda n: words[order[n]] in masked)
    spans = [list(run) for is_masked, run in runs if is_masked]
    quads = [
        section(quad, min(borders[x[0]], *starts[x]), max(borders[x[-1] + 1], *ends[x]))
        for x in spans
    ]
    return whole_pixels(np.array(quads), page.width, page.height)
