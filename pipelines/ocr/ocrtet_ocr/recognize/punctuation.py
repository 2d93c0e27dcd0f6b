"""The pass that keeps Chinese punctuation out of a page that has no Chinese."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache

from ocrtet_ocr.language.scripts import is_cjk
from ocrtet_ocr.recognize.draft import Draft, Read


def rule_out_full_width(draft: Draft, read: Read) -> Draft:
    """A full-width bracket or comma looks just like ours and a space, and breaks an amount.

    Those characters are ruled out for the rest of the page, and their lines are read again.
    """
    if draft.has_cjk:
        return draft
    draft = replace(draft, characters=_narrow(draft.characters or "".join(draft.alphabet)))
    wanted = {n: x for n, x in enumerate(draft.lines) if any(map(_is_full_width, x.reading.text))}
    readings = read([draft.strip(x, x.turn, draft.width_scale) for x in wanted.values()])
    pairs = zip(wanted.items(), readings, strict=True)
    return draft.with_lines({index: line.with_reading(reading) for (index, line), reading in pairs})


@lru_cache(maxsize=16)
def _narrow(characters: str) -> str:
    return "".join(x for x in characters if not _is_full_width(x))


def _is_full_width(character: str) -> bool:
    return "\uff01" <= character <= "\uff5e" or (is_cjk(character) and not character.isalpha())
