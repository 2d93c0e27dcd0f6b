"""The pages of a file that are already read, kept beside its result until that is written."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ocrtet.files import write_atomically
from ocrtet_client import Page


class Journal:
    """A digest of the file and the settings, then one page a line. With no `output`, nothing."""

    def __init__(self, output: Path | None, data: bytes, settings: str) -> None:
        # Named by a digest, since the result's own name may be as long as a name can be.
        name = output and hashlib.sha256(bytes(output.absolute())).hexdigest()[:16]
        self._path = output and output.with_name(f".{name}.partial")
        self._head = hashlib.sha256(data + settings.encode(errors="replace")).hexdigest().encode()
        self._last = 0

    def earlier_pages(self) -> Iterator[Page]:
        """Those of an interrupted run with the same file and settings."""
        if not (self._path and self._path.exists()):
            return
        with self._path.open("r+b") as file:
            if file.readline().strip() != self._head:
                return
            with suppress(ValueError):
                while (place := file.tell()) and (row := file.readline()).endswith(b"\n"):
                    page = Page.model_validate_json(row)
                    self._last = page.number
                    yield page
            file.truncate(place)  # a row that the interruption cut short

    def add(self, page: Page) -> None:
        if not self._path or page.number <= self._last:
            return
        if not self._last:
            write_atomically(self._path, self._head + b"\n")
        with self._path.open("ab") as file:
            file.write(page.model_dump_json().encode() + b"\n")
        self._last = page.number

    def remove(self) -> None:
        if self._path:
            self._path.unlink(missing_ok=True)
