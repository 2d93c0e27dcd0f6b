"""The step `ocr_redactions`, which the launcher adds after users' steps."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from ocrtet import Array, Step, Tensors, json_tensor, read_bytes, read_json
from ocrtet_client import Box, Options, Page, PageWarning
from ocrtet_client.limits import MAX_PIXELS
from ocrtet_client.results import add_extra
from ocrtet_document.boxes import centre
from ocrtet_document.images.decoding import decode_image
from ocrtet_document.regions import regions_of
from ocrtet_ocr.geometry import whole_pixels
from ocrtet_ocr.lines import Recognized, Settings
from ocrtet_ocr.page import build_page
from ocrtet_ocr.redaction.pixels import masked_areas, unread_areas
from ocrtet_ocr.redaction.text import masked_words

_OVER_TEXT = PageWarning(
    code="redaction_over_text",
    detail="A step of the server changed the picture under text that was still read, so PDFs and "
    "previews are black there. If that step masks nothing, set its parameter `redacts` to false.",
)


class FindRedactions(Step):
    """Takes RESULT, and gives it back as NEW_RESULT with its `redactions`.

    The other inputs say what to compare. They are one of these:
    - IMAGE, PAGE, QUADS or LINES, each as NAME_BEFORE and NAME_AFTER the users' steps;
    - RESULT_BEFORE, the result before steps that may mask;
    - EARLIER_RESULT, the result before steps that do not mask but may have dropped `redactions`.
    """

    takes_turns = True

    def run(self, inputs: Tensors) -> Tensors:
        try:
            record = read_json(inputs["RESULT"])
            page = Page.model_validate(record)
            names = [name for name in ("RESULT_BEFORE", "EARLIER_RESULT") if name in inputs]
            before = Page.model_validate_json(read_bytes(inputs[names[0]])) if names else None
        except ValueError:  # the result has a form of the user's own, so its words cannot be found
            return {"NEW_RESULT": inputs["RESULT"]}
        if page.redactions is None and record.get("redactions") is not None:
            # A step uses this name for something other than boxes.
            add_extra(record.setdefault("extras", {}), "redactions", record.pop("redactions"))
        if before and "EARLIER_RESULT" in inputs:
            found = before.redactions
        elif before:
            found = [*(before.redactions or []), *masked_words(before, record)]
        elif "LINES_BEFORE" in inputs:
            found = _masked_in_lines(inputs, page)
        else:
            size = page.width, page.height
            found = whole_pixels(self._masked_areas(inputs, page) * size, *size)
            if found and _cover_a_word(found, page):
                record.setdefault("warnings", []).append(_OVER_TEXT.model_dump())
        if found and page.regions:  # table cells hold a copy of the text, so fill them again
            record["regions"] = [x.model_dump() for x in regions_of(Page.model_validate(record))]
        if found is not None:
            boxes = (tuple(map(tuple, box)) for box in (*(page.redactions or []), *found))
            record["redactions"] = list(dict.fromkeys(boxes))
        return {"NEW_RESULT": json_tensor(record)}

    def _masked_areas(self, inputs: Tensors, page: Page) -> Array:
        if "QUADS_BEFORE" in inputs:
            before, after = inputs["QUADS_BEFORE"][0], inputs["QUADS_AFTER"][0]
            return unread_areas(before, after, page.width, page.height)
        if "PAGE_BEFORE" in inputs:
            return masked_areas(inputs["PAGE_BEFORE"][0], inputs["PAGE_AFTER"][0])
        limit = int(self.context.parameters.get("max_pixels", MAX_PIXELS))
        files = (read_bytes(inputs[name]) for name in ("IMAGE_BEFORE", "IMAGE_AFTER"))
        return masked_areas(*(decode_image(data, limit).pixels for data in files))


def _masked_in_lines(inputs: Tensors, page: Page) -> list[Box]:
    # Compare every line, whatever its confidence: the caller may have asked for all of them.
    settings = Settings(options=Options(min_confidence=0), width=page.width, height=page.height)
    before, after = (
        build_page(Recognized.model_validate_json(read_bytes(inputs[name])), settings)
        for name in ("LINES_BEFORE", "LINES_AFTER")
    )
    return masked_words(before, after.model_dump())


def _cover_a_word(boxes: Sequence[Box], page: Page) -> bool:
    covered = np.zeros((page.height + 1, page.width + 1), np.uint8)
    for box in boxes:
        cv2.fillConvexPoly(covered, np.array(box, np.int32), (1,))
    centres = [centre(word.box) for line in page.lines for word in line.words]
    x, y = np.clip(np.reshape(centres, (-1, 2)), 0, (page.width, page.height)).astype(int).T
    return bool(covered[y, x].any())
