"""Split a document at its headings, for retrieval: one JSON object per line, with page numbers.

python examples/split_by_headings.py report.pdf [URL]
"""

import json
import sys
from collections.abc import Iterator
from typing import Any

from ocrtet_client import Client, Document, Page, Region


def sections(document: Document) -> Iterator[dict[str, Any]]:
    """Yield each section with the headings above it, outermost first, its pages and its text."""
    trail: dict[int, str] = {}
    parts: list[tuple[int, str]] = []
    for page in document.pages:
        for region in page.regions or []:
            text = text_of(page, region)
            if region.kind == "heading":
                yield from section(trail, parts)
                level, parts = region.level or 1, []
                trail = {n: title for n, title in trail.items() if n < level} | {level: text}
            elif text and region.kind not in ("page_header", "page_footer"):
                parts.append((page.number, text))
    yield from section(trail, parts)


def section(trail: dict[int, str], parts: list[tuple[int, str]]) -> Iterator[dict[str, Any]]:
    if trail or parts:
        pages, text = sorted({page for page, _ in parts}), "\n\n".join(text for _, text in parts)
        yield {"headings": list(trail.values()), "pages": pages, "text": text}


def text_of(page: Page, region: Region) -> str:
    if not region.cells:
        return " ".join(page.lines[index].text for index in region.lines)
    rows: dict[int, list[str]] = {}
    for cell in region.cells:
        rows.setdefault(cell.row, []).append(" ".join(cell.text.split()))
    return "\n".join(" | ".join(row) for row in rows.values())


if __name__ == "__main__":
    with Client(*sys.argv[2:3]) as client:
        for found in sections(client.read(sys.argv[1], pipeline="ocr_structure")):
            print(json.dumps(found, ensure_ascii=False))
