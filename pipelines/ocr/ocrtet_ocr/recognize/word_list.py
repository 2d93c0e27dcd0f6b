"""The pass that applies the English word list."""

from __future__ import annotations

from dataclasses import replace

from ocrtet_ocr.language import spelling
from ocrtet_ocr.recognize.draft import Draft, Read


def settle_doubtful_letters(draft: Draft, read: Read) -> Draft:
    if not (draft.options.dictionary and spelling.is_english(x.reading for x in draft.lines)):
        return draft
    return replace(
        draft,
        lines=[
            x.with_reading(spelling.respelled(x.reading, draft.characters)) for x in draft.lines
        ],
    )
