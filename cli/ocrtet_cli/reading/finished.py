"""Remember which options each result was written with, so that a rerun notices a change.

The notes lie in the cache and not among the results, which other programs go on to read.
"""

from __future__ import annotations

import hashlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ocrtet.files import write_atomically


@dataclass(frozen=True, slots=True)
class Notes:
    folder: Path
    model: str
    """What a private server reads with. Empty where that is a running server's affair."""

    def add(self, output: Path, options: str) -> None:
        with suppress(OSError):
            write_atomically(
                self._path(output),
                f"{_digest(options)} {self.model and _digest(self.model)}".encode(),
            )

    def differ(self, output: Path, options: str) -> bool:
        """A result with no note is taken to be right."""
        try:
            noted, _, model = self._path(output).read_text("ascii").partition(" ")
        except (OSError, ValueError):
            return False
        return noted != _digest(options) or bool(
            model and self.model and model != _digest(self.model)
        )

    def _path(self, output: Path) -> Path:
        return self.folder / _digest(str(output.resolve()))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:32]
