"""Reading order: columns of prose one after another, and everything else row by row."""

from __future__ import annotations

from collections.abc import Sequence

from ocrtet import Array
from ocrtet_ocr.layout.boxes import level_boxes
from ocrtet_ocr.layout.columns import regions_in_order
from ocrtet_ocr.layout.rows import Paragraph, paragraphs_of, rows_of


def arrange(quads: Array, texts: Sequence[str]) -> list[Paragraph]:
    """Paragraphs of rows of line numbers. Each quad's first edge runs the way its line is read."""
    if not texts:
        return []
    regions = regions_in_order(level_boxes(quads, texts))
    return [paragraph for region in regions for paragraph in paragraphs_of(rows_of(region))]
