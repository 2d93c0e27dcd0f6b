"""Reading order: columns of prose one after another, and everything else row by row."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ocrtet import Array
from ocrtet.words import runs_right_to_left
from ocrtet_ocr.layout.boxes import level_boxes
from ocrtet_ocr.layout.columns import regions_in_order
from ocrtet_ocr.layout.rows import Paragraph, paragraphs_of, rows_of
from ocrtet_ocr.layout.tables import with_rows_spanned


def arrange(quads: Array, texts: Sequence[str]) -> list[Paragraph]:
    """Paragraphs of rows of line numbers. Each quad's first edge runs the way its line is read."""
    if not texts:
        return []
    if runs_right_to_left("".join(texts)):  # in a mirror, its rows and columns start at the left
        quads = quads[:, [1, 0, 3, 2]] * np.array([-1, 1])
    boxes = level_boxes(quads, texts)
    # A stamp or a watermark belongs to no row that it crosses, and is read after the page.
    body, slanted = boxes[~boxes["slanted"]], boxes[boxes["slanted"]]
    places = np.argsort(boxes["number"])
    cut = regions_in_order(with_rows_spanned(body))
    regions = [
        *(boxes[places[region["number"]]] for region in cut),
        *(slanted[n : n + 1] for n in range(len(slanted))),
    ]
    return [paragraph for region in regions for paragraph in paragraphs_of(rows_of(region))]
