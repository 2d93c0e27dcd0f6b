"""The two members that `ocr_structure` adds to `ocr`."""

from __future__ import annotations

import json
from dataclasses import asdict

import numpy as np

from ocrtet import Step, Tensors, json_tensor, open_named_network, read_bytes, read_json
from ocrtet_client import Page
from ocrtet_client.limits import MAX_PIXELS
from ocrtet_client.options import PDF_TEXT
from ocrtet_document.images.decoding import decode_image
from ocrtet_document.text.embedded import PdfText
from ocrtet_structure.layout import LayoutBox, detect_layout
from ocrtet_structure.pipeline import deskewed_image, with_regions


def _page(inputs: Tensors) -> Page:
    return Page.model_validate_json(read_bytes(inputs["RESULT"]))


class Layout(Step):
    """Takes IMAGE and RESULT, and gives the deskewed page as LEVEL_PAGE and its layout as ZONES.

    It decodes the image again, which spares /dev/shm two more copies of a large page.
    """

    takes_turns = True

    def load(self) -> None:
        self._network, entry = open_named_network(self.context)
        self._labels = entry.labels
        self._max_pixels = int(self.context.parameters.get("max_pixels", MAX_PIXELS))

    def warm_up(self) -> None:
        self._network.run(np.zeros(self._network.gears[0], np.uint8))

    def run(self, inputs: Tensors) -> Tensors:
        pixels = decode_image(read_bytes(inputs["IMAGE"]), self._max_pixels).pixels
        image = deskewed_image(_page(inputs), pixels)
        boxes = detect_layout(image, self._network, self._labels)
        return {"LEVEL_PAGE": image[None], "ZONES": json_tensor([asdict(box) for box in boxes])}

    def close(self) -> None:
        self._network.close()


class Tables(Step):
    """Takes RESULT, LEVEL_PAGE, ZONES and OPTIONS, and gives NEW_RESULT, which has regions."""

    takes_turns = True

    def run(self, inputs: Tensors) -> Tensors:
        given = read_bytes(inputs["OPTIONS"]).strip() if "OPTIONS" in inputs else b""
        options = json.loads(given or "{}")
        page, pdf_lines = _page(inputs), []
        # If no line came from the PDF, a user's step may have changed the page and its size.
        if PDF_TEXT in options and any(line.source == "pdf" for line in page.lines):
            pdf_lines = PdfText.parse(options[PDF_TEXT], page.width, page.height).lines
        boxes = [LayoutBox(**box) for box in read_json(inputs["ZONES"])]
        page = with_regions(page, inputs["LEVEL_PAGE"][0], boxes, pdf_lines)
        # The regions go into the original JSON, so that keys which a user's step added stay put.
        regions = page.model_dump(mode="json", include={"regions"})
        return {"NEW_RESULT": json_tensor(read_json(inputs["RESULT"]) | regions)}
