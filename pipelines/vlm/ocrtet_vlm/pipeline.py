"""Have the model read the parts of a page that need it, with no server."""

from __future__ import annotations

import math
from collections.abc import Collection
from statistics import median

import cv2
import numpy as np
from PIL import Image, ImageOps

from ocrtet import Array
from ocrtet.weights.on_demand import SEND_AGAIN
from ocrtet_client import Box, Page, PageWarning
from ocrtet_document.boxes import bounds
from ocrtet_document.pictures import upright_crop
from ocrtet_document.regions import regions_of
from ocrtet_vlm.asking import Asker
from ocrtet_vlm.formulas import displayed_formulas, inline_formulas
from ocrtet_vlm.handwriting import unsure_lines
from ocrtet_vlm.models import NoAnswer, Question, Unreachable
from ocrtet_vlm.requests import Request
from ocrtet_vlm.tables import hard_tables

_FONT_SIZE = 32  # pixels: larger text is scaled down to this
_INK = 200  # grey levels
_LINE_HEIGHT = 1.2  # ems


def requests_for(page: Page, wanted: Collection[str]) -> list[Request]:
    """The most important first. `wanted` are the words of the option `vlm_reads`."""
    finders = [
        ("formulas", displayed_formulas),
        ("tables", hard_tables),
        ("formulas", inline_formulas),
        ("handwriting", unsure_lines),
    ]
    return [request for name, find in finders if name in wanted for request in find(page)]


def read_regions(page: Page, pixels: Array, requests: list[Request], asker: Asker) -> None:
    """Change the page by the model's answers. `pixels` must have the masked areas in black."""
    picture = Image.fromarray(pixels)
    font_size = max(4, median(math.dist(x.box[0], x.box[3]) for x in page.lines) / _LINE_HEIGHT)
    asked = [request for request in requests if not _is_withheld(request, page)]
    answers = asker.answers([_question(request, picture, font_size) for request in asked])
    withheld = NoAnswer("a step of the server masks text, which it must not see")
    by_request = dict(zip(asked, answers, strict=True))
    for request in requests:
        warning = _apply(request, by_request.get(request, withheld))
        # This replaces the warning that the server has no model to read the formula.
        page.warnings = [x for x in page.warnings if not _is_about(x, request)]
        page.warnings += filter(None, [warning])
    page.regions = regions_of(page)


def _is_withheld(request: Request, page: Page) -> bool:
    """A masking step judges what OCR read, so text that OCR misread may have slipped past it."""
    if request.task == "text" and page.redactions is not None:
        return True
    return any(_overlap(request.box, box) for box in page.redactions or [])


def _overlap(first: Box, second: Box) -> bool:
    a, b = bounds([first]), bounds([second])
    return a.left < b.right and b.left < a.right and a.top < b.bottom and b.top < a.bottom


def _is_about(warning: PageWarning, request: Request) -> bool:
    is_at_place = warning.box is not None and warning.box[0] == request.box[0]
    return is_at_place and warning.code == request.failure_code


def _question(request: Request, page: Image.Image, font_size: float) -> Question:
    crop, zoom = upright_crop(page, request.box), min(1, _FONT_SIZE / font_size)
    crop = crop.resize([max(1, round(zoom * side)) for side in crop.size], Image.Resampling.LANCZOS)
    size = zoom * font_size
    if request.task != "table":
        crop = _without_neighbours(crop, size)
    return Question(request.task, ImageOps.expand(crop, round(size / 5), "white"), size)


def _without_neighbours(crop: Image.Image, font_size: float) -> Image.Image:
    """Whiten the tips of letters that reach in from the lines above and below."""
    is_ink = (np.asarray(crop.convert("L")) < _INK).view(np.uint8)
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(is_ink)
    tops, heights = boxes[:, cv2.CC_STAT_TOP], boxes[:, cv2.CC_STAT_HEIGHT]
    is_tip = ((tops == 0) | (tops + heights == crop.height)) & (heights < 0.25 * font_size)
    pixels = np.array(crop)
    pixels[is_tip[labels.astype(int)]] = 255
    return Image.fromarray(pixels)


def _apply(request: Request, answer: str | NoAnswer) -> PageWarning | None:
    try:
        if isinstance(answer, NoAnswer):
            raise answer
        return request.accept(answer)
    except NoAnswer as error:
        remedy = (
            f"{SEND_AGAIN} later." if isinstance(error, Unreachable) else "Check it on the page."
        )
        detail = (
            f"The vision-language model could not read this {request.task}, since {error}. "
            f"OCR's reading is kept. {remedy}"
        )
        return PageWarning(code=request.failure_code, detail=detail, box=request.box)
