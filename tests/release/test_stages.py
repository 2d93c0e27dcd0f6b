"""A script that calls the three stages, written against the release."""

from ocrtet_cli.config import WeightsConfig
from ocrtet_cli.weights.prepare import prepared
from ocrtet_ocr.reader import Reader

from ocrtet import Placement, open_network
from ocrtet.images import decode_image
from ocrtet.manifest import Manifest
from ocrtet_client import Options
from ocrtet_ocr.detect import detect_lines
from ocrtet_ocr.lines import Settings
from ocrtet_ocr.page import build_page
from ocrtet_ocr.recognize import DetectedPage, recognize_lines
from support.drawing import png
from support.places import WEIGHTS


def test_the_stages_read_a_page_with_no_server():
    def opened(name):
        folder = prepared(name, WeightsConfig(weights_dir=WEIGHTS, cache_dir=WEIGHTS / "cache"))
        entry = Manifest.read(folder).networks[name]
        return open_network(folder / entry.file, Placement(), entry.gears), entry.labels

    pixels, options = decode_image(png("copper window", "Total 12.75")).pixels, Options()
    quads = detect_lines(pixels, opened("detector")[0], options)
    (found,) = recognize_lines(
        [DetectedPage(pixels, quads, options)], Reader(*opened("recognizer"))
    )
    page = build_page(found, Settings(options=options, width=pixels.shape[1], height=len(pixels)))
    assert page.text == "copper window\nTotal 12.75"
