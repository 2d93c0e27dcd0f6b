"""Make one reading of several readings of a line.

They are aligned on the characters that they share. Where they differ, each votes for its own
text with its confidence, so the result holds nothing that the network did not read there.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean

from rapidfuzz.distance import Levenshtein

from ocrtet_ocr.readings import Alternative, Character

Characters = Sequence[Character]

_NOTHING = 0.6  # the confidence of a vote for a space, or for no character at all


def vote(first: Characters, others: Sequence[Characters]) -> list[Character]:
    """A tie goes to `first`. A character that some readings dispute loses confidence."""
    alignments = [_Alignment(first, other) for other in others]
    result: list[Character] = []
    done = 0
    for start, end in _disputed(alignments):
        result += _agreed(first, alignments, done, start)
        elected, losers = _elected([first[start:end], *(x.between(start, end) for x in alignments)])
        # Where nothing won, the losers are noted on the character before.
        bearer = len(result) if elected else len(result) - 1
        result += elected
        if bearer >= 0:
            kept = "" if elected else result[bearer].text
            noted = {Alternative(kept + text, len(elected) or 1) for text in losers}
            result[bearer] = result[bearer]._replace(
                alternatives=result[bearer].alternatives | noted
            )
        done = end
    return result + _agreed(first, alignments, done, len(first))


class _Alignment:
    def __init__(self, first: Characters, other: Characters) -> None:
        self.other = other
        self.differences: list[tuple[int, int]] = []
        self.twins: dict[int, int] = {}
        """For each character of `first` that `other` has too, its index there."""
        ours, its = ("".join(c.text for c in characters) for characters in (first, other))
        for kind, start, end, its_start, _ in Levenshtein.opcodes(ours, its).as_list():
            if kind == "equal":
                self.twins |= {n: n - start + its_start for n in range(start, end)}
            else:
                self.differences.append((start, end))

    def between(self, start: int, end: int) -> Characters:
        """What it has where `first` has `start:end`. All readings agree on either side of that."""
        return self.other[self.twins.get(start - 1, -1) + 1 : self.twins.get(end, len(self.other))]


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
    twins = ([first[n], *(x.other[x.twins[n]] for x in alignments)] for n in range(start, end))
    return list(map(_merged, twins))


def _merged(same: Characters) -> Character:
    return same[0]._replace(
        confidence=max(c.confidence for c in same),
        alternatives=frozenset().union(*(c.alternatives for c in same)),
    )


def _elected(ballots: Sequence[Characters]) -> tuple[list[Character], list[str]]:
    """The winning characters, and the texts that lost."""
    by_text = defaultdict(list)
    for ballot in ballots:
        by_text["".join(c.text for c in ballot)].append(ballot)
    text = max(by_text, key=lambda text: sum(map(_weight, by_text[text])))
    winners = by_text.pop(text)
    share = sum(map(_weight, winners)) / max(1e-9, sum(map(_weight, ballots)))
    merged = map(_merged, zip(*winners, strict=True))
    return [c._replace(confidence=c.confidence * (1 + share) / 2) for c in merged], list(by_text)


def _weight(ballot: Characters) -> float:
    weights = [_NOTHING if c.text == " " else c.confidence for c in ballot]
    return (fmean(weights) if weights else _NOTHING) ** 2
