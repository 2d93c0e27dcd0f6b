"""A result in any format, and the summary of its warnings that is sent in two headers.

Most formats have no place for warnings in the body.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import islice
from urllib.parse import quote

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from ocrtet_client.results import PageWarning

CODES_HEADER = "X-OCR-Warnings"
SUMMARY_HEADER = "X-OCR-Warning-Summary"
_MAX_SUMMARY_BYTES = 3000  # a proxy usually has a buffer of 4 kB for all of a reply's headers
_MAX_LISTED_PAGES = 20


class WarningSummary(BaseModel):
    """All of a document's warnings of one code."""

    code: str
    detail: str = Field(description="The detail of the first of these warnings.")
    count: int = 0
    pages: list[int] = Field(default=[], description="The first twenty pages with this warning.")


class Export(bytes):
    """The bytes of a result, with the summary of its warnings as an attribute."""

    warnings: list[WarningSummary]

    def __new__(cls, content: bytes = b"") -> Export:
        export = super().__new__(cls, content)
        export.warnings = []
        return export


class WarningTally:
    """Sums up a document's warnings by code, page by page."""

    def __init__(self) -> None:
        self.by_code: dict[str, WarningSummary] = {}

    def add(self, page: int, warnings: Iterable[PageWarning]) -> None:
        for warning in warnings:
            first = WarningSummary(code=warning.code, detail=warning.detail[:400])
            summary = self.by_code.setdefault(warning.code, first)
            summary.count += 1
            summary.pages = sorted({*summary.pages, page})[:_MAX_LISTED_PAGES]

    def headers(self) -> dict[str, str]:
        """Both headers are short and ASCII, whatever a user's step put into a warning."""
        if not self.by_code:
            return {}
        summaries = [summary.model_dump() for summary in islice(self.by_code.values(), 100)]
        codes = ", ".join(quote(code[:40], safe="") for code in list(self.by_code)[:20])
        while len(text := json.dumps(summaries, separators=(",", ":"))) > _MAX_SUMMARY_BYTES:
            summaries.pop()
        return {CODES_HEADER: codes, SUMMARY_HEADER: text}


def export_of(content: bytes, headers: Mapping[str, str]) -> Export:
    export = Export(content)
    with suppress(KeyError, ValidationError):
        export.warnings = TypeAdapter(list[WarningSummary]).validate_json(headers[SUMMARY_HEADER])
    return export
