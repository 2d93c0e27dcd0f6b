"""Passes for lines that read unsurely: read them again, and leave out those that stay unsure."""

from __future__ import annotations

from dataclasses import replace
from operator import attrgetter

from ocrtet_ocr.geometry import loosened
from ocrtet_ocr.language import spelling
from ocrtet_ocr.networks.profiles import LINE_HEIGHT
from ocrtet_ocr.recognize.draft import Draft, Line, Read
from ocrtet_ocr.recognize.reader import Strip
from ocrtet_ocr.recognize.widths import second_width_scale
from ocrtet_ocr.recognize.word_list import uses_word_list

_A_WORD_OR_TWO = 6 * LINE_HEIGHT


def reread_doubtful(draft: Draft, read: Read) -> Draft:
    """Read crowded or unsure lines wider and at full height, and keep the surer reading."""
    english = uses_word_list(draft)
    wanted = [
        (index, strip)
        for index, line in enumerate(draft.lines)
        if not (english and spelling.is_settled(line.reading))
        for strip in _second_tries(draft, line)
    ]
    weigh = spelling.evidence if english else attrgetter("evidence")
    lines = list(draft.lines)
    for (index, _), reading in zip(wanted, read([strip for _, strip in wanted]), strict=True):
        lines[index] = lines[index].with_reading(max(lines[index].reading, reading, key=weigh))
    return replace(draft, lines=lines)


def leave_out_unsure(draft: Draft, read: Read) -> Draft:
    """Apply `min_confidence`."""

    def is_kept(line: Line) -> bool:
        reading = line.reading
        return bool(reading.characters) and reading.confidence >= draft.options.min_confidence

    left_out = [line for line in draft.lines if not is_kept(line)]
    return replace(draft, lines=list(filter(is_kept, draft.lines)), left_out=left_out)


def _second_tries(draft: Draft, line: Line) -> list[Strip]:
    natural, tries = draft.strip(line, line.turn), []
    if wider := second_width_scale(line.reading, natural.natural_width, draft):
        tries.append(replace(natural, width_scale=wider))
    # The box of a short blurred word often clips it, and a second try costs little.
    if line.reading.confidence < draft.effort.doubt and natural.natural_width < _A_WORD_OR_TWO:
        tries.append(replace(natural, quad=loosened(natural.quad, 0.25)))
    return tries
