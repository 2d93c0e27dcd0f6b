"""Tell a step's next process that the previous one died with requests unanswered.

When a step dies, Triton fails the requests of the batch that it was waiting for. It knows nothing
of those that the step had kept to answer later, whose callers would wait for ever. Only a restart
of Triton ends their wait, and the launcher restarts it when a step refuses to load.
"""

from __future__ import annotations

import fcntl
import os
import threading
from contextlib import suppress
from pathlib import Path

from ocrtet_client.errors import SetupError


class UnansweredRequests:
    """Counts the requests that this process has kept to answer later.

    Given a run folder, it also stores the count there as the size of a file, which stays locked
    for as long as the process lives.
    """

    def __init__(self, run_folder: str | None, model: str) -> None:
        self.count, self._lock, self._file = 0, threading.Lock(), None
        if not run_folder:
            return
        folder = Path(run_folder, "unanswered", str(os.getppid()), model)  # the parent is Triton
        folder.mkdir(parents=True, exist_ok=True)
        if any(map(_is_abandoned, folder.iterdir())):
            raise SetupError(
                f"The last process of {model} ended with requests unanswered, and only a restart "
                "of Triton can tell their callers."
            )
        self._file = (folder / str(os.getpid())).open("wb")
        fcntl.flock(self._file, fcntl.LOCK_EX)

    def add(self, requests: int) -> None:
        with self._lock:
            self.count += requests
            if self._file:
                self._file.truncate(self.count)  # a sparse file, so this works on a full disk too

    def close(self) -> None:
        if self._file:
            Path(self._file.name).unlink(missing_ok=True)
            self._file.close()


def _is_abandoned(path: Path) -> bool:
    """Whether the file counts some requests, and no living process has it locked."""
    with suppress(OSError), path.open("rb") as file:
        if path.stat().st_size:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            return True
    return False
