"""Compare the print with a PDF's own form fields, which also show where values begin and end."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence

from ocrtet_client import Box, Page
from ocrtet_client.fields import Checkbox, Pair
from ocrtet_client.results import box_of
from ocrtet_document.boxes import bounds, centre
from ocrtet_document.fields.embedded import FormField
from ocrtet_fields.findings import Findings
from ocrtet_fields.layout import Row, Span, value_of
from ocrtet_fields.printed import SEPARATORS, Printed


class FilledForm:
    """A value is given only where it shows on the page, so one that a step masked stays masked."""

    def __init__(self, printed: Printed, pages: Sequence[Page], found: Findings) -> None:
        self._printed, self._found = printed, found
        self._pages = {page.number: page for page in pages}
        self._rows: Mapping[int, list[Row]] = {number: [] for number in self._pages}
        for row in printed.rows:
            self._rows[row.page].append(row)

    def compare(self, fields: Sequence[FormField]) -> None:
        for field in fields:
            page = self._pages[field.page]
            left, top, right, bottom = (min(1, max(0, edge)) for edge in field.area)
            across, down = page.width - 1, page.height - 1
            box = box_of(
                round(left * across), round(top * down), round(right * across), round(bottom * down)
            )
            if any(_holds(masked, centre(box)) for masked in page.redactions or []):
                continue
            if field.checked is not None:
                self._compare_tick(field, box)
            elif field.value.strip():
                self._compare_text(field, box, may_quote=page.redactions is None)

    def _compare_tick(self, field: FormField, box: Box) -> None:
        reach = max(4, (box[2][0] - box[0][0]) // 2)
        boxes = self._found.checkboxes
        own = next(
            (x for x in boxes if x.page == field.page and _holds(box, centre(x.box), reach)), None
        )
        if not own:
            label = self._label_of(field.page, box, may_follow=True)
            boxes.append(
                Checkbox(
                    checked=bool(field.checked),
                    label=label.text if label else "",
                    page=field.page,
                    box=box,
                )
            )
        elif own.checked != field.checked:
            states = ["not checked", "checked"]
            detail = (
                f"The box {own.label[:60]!r} looks {states[own.checked]}, "
                f"and the PDF's form field is {states[not own.checked]}."
            )
            self._found.warn("embedded_differs", detail, page=field.page)

    def _compare_text(self, field: FormField, box: Box, may_quote: bool) -> None:
        spans, pairs = list(self._inside(field.page, box)), self._found.pairs
        is_same = "".join("".join(x.text for x in spans).split()) == "".join(field.value.split())
        if not is_same:
            says = (
                f"{field.name[:60]!r} holds {field.value[:200]!r}"
                if may_quote
                else "holds other text"
            )
            detail = f"A form field of the PDF {says}, which is not what shows in its place."
            self._found.warn("embedded_differs", detail, page=field.page)
        if spans and (label := self._label_of(field.page, box, may_follow=False)):
            value = value_of(spans)
            value.verified = is_same
            pairs[:] = [
                x
                for x in pairs
                if x.value.page != field.page
                or not any(_holds(box, centre(y.box)) for y in (x.label, x.value))
            ]
            pairs.append(
                Pair(label=value_of([label], label.stripped(":：*").text, 0.8), value=value)
            )

    def _inside(self, page: int, box: Box) -> Iterator[Span]:
        for row in self._near(page, box, 0):
            places = [n for n, x in enumerate(row.characters) if _holds(box, centre(x.box))]
            if places and (span := row.span(places[0], places[-1] + 1).stripped("_")):
                yield span

    def _near(self, page: int, box: Box, heights: float) -> Iterator[Row]:
        area = bounds([box])
        for row in self._rows[page]:
            own, reach = (
                bounds([row.characters[0].box, row.characters[-1].box]),
                heights * row.heights[0],
            )
            if own.top < area.bottom + reach and area.top - reach < own.bottom:
                yield row

    def _label_of(self, page: int, box: Box, may_follow: bool) -> Span | None:
        """The nearest words before it in its row, or over it. A check box's come after it."""
        area = bounds([box])
        best: tuple[float, Span | None] = math.inf, None
        for row in self._near(page, box, 2):
            for phrase in row.phrases:
                outside = [
                    n
                    for n in range(phrase.start, phrase.end)
                    if not _holds(box, centre(row.characters[n].box))
                ]
                before = (
                    [n for n in outside if centre(row.characters[n].box)[0] < area.left]
                    if len(outside) < phrase.end - phrase.start
                    else outside
                )
                span = row.span(before[0], before[-1] + 1).stripped("_.") if before else None
                if not (span and any(map(str.isalpha, span.stripped(SEPARATORS).text))):
                    continue
                own, is_level = bounds([span.box]), area.top <= centre(span.box)[1] <= area.bottom
                if is_level and own.left >= area.left:
                    distance = own.left - area.right if may_follow else math.inf
                elif is_level:
                    distance = (area.left - own.right) * (3 if may_follow else 0.1)
                else:
                    is_over = own.top < area.top and own.left < area.right and area.left < own.right
                    distance = 2 * (area.top - own.bottom + span.height) if is_over else math.inf
                best = min(best, (distance, span), key=lambda x: x[0])
        return best[1]


def _holds(box: Box, point: tuple[float, float], margin: float = 0) -> bool:
    left, top, right, bottom = bounds([box])
    return (
        left - margin <= point[0] <= right + margin and top - margin <= point[1] <= bottom + margin
    )
