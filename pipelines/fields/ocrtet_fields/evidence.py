"""What only a page's pixels tell. It travels in the page, so that a document needs no pixels."""

from __future__ import annotations

import cv2
import zxingcpp
from pydantic import BaseModel, ValidationError

from ocrtet import Array
from ocrtet_client import Page
from ocrtet_client.fields import Barcode

KEY = "field_evidence"
"""In the page's `extras`."""
_MAX_BARCODES = 100


class Evidence(BaseModel):
    barcodes: list[Barcode] = []
    answers: dict[str, str] = {}
    """Of a vision-language model, by field."""

    @classmethod
    def of(cls, page: Page) -> Evidence:
        try:
            found = cls.model_validate(page.extras.get(KEY, {}))
        except ValidationError:  # a user's step has its own use for the name
            return cls()
        # A step that masks has not seen what the codes hold, and it may be just what it hides.
        return found if page.redactions is None else cls(answers=found.answers)


def read_barcodes(page: Page, pixels: Array) -> list[Barcode]:
    if page.redactions is not None:
        return []
    codes = zxingcpp.read_barcodes(
        cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), text_mode=zxingcpp.TextMode.Plain
    )
    found = []
    for code in codes[:_MAX_BARCODES]:
        place = code.position
        corners = place.top_left, place.top_right, place.bottom_right, place.bottom_left
        box = [
            (min(page.width - 1, max(0, x.x)), min(page.height - 1, max(0, x.y))) for x in corners
        ]
        found.append(
            Barcode.model_validate(
                {"format": code.format.name, "text": code.text, "page": page.number, "box": box}
            )
        )
    return found
