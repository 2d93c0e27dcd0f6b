"""Read a text file that a user has saved, such as a config, a list of labels or a key file.

Other encodings are refused and not guessed: on a few short lines a guess is often wrong, and it
would silently change a label or a key.
"""

from __future__ import annotations

import codecs
from pathlib import Path

from ocrtet_client.errors import OcrError, SetupError


def read_text(path: Path) -> str:
    try:
        return decode_text(path.read_bytes(), str(path))
    except OSError as error:
        raise SetupError(f"Cannot read {path}: {error.strerror}.") from None


def decode_text(data: bytes, name: str, failure: type[OcrError] = SetupError) -> str:
    """UTF-8 with or without a byte order mark, or UTF-16 with one; any line ending becomes \\n."""
    try:
        wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        text = data.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = data[: error.start].count(b"\n") + 1
        raise failure(f"{name}:{line}: this is not UTF-8; save the file as UTF-8.") from None
    if "\0" in text:
        raise failure(f"{name} is not UTF-8 text; save the file as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")
