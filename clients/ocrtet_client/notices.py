"""Log a result's warnings, so that a caller who takes only its text still learns of them.

Python prints these on stderr unless the program has set up logging.
"""

from __future__ import annotations

import logging
from collections.abc import Iterable

from ocrtet_client.exports import WarningSummary, WarningTally
from ocrtet_client.results import Page

log = logging.getLogger("ocrtet_client")


def log_summaries(summaries: Iterable[WarningSummary]) -> None:
    for summary in summaries:
        pages = ", ".join(map(str, summary.pages))
        times = f" ({summary.count} times)" if summary.count > 1 else ""
        log.warning("OCR warning %s on page %s%s: %s", summary.code, pages, times, summary.detail)


class WarningLog:
    """Logs each code once for a document, even if its pages come one by one."""

    def __init__(self) -> None:
        self._logged: set[str] = set()

    def add(self, *pages: Page) -> None:
        tally = WarningTally()
        for page in pages:
            tally.add(page.number, (x for x in page.warnings if x.code not in self._logged))
        self._logged.update(tally.by_code)
        log_summaries(tally.by_code.values())
