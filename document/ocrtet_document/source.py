"""What worker processes take and give: an uploaded file, and the rendering of one of its pages."""

from __future__ import annotations

import base64
import ctypes
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from ocrtet.tensors import Array
from ocrtet_client import PageWarning
from ocrtet_client.limits import MAX_UPLOAD_BYTES
from ocrtet_document.images.decoding import is_pdf
from ocrtet_document.images.pixels import encoded
from ocrtet_document.links import PageLink

_LARGEST_RAW = 32 << 20  # bytes; colour A4 at 300 dpi is under this
_LONGEST_PNG = 1_000_000  # pixels a side, in libpng
_CLOSE_ON_EXEC = 1  # MFD_CLOEXEC


@dataclass(frozen=True, slots=True)
class Source:
    path: Path
    password: str | None
    max_pixels: int
    max_bytes: int = MAX_UPLOAD_BYTES
    """The largest compressed image that the ensemble takes."""
    count: int = 0
    """The number of pages, which `pages.indexed` fills in."""
    directories: tuple[int, ...] = ()
    """The offset at which each page of a TIFF begins."""

    def start(self) -> bytes:
        """The first kilobyte, which is enough to tell the file's format."""
        with self.path.open("rb") as file:
            return file.read(1024)

    @property
    def is_pdf(self) -> bool:
        return is_pdf(self.start())


@dataclass(frozen=True, slots=True)
class Rendering:
    image: bytes
    """The page as PNM or PNG, or nothing if it was only measured."""
    dpi: int | None
    size: tuple[int, int] = (0, 0)
    preview: str | None = None
    warnings: Sequence[PageWarning] = ()
    pdf_text: str = ""
    """A `PdfText` as JSON, if the page has visible text of its own."""
    pixel_aspect: float = 1.0
    """A pixel's height divided by its width."""
    links: Sequence[PageLink] = ()


@contextmanager
def in_memory_file() -> Iterator[Path]:
    """A path that other processes can read, with nothing written to a disk."""
    with os.fdopen(_memfd_create(b"upload"), "wb") as file:
        yield Path(f"/proc/{os.getpid()}/fd/{file.fileno()}")


def _memfd_create(name: bytes) -> int:
    """Call the C library, since Pythons built for old systems, as conda-forge's is, lack it."""
    descriptor: int = ctypes.CDLL(None, use_errno=True).memfd_create(name, _CLOSE_ON_EXEC)
    if descriptor < 0:
        raise OSError(number := ctypes.get_errno(), os.strerror(number))
    return descriptor


def rendering_of(
    pixels: Array,
    dpi: int | None,
    preview: int | None,
    warnings: Sequence[PageWarning],
    max_bytes: int,
) -> Rendering:
    height, width = pixels.shape[:2]
    small = preview_of(pixels, preview) if preview else None
    return Rendering(_lossless(pixels, max_bytes), dpi, (width, height), small, warnings)


def _lossless(pixels: Array, max_bytes: int) -> bytes:
    """PNM needs no encoding, but the bytes are copied many times, so large pages go as PNG."""
    height, width = pixels.shape[:2]
    grey = all(np.array_equal(pixels[..., 0], pixels[..., channel]) for channel in (1, 2))
    samples = pixels[..., 0] if grey else pixels
    if samples.size > _LARGEST_RAW and max(height, width) <= _LONGEST_PNG:
        import cv2  # few workers ever need it

        _, png = cv2.imencode(".png", samples if grey else cv2.cvtColor(samples, cv2.COLOR_RGB2BGR))
        if len(png) <= max_bytes:
            return png.tobytes()
    return f"P{5 if grey else 6} {width} {height} 255\n".encode() + samples.tobytes()


def preview_of(pixels: Array, side: int) -> str:
    """A JPEG of at most `side` pixels each way, as a data URL."""
    (image := Image.fromarray(pixels)).thumbnail((side, side))
    return "data:image/jpeg;base64," + base64.b64encode(encoded(image, "JPEG", quality=80)).decode()
