"""Passes that settle which way each line runs, by reading it more than one way.

The recogniser is the judge, since it is far surer of upright text. PP-OCR's own 180-degree
classifier flips clean upright lines.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ocrtet_ocr.readings import Reading, mean_confidence
from ocrtet_ocr.recognize.draft import Draft, Line, Read

SURE = 0.9
"""Text read the wrong way round does not reach this confidence."""
ELONGATED = 1.5
"""A box this many times longer than thick holds more than one character."""
TALLEST_CHARACTER = 2.5
"""A box this many times taller than wide is a line that runs up or down."""

_LIKELY = 0.8  # the least confidence with which one line may run against its page


def read_every_line(draft: Draft, read: Read) -> Draft:
    """In the page's direction, unless the line's box plainly runs across it."""
    if draft.options.orientation:
        lines = [replace(line, turn=first_turn(line, draft.turn)) for line in draft.lines]
        draft = replace(draft, lines=lines)
    return draft.read_turns([(index, line.turn) for index, line in enumerate(draft.lines)], read)


def try_other_turns(draft: Draft, read: Read) -> Draft:
    """Turn a line that read badly, if it reads clearly better another way."""
    if not draft.options.orientation:
        return draft
    wanted = [
        (index, turn)
        for index, line in enumerate(draft.lines)
        for turn in _turns_to_try(line, draft.turn)
    ]
    lines = list(draft.read_turns(wanted, read).lines)
    for index, turn in wanted:
        other = lines[index].readings[turn]
        if other.confidence >= _LIKELY and reads_better([other], [lines[index].reading]):
            lines[index] = replace(lines[index], turn=turn)
    return replace(draft, lines=lines)


def reads_better(other: Sequence[Reading], current: Sequence[Reading]) -> bool:
    """Keep the current orientation unless the other reads clearly better."""
    if sum(len(reading.characters) for reading in other) < 2:
        return False
    surer = mean_confidence(other) > max(0.7, mean_confidence(current) + 0.05)
    gained, held = (sum(reading.evidence for reading in side) for side in (other, current))
    return gained > (1.15 * held + 0.1 if surer else 2 * held + 0.5)


def first_turn(line: Line, page_turn: int) -> int:
    along = 1 / line.aspect if page_turn % 2 else line.aspect
    return page_turn if along > 1 / TALLEST_CHARACTER else 1 - page_turn % 2


def _turns_to_try(line: Line, page_turn: int) -> list[int]:
    turn, reading = line.turn, line.reading
    along = 1 / line.aspect if turn % 2 else line.aspect
    if along < 1 / ELONGATED:  # one tall character, or a short word across the page
        return [1 - turn % 2, 3 - turn % 2]
    if reading.confidence >= SURE and len(reading.characters) >= along / 3:
        return []
    flipped = [(turn + 2) % 4] if along >= ELONGATED else []
    return flipped if turn == page_turn else [*flipped, page_turn]
