"""The two members that `ocr_structure` adds to `ocr`.

With the parameter `on_demand`, they import and load nothing large until a page needs them.
"""

from __future__ import annotations

import importlib
import json
import threading
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from ocrtet import Step, Tensors, json_tensor, open_named_network, read_bytes, read_json
from ocrtet.weights.on_demand import OnDemand, open_on_demand
from ocrtet_client import InvalidOptions, Page, PageWarning, UnknownPipeline
from ocrtet_client.limits import MAX_PIXELS
from ocrtet_client.options import PDF_TEXT

if TYPE_CHECKING:
    from ocrtet_structure.networks.loading import TableNetworkLoader

_TITLE = "The layout network, which regions and tables need,"
_STAGES = "ocrtet_structure.pipeline"


def _page(inputs: Tensors) -> Page:
    return Page.model_validate_json(read_bytes(inputs["RESULT"]))


class Layout(Step):
    """Takes IMAGE and RESULT, and gives the deskewed page as LEVEL_PAGE and its layout as ZONES.

    It decodes the image again, which spares /dev/shm two more copies of a large page.
    """

    takes_turns = True

    def load(self) -> None:
        self._loaded = (
            None if self.context.parameters.get("on_demand") else open_named_network(self.context)
        )
        self._on_demand = OnDemand(
            _TITLE, partial(open_on_demand, _TITLE, self.context, "layout", open_named_network)
        )
        self._max_pixels = int(self.context.parameters.get("max_pixels", MAX_PIXELS))

    def warm_up(self) -> None:
        if self._loaded:
            importlib.import_module(_STAGES)
            network, _ = self._loaded
            network.run(np.zeros(network.gears[0], np.uint8))

    def run(self, inputs: Tensors) -> Tensors:
        from ocrtet_document.images.decoding import decode_image
        from ocrtet_structure.networks.picodet import detect_layout
        from ocrtet_structure.pipeline import deskewed_image

        if not (loaded := self._loaded or self._on_demand.get()):
            # As from a server without `ocr_structure`, so that callers can fall back to `ocr`.
            raise UnknownPipeline(self._on_demand.problem)
        network, entry = loaded
        pixels = decode_image(read_bytes(inputs["IMAGE"]), self._max_pixels).pixels
        image = deskewed_image(_page(inputs), pixels)
        boxes = detect_layout(image, network, entry.labels)
        return {"LEVEL_PAGE": image[None], "ZONES": json_tensor([asdict(box) for box in boxes])}

    def close(self) -> None:
        if loaded := self._loaded or self._on_demand.value:
            loaded[0].close()


class Tables(Step):
    """Takes RESULT, LEVEL_PAGE, ZONES and OPTIONS, and gives NEW_RESULT, which has regions.

    It runs the table networks that its parameter `networks` lists, and does without any that it
    cannot get.
    """

    takes_turns = True

    def load(self) -> None:
        self._loader: TableNetworkLoader | None = None
        self._first_page = threading.Lock()

    def warm_up(self) -> None:
        if not self.context.parameters.get("on_demand"):
            importlib.import_module(_STAGES)
            self._networks().load_all()

    def run(self, inputs: Tensors) -> Tensors:
        from ocrtet_document.text.embedded import PdfText
        from ocrtet_structure.layout import LayoutBox
        from ocrtet_structure.pipeline import with_regions

        given = read_bytes(inputs["OPTIONS"]).strip() if "OPTIONS" in inputs else b""
        options = json.loads(given or "{}")
        if (
            options.get("vlm_reads") not in (None, "none")
            and "has_vlm" not in self.context.parameters
        ):
            raise InvalidOptions("Option 'vlm_reads' needs a server that has --vlm MODEL.")
        page, pdf_lines = _page(inputs), []
        # If no line came from the PDF, a user's step may have changed the page and its size.
        if PDF_TEXT in options and any(line.source == "pdf" for line in page.lines):
            pdf_lines = PdfText.parse(options[PDF_TEXT], page.width, page.height).lines
        boxes = [LayoutBox(**box) for box in read_json(inputs["ZONES"])]
        problems: set[str] = set()
        networks = self._networks().for_page(problems)
        text = page.text
        page = with_regions(page, inputs["LEVEL_PAGE"][0], boxes, pdf_lines, networks)
        if problems and any(region.cells for region in page.regions or []):
            detail = " ".join(["The tables may be less exact than usual.", *sorted(problems)])
            page.warnings = [
                *page.warnings,
                PageWarning(code="table_network_missing", detail=detail),
            ]
        # These go into the original JSON, so that keys which a user's step added stay put.
        added = {"regions", "warnings"} if page.warnings else {"regions"}
        added |= {"lines", "text"} if page.text != text else set()  # it has check boxes
        changes = page.model_dump(mode="json", include=added)
        return {"NEW_RESULT": json_tensor(read_json(inputs["RESULT"]) | changes)}

    def close(self) -> None:
        if self._loader:
            self._loader.close()

    def _networks(self) -> TableNetworkLoader:
        from ocrtet_structure.networks.loading import TableNetworkLoader

        with self._first_page:
            self._loader = self._loader or TableNetworkLoader(self.context)
            return self._loader
