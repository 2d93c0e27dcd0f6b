"""The check boxes in a document's rows, each with the words that it stands for."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ocrtet_document.text.check_signs import EMPTY_SIGNS, TICKED_SIGNS
from ocrtet_fields.layout import Row, Span
from ocrtet_fields.printed import SEPARATORS, Printed

_DRAWN = f"[{EMPTY_SIGNS}{TICKED_SIGNS}]"
# Some forms print a tick in place of the box. One that follows a box is that box's own.
_BARE_TICK = rf"(?<![(（\[“{TICKED_SIGNS}])(?<![{TICKED_SIGNS}]\s)[✓✔√]"
_TYPED = r"\[[ \t_]*[Xx✓✔√]?[ \t]*\]|[(（][ \t_]*[Xx✓✔√]?[ \t]*[)）]"
_TICK = re.compile(f"[{TICKED_SIGNS}Xx✓✔√]")
_NEAR = 3  # in line heights


class Choice(NamedTuple):
    box: Span
    is_checked: bool
    label: str


def find_choices(printed: Printed) -> list[Choice]:
    """Typed brackets count only where some are empty, as (x) is also a variable or a number."""
    has_typed = any(
        not _TICK.search(x) for x in re.findall(rf"(?<![A-Za-z])(?:{_TYPED})", printed.text)
    )
    pattern = re.compile(rf"(?<![A-Za-z])(?:{_TYPED})|" * has_typed + f"{_DRAWN}|{_BARE_TICK}")
    return [
        choice
        for row in printed.each_row()
        if re.search(_DRAWN, row.text) or (has_typed and re.search(_TYPED, row.text))
        for choice in _choices_in(
            printed, row, [row.span(*x.span()) for x in pattern.finditer(row.text)]
        )
    ]


def _choices_in(printed: Printed, row: Row, boxes: Sequence[Span]) -> Iterator[Choice]:
    """Labels follow their boxes, unless the row's last box has none after it."""
    edges = [0, *(edge for box in boxes for edge in (box.start, box.end)), len(row.text)]
    sides = [
        (
            _nearest(row.span(edges[2 * n], box.start), -1),
            _nearest(row.span(box.end, edges[2 * n + 3]), 0),
        )
        for n, box in enumerate(boxes)
    ]

    def is_near(box: Span, words: Span | None) -> bool:
        return bool(words and -words.overlap(box) < _NEAR * box.height)

    follows = bool(boxes) and is_near(boxes[-1], sides[-1][1])
    is_grid = len(boxes) > 1 and not any(right for _, right in sides)
    for box, (left, right) in zip(boxes, sides, strict=True):
        order = (right, left) if follows else (left, right)
        near = [x for x in order if is_near(box, x) and not is_grid]
        label = (
            near[0].text
            if near and near[0]
            else _from_the_grid(printed, box, sides[0][0], len(boxes))
            or (right.text if right else "")
        )
        yield Choice(box, bool(_TICK.search(box.text)), label)


def _nearest(stretch: Span, end: int) -> Span | None:
    """The first or the last phrase of it."""
    row = stretch.row
    pieces = (
        row.span(max(x.start, stretch.start), min(x.end, stretch.end))
        for x in row.phrases
        if x.shares_text_with(stretch)
    )
    worded = [x for piece in pieces if (x := piece.stripped(SEPARATORS.replace(".", "")))]
    return worded[end] if worded else None


def _from_the_grid(printed: Printed, box: Span, question: Span | None, in_row: int) -> str:
    """In a table, it is the row's question and the column's answer, as in "Diabetes: Yes"."""
    heads = (
        x
        for row in reversed(printed.rows[max(0, box.row.index - 80) : box.row.index])
        if row.page == box.row.page
        and not re.search(_DRAWN, row.text)
        and len(row.phrases) >= max(2, in_row)
        for x in row.phrases
    )
    head = next((x for x in heads if x.overlap(box) > -0.5 * box.height and len(x.text) < 30), None)
    return ": ".join(x.text for x in (question, head) if x)
