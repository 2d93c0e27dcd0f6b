"""Our pages as Mistral's. Each has its own Markdown, which names its figures and perhaps tables."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import groupby
from statistics import fmean
from typing import Any

from ocrtet_client import Page, Region
from ocrtet_document.boxes import bounds
from ocrtet_document.export.document.assembly import parts_of
from ocrtet_document.export.document.footnotes import link_footnotes
from ocrtet_document.export.document.parts import Part
from ocrtet_document.export.document.slimming import slimmed
from ocrtet_document.export.html import table_markup
from ocrtet_document.export.markdown import markdown
from ocrtet_document.regions import regions_of
from ocrtet_gateway.api.mistral.request import OcrRequest

Json = dict[str, Any]
_BLOCKS = {
    "heading": "title",
    "list_item": "list",
    "table": "table",
    "caption": "caption",
    "formula": "equation",
    "code": "code",
    "page_header": "header",
    "page_footer": "footer",
}
_PICTURE = re.compile(r"(?m)^!\[\w+\]\((img-\d+\.\w+)\)$")


class PageWriter:
    """Figures and tables are numbered through the whole document."""

    def __init__(self, request: OcrRequest) -> None:
        self._request, self._images, self._tables = request, 0, 0

    def write(self, page: Page) -> Json:
        request, page.regions = self._request, regions_of(page)
        result: Json = {
            "index": page.number - 1,
            "dimensions": {"dpi": page.dpi or 72, "height": page.height, "width": page.width},
            "images": [image for region in page.regions for image in self._name_image(region)],
            "hyperlinks": list({x.link: 0 for line in page.lines for x in line.words if x.link}),
            "warnings": [warning.model_dump(mode="json") for warning in page.warnings],
            "tables": [],
        }
        if request.include_blocks:
            result["blocks"] = [_block(page, region) for region in page.regions]
        if request.confidence_scores_granularity:
            scores = [word.confidence for line in page.lines for word in line.words] or [0]
            result["confidence_scores"] = {
                "average_page_confidence_score": fmean(scores),
                "minimum_page_confidence_score": min(scores),
            }
        parts = parts_of([slimmed(page, with_markup=True)])
        link_footnotes(parts)
        margins = {"header": request.extract_header, "footer": request.extract_footer}
        for name in (name for name, is_asked in margins.items() if is_asked):
            own = [x for x in page.regions if x.kind == f"page_{name}"]
            result[name] = "\n".join(_text(page, region) for region in own) or None
            parts = [part for part in parts if part.kind != f"page_{name}"]
        text = "\n\n".join(self._markdown(parts, result["tables"]))
        return result | {"markdown": _PICTURE.sub(r"![\1](\1)", text)}

    def _name_image(self, region: Region) -> Iterator[Json]:
        """Put the name in place of the picture, which is what Markdown then refers to."""
        picture, region.image, limit = region.image, None, self._request.image_limit
        left, top, right, bottom = bounds([region.box])
        is_large = min(right - left, bottom - top) >= (self._request.image_min_size or 0)
        if (picture or region.kind == "figure") and is_large and limit != self._images:
            suffix = "png" if (picture or "").startswith("data:image/png") else "jpeg"
            region.image, self._images = f"img-{self._images}.{suffix}", self._images + 1
            yield {"id": region.image, "image_base64": picture, **_corners(region)}

    def _markdown(self, parts: list[Part], tables: list[Json]) -> Iterator[str]:
        format = self._request.table_format
        for is_apart, group in groupby(parts, lambda x: bool(format) and x.kind == "table"):
            if not is_apart:
                yield markdown(list(group)).rstrip("\n")
            for table in group if is_apart else ():
                content = table_markup(table) if format == "html" else markdown([table]).rstrip()
                is_html = content.startswith("<table")  # merged cells need it
                name, self._tables = (
                    f"tbl-{self._tables}.{'html' if is_html else 'md'}",
                    self._tables + 1,
                )
                tables.append(
                    {"id": name, "content": content, "format": "html" if is_html else format}
                )
                yield f"[{name}]({name})"


def _block(page: Page, region: Region) -> Json:
    kind = {"type": _BLOCKS.get(region.kind, "text")}
    if region.image:
        kind = {"type": "image", "image_id": region.image}
    return {**kind, "content": region.latex or _text(page, region), **_corners(region)}


def _text(page: Page, region: Region) -> str:
    return "\n".join(page.lines[n].text for n in region.lines)


def _corners(region: Region) -> Json:
    names = "top_left_x", "top_left_y", "bottom_right_x", "bottom_right_y"
    return dict(zip(names, map(int, bounds([region.box])), strict=True))
