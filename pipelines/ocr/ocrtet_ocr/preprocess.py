"""An encoded image to its pixels, and the facts that the later stages need."""

from __future__ import annotations

from ocrtet import Array
from ocrtet_client import ImageTooLarge, Options
from ocrtet_client.limits import MAX_PIXELS, check_pixels
from ocrtet_client.options import PDF_TEXT
from ocrtet_document.images.decoding import decode_image, open_image
from ocrtet_document.text.embedded import PdfText
from ocrtet_ocr.language.tags import languages_in
from ocrtet_ocr.lines import Settings

_STEPS_WITH_PIXELS = 3
_SPARE = 16 << 20  # bytes of shared memory that the steps need for all else


def decode_page(
    image: bytes, options: Options, max_pixels: int = MAX_PIXELS
) -> tuple[Array, Settings]:
    """The pixels are uint8 [H, W, 3], RGB, as a viewer shows them."""
    languages_in(options.language)  # an unknown one is refused before any work
    picture = decode_image(image, max_pixels)
    height, width = picture.pixels.shape[:2]
    options, pdf_text = _split_off_pdf_text(options, width, height)
    return picture.pixels, Settings(
        options=options,
        width=width,
        height=height,
        dpi=picture.dpi,
        warnings=list(picture.warnings),
        pdf_text=pdf_text,
    )


def _split_off_pdf_text(
    options: Options, width: int, height: int
) -> tuple[Options, PdfText | None]:
    if PDF_TEXT not in (options.model_extra or {}):
        return options, None
    given = options.model_dump(exclude_unset=True)
    pdf_text = PdfText.parse(given.pop(PDF_TEXT), width, height)
    return Options.parse(given), pdf_text


def check_shared_memory(image: bytes, shared_memory: int, max_pixels: int) -> None:
    """Refuse, from its header, a page that cannot pass between the steps even alone."""
    with open_image(image) as header:
        width, height = header.size
    check_pixels(width, height, max_pixels)
    needed = len(image) + _STEPS_WITH_PIXELS * 3 * width * height + _SPARE
    if needed > shared_memory:
        raise ImageTooLarge(
            f"{width}x{height} needs {needed >> 20:,} MB of /dev/shm, and the server has "
            f"{shared_memory >> 20:,} MB; scale it down, or have the operator give more "
            "(--shm-size in Docker)."
        )
