"""Find the numbers in the margin of a manuscript or a pleading, which belong to no sentence."""

from __future__ import annotations

from itertools import pairwise

from ocrtet_document.grouping import clusters
from ocrtet_structure.boxes import HeightIndex
from ocrtet_structure.features import PageFeatures
from ocrtet_structure.text import TextLine

_LEAST_NUMBERS = {1: 6, 5: 3}
"""By the step between them: every line may be numbered, or every fifth."""


def line_numbers(page: PageFeatures) -> list[TextLine]:
    """Unlike the numbers of a list or a table's rows, these often stand in mid-sentence."""
    numbers = [x for x in page.lines if x.text.isdecimal() and len(x.text) < 5 and x.is_horizontal]
    others = [line for line in page.lines if line.is_horizontal and not line.text.isdecimal()]
    index, found = HeightIndex(others), []
    for column in clusters(numbers, lambda line: line.x, 0.7 * page.font_size):
        column.sort(key=lambda line: line.y)
        if _count_up(column) and _stand_beside_prose(column, index):
            found += column
    return sorted(found, key=lambda line: line.index)


def _count_up(column: list[TextLine]) -> bool:
    """OCR may have missed or misread a few."""
    steps = [int(b.text) - int(a.text) for a, b in pairwise(column)]
    return any(
        len(column) >= least and steps.count(step) > 0.7 * len(steps)
        for step, least in _LEAST_NUMBERS.items()
    )


def _stand_beside_prose(column: list[TextLine], index: HeightIndex) -> bool:
    in_sentence = 0
    for number in column:
        near = index.between(number.top, number.bottom)
        row = [x for x in near if isinstance(x, TextLine) and x.top < number.y < x.bottom]
        if any(x.left < number.x < x.right for x in row):
            return False
        is_at_end = all(x.x > number.x for x in row) or all(x.x < number.x for x in row)
        is_one_text = is_at_end and len(row) == 1 and len(row[0].words) > 5
        in_sentence += is_one_text and row[0].text[0].islower()
    return in_sentence >= 0.3 * len(column)
