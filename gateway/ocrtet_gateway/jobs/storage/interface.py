"""What a folder and an S3 prefix both offer."""

from __future__ import annotations

import errno
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Literal, NamedTuple, Protocol

from ocrtet_client import Unavailable

_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_PASSING = (*_FULL, errno.EIO, errno.ESTALE, errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.EROFS)


class StorageUnavailable(Unavailable):
    """A disk or a bucket has failed in a way that may pass."""

    is_full = False


class Entry(NamedTuple):
    name: str
    kind: Literal["file", "folder", "link", "special"]
    """A folder is listed only if it was not entered."""
    error: str | None = None
    """Why a folder could not be opened."""


class Storage(Protocol):
    """Names are relative, with slashes. Every method blocks.

    A name that is missing, forbidden or invalid raises `OSError`, and a failure that may pass
    raises `StorageUnavailable`.
    """

    def read(self, name: str, limit: int | None = None) -> bytes:
        """The file's bytes, or only the first `limit` of them."""

    def size(self, name: str) -> int: ...

    def write(self, name: str, data: bytes, replace: bool = True) -> None:
        """Readers see all of it or nothing, and it survives a power cut once this returns."""

    def walk(self, top: str, enter: Callable[[str], bool]) -> Iterator[Entry]:
        """All that lies below `top`, or `top` itself if it is a file. Names include `top`."""

    def remove_tree(self, top: str) -> None: ...


@contextmanager
def passing_failures() -> Iterator[None]:
    """Raise `StorageUnavailable` for an `OSError` that is no fault of the file's."""
    try:
        yield
    except OSError as error:
        if error.errno not in _PASSING:
            raise
        failure = StorageUnavailable(f"The machine has failed ({error.strerror}); try again later.")
        failure.is_full = error.errno in _FULL
        raise failure from None


def joined(*names: str) -> str:
    return "/".join(filter(None, names))


def is_plain(name: str) -> bool:
    """Whether a relative name stays below the folder that it is joined to."""
    return "\0" not in name and all(part not in ("", ".", "..") for part in name.split("/"))
