"""The default limits, and the checks that both the gateway and the ensemble apply."""

from __future__ import annotations

from ocrtet_client.errors import ImageTooLarge, UploadTooLarge

MAX_UPLOAD_BYTES = 256 << 20
MAX_PIXELS = 150_000_000
MAX_LINES = 20_000
MAX_EXTRA_BYTES = 1 << 20


def check_bytes(size: int, limit: int) -> None:
    if size > limit:
        raise UploadTooLarge(
            f"The upload is over the limit of {limit:,} bytes (--max-upload-bytes); "
            "compress it, or split it into parts."
        )


def check_pixels(width: int, height: int, limit: int) -> None:
    if width * height > limit:
        raise ImageTooLarge(
            f"{width}x{height} is over the limit of {limit:,} pixels (--max-pixels); scale it down."
        )
