"""Correct readings by their ink and by their language. No network runs here."""

from __future__ import annotations

from ocrtet_ocr.recognize.correct.confusables import measure_confusables
from ocrtet_ocr.recognize.correct.punctuation import restore_punctuation
from ocrtet_ocr.recognize.correct.text import apply_word_list, spell_in_one_script, use_usual_forms
from ocrtet_ocr.recognize.state import PageState

RULES = [
    measure_confusables,
    restore_punctuation,
    spell_in_one_script,
    use_usual_forms,
    apply_word_list,
]


def correct_lines(page: PageState) -> PageState:
    for rule in RULES:
        page = rule(page)
    return page
