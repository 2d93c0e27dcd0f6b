"""Lock a file itself, and not a lock file beside it. The holder may delete or replace it."""

from __future__ import annotations

import asyncio
import errno
import fcntl
import os
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

_POLL_SECONDS = 0.05
_LOCKS_UNSUPPORTED = (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP)


def try_lock(path: Path) -> BinaryIO | None:
    """Return the file, open for reading and appending, or None if another run has locked it.

    The lock is released when the file is closed or the process ends, even by `kill -9`.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    flags = os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_NOFOLLOW
    file = os.fdopen(os.open(path, flags, 0o666), "a+b")
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        if error.errno not in _LOCKS_UNSUPPORTED:
            file.close()
            if isinstance(error, BlockingIOError):
                return None
            raise
    if is_still_at(path, file):
        return file
    file.close()  # the run that held it has just removed it
    return None


async def lock(path: Path) -> BinaryIO:
    while not (file := try_lock(path)):
        await asyncio.sleep(_POLL_SECONDS)
    return file


def is_still_at(path: Path, file: BinaryIO) -> bool:
    with suppress(FileNotFoundError):
        return os.path.samestat(path.stat(), os.fstat(file.fileno()))
    return False
