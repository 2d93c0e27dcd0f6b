"""The prepared graphs compute what the published ones do."""

import numpy as np
import onnx
import pytest

from ocrtet import Placement, open_network
from ocrtet.weights.manifest import Manifest
from ocrtet_ocr.readings import BLANK, LETTERS
from ocrtet_server.config import WeightsConfig
from ocrtet_server.weights.catalogue import MODELS
from ocrtet_server.weights.prepare import prepared
from support.drawing import draw
from support.places import WEIGHTS

pytestmark = pytest.mark.parametrize(
    "model", ["ppocr-v4", pytest.param("ppocr-v6-small", marks=pytest.mark.slow)]
)
REFERENCE = Placement("onnxruntime")


def folder_of(model, name):
    config = WeightsConfig(model=model, weights_dir=WEIGHTS, cache_dir=WEIGHTS / "cache")
    return prepared(name, config)


def both(model, name, pixels, for_accelerator=False):
    folder = folder_of(model, name)
    entry = Manifest.read(folder).networks[name]
    entry = entry.for_accelerator() if for_accelerator else entry
    constants = map(onnx.numpy_helper.to_array, onnx.load(folder / entry.file).graph.initializer)
    assert max(np.abs(c).max() for c in constants if c.size and c.dtype == np.float32) < 65504
    planes = (pixels[..., ::-1].transpose(0, 3, 1, 2) / 127.5 - 1).astype(np.float32)
    published = open_network(WEIGHTS / getattr(MODELS[model], name).name, REFERENCE).run(planes)[0]
    masks = [np.ones((1, published.shape[-1]), np.uint8)] * (name == "recognizer")
    return open_network(folder / entry.file, REFERENCE).run(pixels, *masks), published


def counted_probability(published):
    """A CPU's graph sums the best group of 128 classes, and the best class of each other group."""
    padded = np.pad(published, [(0, 0), (0, 0), (0, -published.shape[2] % 128)])
    groups = padded.reshape(*published.shape[:2], -1, 128)
    peaks = groups.max(axis=3)
    best_group = np.take_along_axis(groups.sum(axis=3), peaks.argmax(axis=2)[..., None], axis=2)
    return best_group + peaks.sum(axis=2, keepdims=True) - peaks.max(axis=2, keepdims=True)


def test_detector(model):
    pixels = np.asarray(draw(["red text"], ink="red", canvas=(320, 160)))[None]
    (ours,), theirs = both(model, "detector", pixels)
    assert theirs.max() > 0.9 and np.abs(ours - 255 * theirs).max() < 1.5


@pytest.mark.parametrize("for_accelerator", [False, True])
def test_recognizer(model, for_accelerator):
    pixels = np.asarray(draw(["red text 42"], ink="red", canvas=(320, 48), at=(4, 6)))[None]
    (best, confidence, latin), theirs = both(model, "recognizer", pixels, for_accelerator)
    assert best.any() and (best == theirs.argmax(axis=2)).all()
    alphabet = Manifest.read(folder_of(model, "recognizer")).networks["recognizer"].labels
    classes = [BLANK, *(alphabet.index(letter) + 1 for letter in LETTERS), -1]
    expected = np.dstack([theirs.max(axis=2), theirs[..., classes]])
    errors = np.abs(np.dstack([confidence, latin]) - expected)
    assert np.median(errors[..., [0, -1]]) < 0.001  # the confidence and the space
    assert np.median(errors.max(axis=2)) < 0.02 and errors.max() < 0.2
    if not for_accelerator:
        expected /= counted_probability(theirs)
    assert np.abs(np.dstack([confidence, latin]) - expected).max() < 0.001
