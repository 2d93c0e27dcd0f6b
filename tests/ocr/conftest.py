from contextlib import closing

import pytest

from ocrtet import StepContext, open_named_network
from ocrtet.runtimes.precision import cpu_flags
from ocrtet_client import Options
from ocrtet_ocr.pipeline import read_page
from ocrtet_ocr.recognize import Reader
from ocrtet_server.config import WeightsConfig, from_environment
from ocrtet_server.weights.prepare import prepared
from support.drawing import encoded

OTHER_MODELS = [("ppocr-v6-small", "auto"), ("ppocr-v6-fast", "auto")]
if "amx_bf16" in cpu_flags():  # there `auto` is bf16, and most CPUs take int8
    OTHER_MODELS += [("ppocr-v4", "int8"), ("ppocr-v6-small", "int8")]


def open_model(model, precision="auto", alone=False):
    """The detector and the reader, as the ensemble's steps open them.

    With `alone`, v4 has no second reader, as when the weights folder holds only v4.
    """
    quick = {"quick_network": "quick_recognizer"} if model == "ppocr-v6-fast" else {}
    if model == "ppocr-v4" and not alone:
        quick = {"second_network": "recognizer_v6"}
    names = ["detector", "recognizer", *quick.values()]
    config = from_environment(WeightsConfig, model=model)
    folders = {f"{name}_weights": str(prepared(name, config)) for name in names}
    context = StepContext({"precision": precision, **quick, **folders})
    return open_named_network(context, name="detector")[0], Reader.open(context)


@pytest.fixture(scope="session")
def default_model(weights):
    detector, reader = open_model("ppocr-v4")
    with closing(detector), closing(reader):
        yield detector, reader


@pytest.fixture(
    scope="session",
    params=[
        pytest.param(None, id="ppocr-v4"),
        *(pytest.param(x, id=" in ".join(x), marks=pytest.mark.slow) for x in OTHER_MODELS),
    ],
)
def model(request, default_model):
    return open_model(*request.param) if request.param else default_model


@pytest.fixture
def read(model):
    """An image to its page as JSON, with the real weights of each model and no server."""

    def read(image, **options):
        page = read_page(encoded(image, compress_level=1), *model, Options(**options))
        return page.model_dump(mode="json")

    return read
