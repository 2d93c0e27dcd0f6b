"""Correct readings by their ink and by their language. No network runs here."""

from __future__ import annotations

from ocrtet_ocr.recognize.correct.confusables import measure_confusables
from ocrtet_ocr.recognize.correct.currency import restore_currency_signs
from ocrtet_ocr.recognize.correct.marking import with_changes_marked
from ocrtet_ocr.recognize.correct.punctuation import restore_punctuation
from ocrtet_ocr.recognize.correct.superscripts import raise_digits
from ocrtet_ocr.recognize.correct.text import apply_word_list, spell_in_one_script, use_usual_forms
from ocrtet_ocr.recognize.state import PageState

RULES = [
    restore_currency_signs,
    measure_confusables,
    raise_digits,
    restore_punctuation,
    spell_in_one_script,
    use_usual_forms,
    apply_word_list,
]
"""Each keeps the page's lines and their order."""


def correct_lines(page: PageState) -> PageState:
    """Whatever a rule changes is marked `corrected` here, so that no rule can forget it."""
    as_read = page.lines
    for rule in RULES:
        page = rule(page)
    return page.with_lines(
        new.with_reading(with_changes_marked(old.reading, new.reading))
        for old, new in zip(as_read, page.lines, strict=True)
    )
