"""Keep the pages that were read so far on disk, so that an interrupted run can be resumed.

The journal is also the file's lock, so two runs never read the same file at once.
"""

from __future__ import annotations

import hashlib
import logging
import os
import re
import secrets
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from ocrtet_cli.reading.locks import is_still_at, lock, try_lock
from ocrtet_client import Page

log = logging.getLogger("ocrtet")

_JOURNAL_OR_TEMPORARY = re.compile(r"(\.[0-9a-f]{16,32})\.(?:partial|(?:[0-9a-f]{8}\.)?part)")


class Journal:
    """A header line that identifies the server and the request, and then one page on each line.

    A page's checksum also covers all the lines before it. The journal therefore ends at the first
    line that is damaged, repeated or out of place, and the remaining pages are read again.
    """

    def __init__(self, path: Path, file: BinaryIO) -> None:
        self._path, self._file = path, file
        self._checksum = b""
        self.has_pages = False

    def resume(self, fingerprint: str, request: object) -> Iterator[Page]:
        """Yield the stored pages, or start afresh if the server or the request has changed.

        `request` is any value whose repr identifies the file's content and the options.
        """
        header = self._checksum = _header_prefix(fingerprint) + ascii(request).encode() + b"\n"
        self._file.seek(0)
        if self._file.readline() != header:
            self.clear()
            self._append(header)
            return
        valid_bytes = self._file.tell()
        while row := self._file.readline():
            checksum, _, text = row.partition(b" ")
            if checksum != self._checksum_with(text):
                break
            self._checksum, self.has_pages, valid_bytes = checksum, True, self._file.tell()
            yield Page.model_validate_json(text)
        self._file.truncate(valid_bytes)

    def add(self, page: Page) -> None:
        text = page.model_dump_json().encode() + b"\n"
        self._checksum, self.has_pages = self._checksum_with(text), True
        self._append(self._checksum + b" " + text)

    def clear(self) -> None:
        self._file.truncate(0)
        self.has_pages = False

    def write_result(self, path: Path, result: bytes) -> None:
        """Write atomically. The temporary file is named after the journal, whose lock covers it."""
        temporary = self._path.with_suffix(f".{secrets.token_hex(4)}.part")
        try:
            with temporary.open("xb") as file:
                file.write(result)
                file.flush()
                os.fsync(file.fileno())  # or a power cut could leave it empty, yet reported as done
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)

    def _checksum_with(self, text: bytes) -> bytes:
        return hashlib.sha256(self._checksum + text).hexdigest()[:16].encode()

    def _append(self, row: bytes) -> None:
        self._file.write(row)
        self._file.flush()


@asynccontextmanager
async def open_journal(stem: Path) -> AsyncIterator[Journal]:
    """Lock the journal for the results named `stem` plus a suffix, waiting for any other run."""
    # It is named by a digest, because the result's own name may already be as long as is allowed.
    name = hashlib.sha256(os.fsencode(stem.name)).hexdigest()[:16]
    path = stem.with_name(f".{name}.partial")
    if not (file := try_lock(path)):
        log.warning("Waiting for another run, which is reading %s.", stem.name)
        file = await lock(path)
    with file:
        if path.stat().st_size:  # an earlier run was interrupted, perhaps while it wrote a result
            for temporary in path.parent.glob(f".{name}.*.part"):
                temporary.unlink(missing_ok=True)
        journal = Journal(path, file)
        try:
            yield journal
        finally:
            if not journal.has_pages and is_still_at(path, file):
                path.unlink()


def remove_stale_journals(folders: Iterable[Path], fingerprint: str) -> None:
    """Remove other servers' journals, and temporary files, unless a run is using them.

    No run could resume from them, and they may hold text that today's server masks.
    """
    for path in [path for folder in folders for path in folder.glob(".*.part*")]:
        found = _JOURNAL_OR_TEMPORARY.fullmatch(path.name)
        with suppress(OSError):
            if found and (file := try_lock(journal := path.with_name(f"{found[1]}.partial"))):
                with file:
                    if path != journal:
                        path.unlink(missing_ok=True)
                    file.seek(0)
                    if not file.readline().startswith(_header_prefix(fingerprint)):
                        journal.unlink()


def _header_prefix(fingerprint: str) -> bytes:
    return ascii(fingerprint).encode() + b" "
