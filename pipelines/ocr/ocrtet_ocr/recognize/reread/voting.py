"""Merge several readings of a span into one.

They are aligned on the characters that they support. Where they differ, each votes for its own text
with its confidence, so the result holds nothing that the network did not read there.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean

from rapidfuzz.distance import Levenshtein

from ocrtet_ocr.readings import Alternative, Character, Reading

Characters = Sequence[Character]

_BLANK_CONFIDENCE = 0.6  # the confidence of a vote for a space, or for no character at all


def votes_lacking(readings: Sequence[Reading], total: int) -> int:
    """How few more readings could give one text the majority of `total` votes."""
    return max(0, total // 2 + 1 - max(Counter(reading.text for reading in readings).values()))


def vote(readings: Sequence[Reading]) -> list[Character]:
    """A tie goes to the first reading. A character that some readings dispute loses confidence."""
    first, *others = (reading.characters for reading in readings)
    alignments = [_Alignment(first, other) for other in others]
    result: list[Character] = []
    done = 0
    for start, end in _disputed(alignments):
        result += _agreed(first, alignments, done, start)
        winner, losers = _winner([first[start:end], *(x.between(start, end) for x in alignments)])
        # Where nothing won, the losers become alternatives of the character before.
        index = len(result) if winner else len(result) - 1
        result += winner
        if index >= 0:
            kept = "" if winner else result[index].text
            noted = {Alternative(kept + text, len(winner) or 1) for text in losers}
            result[index] = result[index]._replace(alternatives=result[index].alternatives | noted)
        done = end
    return result + _agreed(first, alignments, done, len(first))


class _Alignment:
    def __init__(self, first: Characters, other: Characters) -> None:
        self.other = other
        self.differences: list[tuple[int, int]] = []
        self.matches: dict[int, int] = {}
        """For each character of `first` that `other` has too, its index there."""
        ours, its = ("".join(c.text for c in characters) for characters in (first, other))
        for kind, start, end, its_start, _ in Levenshtein.opcodes(ours, its).as_list():
            if kind == "equal":
                self.matches |= {n: n - start + its_start for n in range(start, end)}
            else:
                self.differences.append((start, end))

    def between(self, start: int, end: int) -> Characters:
        """What it has where `first` has `start:end`. All readings agree on either side of that."""
        return self.other[
            self.matches.get(start - 1, -1) + 1 : self.matches.get(end, len(self.other))
        ]


def _disputed(alignments: Sequence[_Alignment]) -> Iterator[tuple[int, int]]:
    ranges = sorted(difference for x in alignments for difference in x.differences)
    while ranges:
        start, end = ranges.pop(0)
        while ranges and ranges[0][0] <= end:
            end = max(end, ranges.pop(0)[1])
        yield start, end


def _agreed(
    first: Characters, alignments: Sequence[_Alignment], start: int, end: int
) -> list[Character]:
    matches = ([first[n], *(x.other[x.matches[n]] for x in alignments)] for n in range(start, end))
    return list(map(_merged, matches))


def _merged(same: Characters) -> Character:
    return same[0]._replace(
        confidence=max(c.confidence for c in same),
        alternatives=frozenset().union(*(c.alternatives for c in same)),
    )


def _winner(candidates: Sequence[Characters]) -> tuple[list[Character], list[str]]:
    """The winning characters, and the texts that lost."""
    by_text = defaultdict(list)
    for characters in candidates:
        by_text["".join(c.text for c in characters)].append(characters)
    text = max(by_text, key=lambda text: sum(map(_weight, by_text[text])))
    winners = by_text.pop(text)
    support = sum(map(_weight, winners)) / max(1e-9, sum(map(_weight, candidates)))
    merged = map(_merged, zip(*winners, strict=True))
    return [c._replace(confidence=c.confidence * (1 + support) / 2) for c in merged], list(by_text)


def _weight(characters: Characters) -> float:
    weights = [_BLANK_CONFIDENCE if c.text == " " else c.confidence for c in characters]
    return (fmean(weights) if weights else _BLANK_CONFIDENCE) ** 2
