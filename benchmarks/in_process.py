"""A model's networks, opened with no server as the ensemble's steps open them."""

from ocrtet import StepContext, open_named_network
from ocrtet_ocr.recognize import Reader
from ocrtet_server.config import WeightsConfig
from ocrtet_server.repository.recognizers import recognizer_parameters
from ocrtet_server.weights.prepare import prepared


def open_model(model, weights_dir):
    """The detector and the reader."""
    config = WeightsConfig(model=model, weights_dir=weights_dir)
    parameters = recognizer_parameters({}, config, "auto", lambda name: prepared(name, config))
    folders = {
        f"{name}_weights": str(prepared(name, config)) for name in ("detector", "recognizer")
    }
    context = StepContext({**parameters, **folders})
    return open_named_network(context, name="detector")[0], Reader.open(context)
