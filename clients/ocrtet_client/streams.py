"""Parse NDJSON replies into pages, and resume at the next page when a reply breaks off."""

from __future__ import annotations

import json
from collections import deque
from collections.abc import Iterator, Mapping
from typing import Any

from ocrtet_client.errors import OcrError, Unavailable
from ocrtet_client.notices import WarningLog
from ocrtet_client.page_ranges import COUNT_HEADER, ranges_of, select_pages
from ocrtet_client.results import Page
from ocrtet_client.retries import Backoff


class PageStream:
    """Tracks which pages are still to come. It does no I/O, so both REST clients share it."""

    def __init__(
        self, query: Mapping[str, Any], retries: int, warnings: WarningLog | None = None
    ) -> None:
        self.page_count = 0
        """The number of pages in the whole file, or 0 until the first reply has begun."""
        self._query = {**query, "format": "ndjson"}
        self._backoff, self._warnings = Backoff(retries), warnings
        self._remaining: deque[int] = deque()
        self._unfinished_row = b""

    @property
    def is_complete(self) -> bool:
        return bool(self.page_count) and not self._remaining

    @property
    def query(self) -> dict[str, Any]:
        """The query options of the next request."""
        if not self._remaining:
            return self._query
        return {**self._query, "pages": ranges_of(list(self._remaining))}

    def begin_reply(self, headers: Mapping[str, str]) -> None:
        self._unfinished_row = b""
        if self.page_count:
            return
        # Without the count, a reply that was cut between two pages would look complete.
        if not headers.get(COUNT_HEADER, "").isdecimal():
            raise OcrError(
                f"The reply has no {COUNT_HEADER} header; upgrade the server, or let that header "
                "through its proxy."
            )
        self.page_count, asked = int(headers[COUNT_HEADER]), self._query.get("pages")
        self._remaining += select_pages(asked and str(asked), self.page_count, self.page_count)

    def parse(self, chunk: bytes) -> Iterator[Page]:
        """Yield the pages that this chunk completes. Each page restores all the retries."""
        # httpx's `iter_lines` would also split at a U+2028 inside a page's text.
        *rows, self._unfinished_row = (self._unfinished_row + chunk).split(b"\n")
        for row in map(json.loads, rows):
            if "error" in row:
                raise OcrError.from_problem(row["error"])
            page = Page.model_validate(row)
            if not self._remaining or page.number != self._remaining[0]:
                raise Unavailable(f"The reply has page {page.number} out of order; try again.")
            self._remaining.popleft()
            self._backoff.reset()
            if self._warnings:
                self._warnings.add(page)
            yield page

    def end_reply(self) -> None:
        """A proxy may close a broken reply cleanly, so only the count shows that it was cut."""
        if self._remaining:
            raise Unavailable("The reply ended before its last page; try again.")

    def pause_after(self, error: Unavailable) -> float:
        """Return the seconds to wait before going on, or raise `error` to give up."""
        return 0 if self.is_complete else self._backoff.pause_after(error)
