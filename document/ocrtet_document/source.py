"""An uploaded file as its worker processes see it."""

from __future__ import annotations

import base64
import ctypes
import io
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from ocrtet import Array
from ocrtet_client import PageWarning
from ocrtet_client.limits import MAX_UPLOAD_BYTES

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
    """Its pages, once it is indexed."""
    directories: tuple[int, ...] = ()
    """Where each page of a TIFF begins."""

    def start(self) -> bytes:
        """Enough to tell its kind."""
        with self.path.open("rb") as file:
            return file.read(1024)


@dataclass(frozen=True, slots=True)
class Rendering:
    image: bytes
    dpi: int | None
    size: tuple[int, int] = (0, 0)
    preview: str | None = None
    warnings: Sequence[PageWarning] = ()
    pdf_text: str = ""
    """A `PdfText` as JSON, if the page has visible text of its own."""


@contextmanager
def in_memory_file() -> Iterator[Path]:
    """A path that other processes can read, with nothing written to a disk."""
    with os.fdopen(_memfd_create(b"upload"), "wb") as file:
        yield Path(f"/proc/{os.getpid()}/fd/{file.fileno()}")


def _memfd_create(name: bytes) -> int:
    """From the C library: Pythons built for old systems, as conda-forge's is, lack `os`'s own."""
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
    """PNM is free to write and read. But it is copied many times, so a large page goes as PNG."""
    height, width = pixels.shape[:2]
    grey = all(np.array_equal(pixels[..., 0], pixels[..., channel]) for channel in (1, 2))
    samples = pixels[..., 0] if grey else pixels
    if samples.size > _LARGEST_RAW and max(height, width) <= _LONGEST_PNG:
        import cv2  # few workers ever need it

        _, png = cv2.imencode(".png", samples if grey else cv2.cvtColor(samples, cv2.COLOR_RGB2BGR))
        if len(png) <= max_bytes:
            return png.tobytes()
    return f"P{5 if grey else 6} {width} {height} 255\n".encode() + samples.tobytes()


def as_png(image: bytes) -> bytes:
    """Of a rendering's `image`."""
    if image.startswith(b"\x89PNG"):
        return image
    Image.open(io.BytesIO(image)).save(file := io.BytesIO(), "PNG", compress_level=1)
    return file.getvalue()


def preview_of(pixels: Array, side: int) -> str:
    image, file = Image.fromarray(pixels), io.BytesIO()
    image.thumbnail((side, side))
    image.save(file, "JPEG", quality=80)
    return "data:image/jpeg;base64," + base64.b64encode(file.getvalue()).decode()
