"""Read a page in this process, from a converted folder."""

import pytest

from ocrtet import StepContext, open_named_network
from ocrtet_ocr.pipeline import read_page
from ocrtet_ocr.recognize import Reader


def text_read_with(folder, runtime, image):
    context = StepContext({"runtime": runtime})
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OCRTET_WEIGHTS_DIR", str(folder))
        detector, _ = open_named_network(context, name="detector")
        return read_page(image, detector, Reader.open(context)).text
