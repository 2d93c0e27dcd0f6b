"""The query string of `POST /ocr`."""

from __future__ import annotations

import re

from pydantic import Field, field_validator
from starlette.datastructures import QueryParams

from ocrtet_client import InvalidOptions, Options, TooManyPages
from ocrtet_client.formats import Format

PIPELINE = r"^[A-Za-z0-9_][A-Za-z0-9_.-]{0,99}$"
_RANGE = re.compile(r"\s*([0-9]{1,9})\s*(?:(-)\s*([0-9]{1,9})?\s*)?")


class OcrQuery(Options):
    """A page's options, and those that only the gateway needs."""

    format: Format = Field(
        default="json", description="`ndjson` sends each page when ready; `pdf` is searchable."
    )
    pages: str | None = Field(
        default=None, max_length=4000, description="Which pages to read, as in `1-3,7` or `10-`."
    )
    dpi: int | None = Field(
        default=None,
        ge=18,
        le=1200,
        description="The resolution at which a PDF is rendered. By default, that of its scan.",
    )
    pipeline: str = Field(
        default="ocr", pattern=PIPELINE, description="Any ensemble from `IMAGE` to `RESULT`."
    )
    preview: int | None = Field(
        default=None,
        ge=16,
        le=4000,
        description="Adds `extras.preview`: the page as a JPEG data URL of at most this many "
        "pixels a side, and `extras.page_count`.",
    )

    @field_validator("pages")
    @classmethod
    def _check_pages(cls, pages: str | None) -> str | None:
        if pages is not None:
            _ranges(pages)
        return pages


def single_values(query: QueryParams) -> dict[str, str]:
    for name in query:
        if len(set(query.getlist(name))) > 1:
            raise InvalidOptions(f"Option {name[:40]!r} is given twice; give it once.")
    return dict(query)


def select_pages(pages: str | None, count: int, limit: int) -> list[int]:
    """Page numbers from 1, ascending, each once."""
    chosen: set[int] = set()
    for first, last in _ranges(pages or "1-"):
        if max(first, last or 0) > count:
            raise InvalidOptions(
                f"Page {max(first, last or 0)} was asked for, and the file has {count}; "
                "correct `pages`."
            )
        chosen.update(range(first, (last or count) + 1)[: limit + 1])
        if len(chosen) > limit:
            raise TooManyPages(
                f"The request is for more than the limit of {limit:,} pages (--max-pages); "
                f"read it in parts, as with pages=1-{limit}."
            )
    return sorted(chosen)


def _ranges(pages: str) -> list[tuple[int, int | None]]:
    ranges = []
    for part in pages.split(","):
        match = _RANGE.fullmatch(part)
        if not match or int(match[1]) < 1 or (match[3] and int(match[3]) < int(match[1])):
            raise ValueError("write ascending numbers from 1, as in 1-3,7")
        first = int(match[1])
        ranges.append((first, int(match[3]) if match[3] else None if match[2] else first))
    return ranges
