"""The output formats. The gateway, the web page and `ocrtet read` all use this list."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

Format = Literal["json", "text", "ndjson", "hocr", "alto", "pdf", "markdown", "html", "xlsx", "csv"]
REDACTIONS = "ocr_redactions"
"""The step that the launcher adds wherever users' steps may mask something."""
STRUCTURE = "ocr_structure"
"""The ensemble that adds regions and tables."""
EXTRACT, FIELDS_STEP = "ocr_extract", "ocr_fields"
"""The ensemble that gives a page's fields, and its last step, which also takes whole documents."""


@dataclass(frozen=True, slots=True)
class FormatInfo:
    title: str
    media_type: str
    suffix: str
    joinable: bool = False
    """Whether the results of several files can be concatenated, as on standard output."""
    binary: bool = False
    structured: bool = False
    """Whether it is written from regions, and so needs the ensemble `ocr_structure`."""


FORMATS: dict[Format, FormatInfo] = {
    "text": FormatInfo("Text", "text/plain; charset=utf-8", "txt", joinable=True),
    "json": FormatInfo("JSON", "application/json", "json", joinable=True),
    "ndjson": FormatInfo("NDJSON", "application/x-ndjson", "ndjson", joinable=True),
    "hocr": FormatInfo("hOCR", "text/html; charset=utf-8", "hocr"),
    "alto": FormatInfo("ALTO", "application/xml", "xml"),
    "pdf": FormatInfo("Searchable PDF", "application/pdf", "pdf", binary=True),
    "markdown": FormatInfo("Markdown", "text/markdown; charset=utf-8", "md", structured=True),
    "html": FormatInfo("HTML", "text/html; charset=utf-8", "html", structured=True),
    "xlsx": FormatInfo(
        "Excel tables",
        "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
        "xlsx",
        binary=True,
        structured=True,
    ),
    "csv": FormatInfo("CSV tables", "text/csv; charset=utf-8", "csv", structured=True),
}
