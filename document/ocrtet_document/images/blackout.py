"""Paint over the areas that a pipeline masked, in a picture of the page."""

from __future__ import annotations

import numpy as np
from PIL import Image, ImageDraw

from ocrtet.tensors import Array
from ocrtet_client import Page

# A word's box is an estimate, and the first and last strokes of its letters may lie just outside.
_MARGIN = 0.06  # of the box's height
_WIDEST_MARGIN = 0.005  # of the page's longer side


def blacked_out(pixels: Array, page: Page) -> Array:
    """A copy with the page's `redactions` in black. `pixels` show the whole page, at any size."""
    picture = Image.fromarray(pixels)
    canvas = ImageDraw.Draw(picture)
    scale = np.divide(picture.size, (page.width, page.height))
    for box in page.redactions or []:
        corners = np.array(box, float)
        height = min(np.linalg.norm(corners[[1, 3]] - corners[0], axis=1))
        margin = min(_MARGIN * height, _WIDEST_MARGIN * max(page.width, page.height))
        outline = [(x, y) for x, y in (corners * scale).tolist()]
        # The pen goes round twice, so that it turns every corner, and is wide enough to cover the
        # pixels into which scaling has smeared the box's edge.
        pen = 2 * round(margin * scale.max()) + 3
        canvas.polygon(outline, fill="black")
        canvas.line(outline * 2, fill="black", width=pen, joint="curve")
    return np.asarray(picture)
