"""An encoded image to its pixels, and the facts that the later stages need."""

from __future__ import annotations

from ocrtet import Array
from ocrtet.images import decode_image
from ocrtet_client import Options
from ocrtet_client.limits import MAX_PIXELS
from ocrtet_ocr.lines import Settings


def decode_page(
    image: bytes, options: Options, max_pixels: int = MAX_PIXELS
) -> tuple[Array, Settings]:
    """The pixels are uint8 [H, W, 3], RGB, as a viewer shows them."""
    picture = decode_image(image, max_pixels)
    height, width = picture.pixels.shape[:2]
    return picture.pixels, Settings(
        options=options,
        width=width,
        height=height,
        dpi=picture.dpi,
        warnings=list(picture.warnings),
    )
