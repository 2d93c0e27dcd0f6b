"""Open an animation at one of its frames, going on from the frame that was opened last.

Each frame of a GIF or an APNG is drawn over the one before. Starting again from the first for every
page would take quadratic time.
"""

from __future__ import annotations

import hashlib
import io
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from PIL import Image

from ocrtet_document.images.decoding import open_image

_KEPT_SECONDS = 30  # so that an idle process does not hold on to a caller's file
_kept: dict[bytes, tuple[Image.Image, threading.Timer]] = {}


@contextmanager
def open_frame(data: bytes, frame: int) -> Iterator[Image.Image]:
    """The caller must leave the image open. It is kept only if the block ends without an error."""
    key = hashlib.sha256(data).digest()
    image, timer = _kept.pop(key, (None, None))
    _kept.clear()
    if timer:
        timer.cancel()
    with open_image(data) as header:
        if image is None or image.tell() > frame:
            image = Image.open(io.BytesIO(data), formats=[str(header.format)])
        image.seek(frame)
        yield image
    timer = threading.Timer(_KEPT_SECONDS, _kept.pop, (key, None))
    timer.daemon, _kept[key] = True, (image, timer)
    timer.start()
