"""The output formats. The gateway, the web page and `ocrtet read` all go by this one list."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

Format = Literal["json", "text", "ndjson", "hocr", "alto", "pdf"]


@dataclass(frozen=True, slots=True)
class FormatInfo:
    title: str
    media_type: str
    suffix: str
    joinable: bool = False
    """Whether the results of several files may follow one another in one stream."""
    binary: bool = False


FORMATS: dict[Format, FormatInfo] = {
    "text": FormatInfo("Text", "text/plain; charset=utf-8", "txt", joinable=True),
    "json": FormatInfo("JSON", "application/json", "json", joinable=True),
    "ndjson": FormatInfo("NDJSON", "application/x-ndjson", "ndjson", joinable=True),
    "hocr": FormatInfo("hOCR", "text/html; charset=utf-8", "hocr"),
    "alto": FormatInfo("ALTO", "application/xml", "xml"),
    "pdf": FormatInfo("Searchable PDF", "application/pdf", "pdf", binary=True),
}
