"""An uploaded file as its worker processes see it."""

from __future__ import annotations

import base64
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


@dataclass(frozen=True, slots=True)
class Source:
    path: Path
    password: str | None
    max_pixels: int


@dataclass(frozen=True, slots=True)
class Rendering:
    image: bytes
    dpi: int | None
    preview: str | None = None
    warnings: Sequence[PageWarning] = ()


@contextmanager
def in_memory_file(data: bytes) -> Iterator[Path]:
    """A path from which other processes can read the bytes, with nothing written to a disk."""
    with os.fdopen(os.memfd_create("upload"), "wb") as file:
        file.write(data)
        file.flush()
        yield Path(f"/proc/{os.getpid()}/fd/{file.fileno()}")


def rendering_of(
    pixels: Array, dpi: int | None, preview: int | None, warnings: Sequence[PageWarning]
) -> Rendering:
    """As PNM: lossless, and free to write and read."""
    height, width = pixels.shape[:2]
    grey = all(np.array_equal(pixels[..., 0], pixels[..., channel]) for channel in (1, 2))
    header = f"P{5 if grey else 6} {width} {height} 255\n".encode()
    image = header + (pixels[..., 0] if grey else pixels).tobytes()
    return Rendering(image, dpi, preview_of(pixels, preview) if preview else None, warnings)


def preview_of(pixels: Array, side: int) -> str:
    image, file = Image.fromarray(pixels), io.BytesIO()
    image.thumbnail((side, side))
    image.save(file, "JPEG", quality=80)
    return "data:image/jpeg;base64," + base64.b64encode(file.getvalue()).decode()
