"""A script that calls the stages by the names that the manual shows."""

import numpy as np
from PIL import Image

from ocrtet import StepContext, open_named_network
from ocrtet_client import Options
from ocrtet_ocr.detect import detect_lines
from ocrtet_ocr.lines import Settings
from ocrtet_ocr.page import build_page
from ocrtet_ocr.recognize import DetectedPage, Reader, recognize_lines
from support.drawing import png


def test_the_stages_read_a_page_with_no_server(weights, tmp_path):
    (tmp_path / "page.png").write_bytes(png("copper window", "Total 12.75"))
    pixels, options = np.asarray(Image.open(tmp_path / "page.png").convert("RGB")), Options()
    detector, _ = open_named_network(StepContext(), name="detector")
    recognizer, entry = open_named_network(StepContext(), name="recognizer")
    quads = detect_lines(pixels, detector, options)
    (found,) = recognize_lines(
        [DetectedPage(pixels, quads, options)], Reader(recognizer, entry.labels)
    )
    page = build_page(found, Settings(options=options, width=pixels.shape[1], height=len(pixels)))
    assert page.text == "copper window\nTotal 12.75"
