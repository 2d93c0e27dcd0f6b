"""The pages of a multi-page TIFF, or the frames of an animation."""

from __future__ import annotations

import io
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from PIL import Image

from ocrtet_client.limits import check_pixels
from ocrtet_document.images.animations import open_frame
from ocrtet_document.images.decoding import (
    Picture,
    decode_frame,
    open_image,
    page_frames,
    pixel_aspect,
)
from ocrtet_document.source import Rendering, Source, rendering_of

_MAX_FRAMES = 100_000


class _TiffFrom(io.FileIO):
    """A TIFF whose header names a later directory as the first.

    The directories form a chain, so walking it to each page would take quadratic time.
    """

    def __init__(self, source: Source, number: int) -> None:
        super().__init__(source.path)
        start = source.start()
        size = 8 if b"+" in start[2:4] else 4  # BigTIFF has wider offsets
        offset = source.directories[number - 1]
        self._header = start[:size] + offset.to_bytes(
            size, "little" if start[:2] == b"II" else "big"
        )

    def read(self, size: int | None = -1) -> bytes:
        changed = self._header[self.tell() :]
        data = super().read(size)
        return changed[: len(data)] + data[len(changed) :] if changed else data


def indexed(source: Source) -> Source:
    with source.path.open("rb") as file, open_image(source.start(), file) as image:
        frames, directories = page_frames(image, at_most=_MAX_FRAMES), []
        for frame in frames if image.format == "TIFF" else ():
            image.seek(frame)
            directories.append(image.tag_v2.offset)  # type: ignore[attr-defined]
    return replace(source, count=len(frames), directories=tuple(directories))


@contextmanager
def open_page(source: Source, number: int) -> Iterator[tuple[Image.Image, bytes]]:
    """The image at that page, not yet decoded, and the bytes that decoding it needs."""
    if source.directories:
        with _TiffFrom(source, number) as file, open_image(source.start(), file) as image:
            yield image, b""
    elif _is_animation(source):
        with open_frame(data := source.path.read_bytes(), number - 1) as image:
            yield image, data
    else:
        with open_image(data := source.path.read_bytes()) as image:
            image.seek(page_frames(image, at_most=number)[-1])
            yield image, data


def _is_animation(source: Source) -> bool:
    return source.count > 1 and not source.directories


def decode_page(source: Source, number: int) -> Picture:
    with open_page(source, number) as (image, data):
        return decode_frame(image, data, image.tell(), source.max_pixels)


def render_page(
    source: Source, number: int, dpi: int | None, preview: int | None, allowed: float = math.inf
) -> Rendering:
    """`dpi` is ignored, since an image is never resampled."""
    with open_page(source, number) as (image, data):
        check_pixels(*image.size, source.max_pixels)
        if image.width * image.height > allowed:
            return Rendering(b"", None, image.size)
        aspect = pixel_aspect(image)
        picture = decode_frame(image, data, image.tell(), source.max_pixels)
        if not _is_animation(source):
            image.close()  # frees Pillow's copy before the page is encoded
    page = rendering_of(picture.pixels, picture.dpi, preview, picture.warnings, source.max_bytes)
    return replace(page, pixel_aspect=aspect)
