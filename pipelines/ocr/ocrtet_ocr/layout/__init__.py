"""Reading order: columns of prose one after another, and everything else row by row."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ocrtet import Array
from ocrtet_document.text.scripts import runs_right_to_left
from ocrtet_ocr.layout.boxes import deskewed_boxes
from ocrtet_ocr.layout.columns import regions_in_order
from ocrtet_ocr.layout.rows import Paragraph, paragraphs_of, rows_of
from ocrtet_ocr.layout.tables import with_rows_spanned


def arrange(quads: Array, texts: Sequence[str]) -> list[Paragraph]:
    """Paragraphs of rows of line numbers. Each quad's first edge runs the way its line is read."""
    if not texts:
        return []
    from_right = runs_right_to_left("".join(texts))
    if from_right:  # in a mirror, its rows and columns start at the left
        quads = quads[:, [1, 0, 3, 2]] * np.array([-1, 1])
    boxes = deskewed_boxes(quads, texts)
    # A stamp or a watermark belongs to no row that it crosses, and is read after the page.
    body, slanted = boxes[~boxes["slanted"]], boxes[boxes["slanted"]]
    places = np.argsort(boxes["number"])
    cut = regions_in_order(with_rows_spanned(body))
    regions = [
        *(boxes[places[region["number"]]] for region in cut),
        *(slanted[n : n + 1] for n in range(len(slanted))),
    ]
    paragraphs = (paragraph for region in regions for paragraph in paragraphs_of(rows_of(region)))
    return [
        [row[::-1] for row in rows] if _runs_against(from_right, rows, texts) else rows
        for rows in paragraphs
    ]


def _runs_against(from_right: bool, paragraph: Paragraph, texts: Sequence[str]) -> bool:
    """Whether all its lines are in a script that runs the other way than the page."""
    own = (texts[index] for row in paragraph for index in row)
    return all(any(map(str.isalpha, x)) and runs_right_to_left(x) != from_right for x in own)
