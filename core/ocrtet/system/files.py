"""Write files atomically, hash them, and explain a full disk."""

from __future__ import annotations

import errno
import hashlib
import re
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ocrtet_client.errors import SetupError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path beside `path`, and rename it to `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def naming_full_disk(folder: Path, setting: str) -> Iterator[None]:
    """Turn a full disk into a `SetupError` that names the folder and the setting that moves it."""
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise SetupError(
            f"The disk that holds {folder} is full; free some space, or choose another folder "
            f"with {setting}."
        ) from None


def write_atomically(path: Path, data: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(data)


def sha256_of(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while chunk := file.read(1 << 20):
            digest.update(chunk)
    return digest.hexdigest()


def plain_temporary_root() -> Path:
    """A temporary folder whose path suits Triton, ATC and ais_bench: ASCII, without spaces."""
    usual = Path(tempfile.gettempdir()).resolve()
    return usual if re.fullmatch(r"[A-Za-z0-9_./-]+", str(usual)) else Path("/tmp")
