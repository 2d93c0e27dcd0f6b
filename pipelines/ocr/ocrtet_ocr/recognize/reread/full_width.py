"""Keep Chinese punctuation out of a page that has no Chinese.

A full-width bracket or comma looks just like the ASCII one with a space, and breaks an amount.
"""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache

from ocrtet_document.text.scripts import is_cjk
from ocrtet_ocr.recognize.reread.spans import Span, reread_spans
from ocrtet_ocr.recognize.state import PageState


def rule_out_full_width(page: PageState) -> PageState:
    """Those characters are ruled out from here on, and the lines that have any are read again."""
    if page.has_cjk:
        return page
    page = without_full_width(page)
    wanted = {
        whole: [whole.variant(page, width_scale=page.width_scale)]
        for whole in Span.whole_lines(page)
        if any(map(_is_full_width, whole.text))
    }
    return reread_spans(page, wanted, lambda _, readings: readings[0].characters)


def without_full_width(page: PageState) -> PageState:
    return replace(page, characters=_narrow(page.characters or "".join(page.reader.alphabet)))


@lru_cache(maxsize=16)
def _narrow(characters: str) -> str:
    return "".join(x for x in characters if not _is_full_width(x))


def _is_full_width(character: str) -> bool:
    return "\uff01" <= character <= "\uff5e" or (is_cjk(character) and not character.isalpha())
