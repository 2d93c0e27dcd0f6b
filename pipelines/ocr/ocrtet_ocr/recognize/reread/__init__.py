"""Read parts of lines again, in another view or with another recogniser.

Every rule selects spans, says how to show them, and merges the readings. `spans.py` does the rest.
"""

from __future__ import annotations

from ocrtet_ocr.recognize.reread.decimal_points import restore_decimal_points
from ocrtet_ocr.recognize.reread.doubtful_words import vote_on_doubtful_words
from ocrtet_ocr.recognize.reread.full_width import rule_out_full_width
from ocrtet_ocr.recognize.reread.native_forms import read_lookalike_words, read_native_digits
from ocrtet_ocr.recognize.reread.other_scripts import read_skipped_words
from ocrtet_ocr.recognize.reread.overprint import read_through_overprint
from ocrtet_ocr.recognize.reread.quick_readings import check_quick_readings
from ocrtet_ocr.recognize.reread.short_boxes import read_short_boxes_in_context
from ocrtet_ocr.recognize.reread.vertical_columns import read_columns_upright
from ocrtet_ocr.recognize.state import PageState

RULES = [
    read_through_overprint,
    rule_out_full_width,
    check_quick_readings,
    vote_on_doubtful_words,
    read_short_boxes_in_context,
    restore_decimal_points,
    read_lookalike_words,
    read_native_digits,
    read_skipped_words,
    read_columns_upright,
]


def reread_lines(page: PageState) -> PageState:
    for rule in RULES:
        page = rule(page)
    return page
