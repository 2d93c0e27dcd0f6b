"""Find the orientation of each line that differs from its page's.

The recogniser is the judge, since it is far more confident of upright text. PP-OCR's own
180-degree classifier flips clean upright lines.
"""

from __future__ import annotations

from ocrtet_ocr.recognize.orient.rotation import try_other_orientations
from ocrtet_ocr.recognize.orient.sideways import join_sideways_fragments
from ocrtet_ocr.recognize.orient.vertical import find_vertical_writing
from ocrtet_ocr.recognize.state import PageState

CHECKS = [try_other_orientations, join_sideways_fragments, find_vertical_writing]


def orient_lines(page: PageState) -> PageState:
    for check in CHECKS if page.options.orientation else ():
        page = check(page)
    return page
