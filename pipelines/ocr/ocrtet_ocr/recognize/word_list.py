"""The pass that applies the English word list."""

from __future__ import annotations

from dataclasses import replace

from ocrtet_ocr.language import spelling
from ocrtet_ocr.recognize.draft import Draft, Read


def uses_word_list(draft: Draft) -> bool:
    readings = (line.reading for line in (*draft.lines, *draft.left_out))
    return draft.options.dictionary and spelling.is_english(readings)


def settle_doubtful_letters(draft: Draft, read: Read) -> Draft:
    if not uses_word_list(draft):
        return draft
    allowed = draft.options.characters
    lines = [line.with_reading(spelling.respelled(line.reading, allowed)) for line in draft.lines]
    return replace(draft, lines=lines)
