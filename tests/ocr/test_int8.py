"""The int8 networks: what they compute, when they are chosen, and the cache of compiled ones."""

import random
import sys

import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from onnx import TensorProto, helper, numpy_helper
from PIL import Image

from calibrate import measure
from drawn import calibration
from drawn.paper import LATIN
from drawn.scenes import scene
from ocrtet import Placement
from ocrtet.graphs.editor import Editor
from ocrtet.graphs.quantizing import Ranges, costly_layers, quantized
from ocrtet.runtimes import precision
from ocrtet.runtimes.onnxruntime import onnxruntime
from ocrtet.weights.manifest import Manifest
from ocrtet.weights.opening import open_entry
from ocrtet_client import SetupError
from ocrtet_ocr.networks.ranges import load_ranges
from ocrtet_server.config import RuntimeConfig, WeightsConfig, from_environment
from ocrtet_server.weights.prepare import prepared
from support.drawing import draw, png, texts_of
from support.in_process import run_ocrtet
from support.places import WEIGHTS, need_fonts, shared

AS_WRITTEN = onnxruntime.SessionOptions()
AS_WRITTEN.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
OTHER_MODELS = ["ppocr-v6-small", "ppocr-v6-small from spare", "ppocr-v6-tiny"]
CALIBRATED = ["ppocr-v4", *(pytest.param(x, marks=pytest.mark.slow) for x in OTHER_MODELS)]


def network(model, name):
    model, _, subfolder = model.partition(" from ")
    config = WeightsConfig(
        model=model, weights_dir=WEIGHTS / subfolder, cache_dir=WEIGHTS / "cache"
    )
    folder = prepared(name, config)
    entry = Manifest.read(folder).networks[name]
    return folder / entry.file, entry


def run(path, entry, **settings):
    size = (320, 48) if entry.labels else (320, 160)
    pixels = np.asarray(draw(["Total 1,208.50"], canvas=size, at=(4, 6)))[None]
    masks = [np.ones((1, len(entry.labels) + 2), np.uint8)] * bool(entry.labels)
    return open_entry(path, entry, Placement("openvino", settings=settings)).run(pixels, *masks)


@given(st.integers(0, 2**32 - 1), st.sampled_from([1, 3]), st.booleans())
def test_a_layer_stays_close_however_uneven_its_channels(seed, side, signed):
    chance = np.random.default_rng(seed)
    loudness = 10 ** chance.uniform(-1, 1, (16, 1, 1))
    x = (loudness * chance.uniform(-signed, 1, (1, 16, 9, 9))).astype(np.float32)
    kernel = (chance.normal(size=(8, 16, side, side)) / loudness).astype(np.float32)
    node = helper.make_node("Conv", ["x", "w"], ["y"], pads=[side // 2] * 4)
    ends = [
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, None, 9, 9])] for name in "xy"
    ]
    graph = helper.make_graph([node], "g", *ends, [numpy_helper.from_array(kernel, "w")])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 11)], ir_version=8)
    ranges = Ranges(*(f(x, axis=(0, 2, 3)) for f in (np.min, np.max, np.mean, np.std)))
    rewritten = quantized(model, {"y": ranges})
    exact, rounded = (onnxruntime.InferenceSession(m.SerializeToString(), AS_WRITTEN).run(None, {"x": x})[0] for m in (model, rewritten))  # fmt: skip
    assert 0 < (exact - rounded).std() < 0.03 * exact.std()
    (weights,) = (numpy_helper.to_array(t) for t in rewritten.graph.initializer if t.data_type == TensorProto.INT8)  # fmt: skip
    assert 255 * np.abs(weights[:, ::2].astype(int) + weights[:, 1::2]).max() < 2**15  # AVX2's sums


@pytest.mark.parametrize("name", ["detector", "recognizer"])
@pytest.mark.parametrize("model", CALIBRATED)
def test_the_shipped_ranges_fit_the_graph_and_int8_agrees_with_float(model, name):
    path, entry = network(model, name)
    ranges = load_ranges(entry.source_sha256)
    assert len(ranges) > 10
    assert ranges.keys() <= {node.output[0] for node in costly_layers(Editor(onnx.load(path)))}
    ours, exact = (run(path, entry, precision=x) for x in ("int8", "f32"))
    assert any((a != b).any() for a, b in zip(ours, exact, strict=True))
    if name == "detector":
        assert np.minimum(ours[0], exact[0]).sum() > 0.9 * np.maximum(ours[0], exact[0]).sum()
    else:
        assert (ours[0] == exact[0]).mean() >= 0.9


def text_maps(model, pictures):
    """In int8, and in float."""
    path, entry = network(model, "detector")
    for arithmetic in ("int8", "f32"):
        detector = open_entry(
            path, entry, Placement("openvino", settings={"precision": arithmetic})
        )
        yield np.array([detector.run(picture[None])[0] for picture in pictures])


@pytest.mark.parametrize("model", CALIBRATED)
def test_among_clutter_the_int8_detector_keeps_what_float_finds(model):
    need_fonts()
    signs = [(text, LATIN) for text in ("PHARMACY", "Exit 12", "Sale 50%")]
    unseen = [scene(random.Random(seed), signs, 320, 480) for seed in range(12)]
    ours, exact = text_maps(model, unseen)
    assert np.minimum(ours, exact).sum() > 0.9 * exact.sum()


@pytest.mark.slow
@pytest.mark.parametrize("model", CALIBRATED)
def test_the_int8_detector_agrees_with_float_on_street_scenes(model):
    files = sorted(shared("data/sets/icdar2015").glob("*.jpg"))[::3]
    ours, exact = text_maps(model, [np.asarray(Image.open(x).convert("RGB"))[:704] for x in files])
    assert np.minimum(ours, exact).sum() > 0.95 * np.maximum(ours, exact).sum()


@pytest.mark.slow
def test_calibration_is_repeatable_and_lies_within_the_shipped_ranges():
    need_fonts()
    path, entry = network("ppocr-v6-tiny", "recognizer")
    first, again = (measure(onnx.load(path), len(entry.labels) + 2, calibration.lines(12)) for _ in range(2))  # fmt: skip
    shipped = load_ranges(entry.source_sha256)
    assert first.keys() == shipped.keys()
    for layer, seen in first.items():
        assert np.array_equal(seen, again[layer])
        assert (seen.high <= shipped[layer].high + 0.1 * np.abs(shipped[layer].high).max()).all()


def test_weights_that_were_not_calibrated_stay_in_float(tmp_path):
    for file in WEIGHTS.glob("ch_PP-OCRv4_*"):
        model = onnx.load(file)
        model.doc_string = "fine-tuned"
        onnx.save(model, tmp_path / file.name)
    folder = prepared("detector", WeightsConfig(weights_dir=tmp_path, cache_dir=tmp_path))
    assert Manifest.read(folder).networks["detector"].int8_file is None


@pytest.mark.parametrize(
    ("flags", "wanted", "has_int8", "expected"),
    [
        ("avx2", "auto", True, "int8"),
        ("avx2", "auto", False, "f32"),
        ("avx2", "bf16", True, "f32"),
        ("avx512_bf16", "auto", True, "int8"),
        ("avx512_bf16", "auto", False, "bf16"),
        ("avx512_bf16", "bf16", True, "bf16"),  # as a repository copied from the release says
        ("avx512_bf16", "f32", True, "f32"),
        ("avx512_bf16", None, True, "f32"),
        ("amx_bf16", "auto", True, "bf16"),
        ("amx_bf16", "int8", True, "int8"),
    ],
)
def test_the_precision_goes_by_the_cpu(monkeypatch, flags, wanted, has_int8, expected):
    monkeypatch.setattr(precision, "cpu_flags", lambda: frozenset([flags]))
    assert precision.settle_precision(wanted, has_int8) == expected


def test_the_flag_turns_int8_off(server_float32):
    assert "ocr_recognize: ppocr-v4 on openvino, in f32" in server_float32.log
    config = server_float32.client.get(f"http://{server_float32.http}/v2/models/ocr_detect/config")
    assert config.json()["parameters"]["precision"]["string_value"] == "f32"
    assert texts_of(server_float32.post(png("Total 1,208.50"))) == ["Total 1,208.50"]


def test_the_variable_may_be_meant_for_convert(monkeypatch):
    monkeypatch.setenv("OCRTET_PRECISION", "origin")
    assert from_environment(RuntimeConfig).cpu_precision == "auto"
    with pytest.raises(SetupError, match="precision=int4"):
        from_environment(RuntimeConfig, precision="int4")
    assert "int8, bf16, f32" in run_ocrtet("serve", "--precision", "int4").stderr


def test_a_compiled_network_is_kept_and_a_damaged_one_is_not_used(tmp_path):
    path, entry = network("ppocr-v4", "recognizer")

    def confidences(folder=tmp_path):
        return run(path, entry, precision="int8", compiled_dir=str(folder))[1].tolist()

    expected = confidences()
    (file,) = tmp_path.iterdir()
    whole, written = file.read_bytes(), file.stat().st_ino
    assert confidences() == expected and file.stat().st_ino == written
    middle = len(whole) // 2
    file.write_bytes(whole[:middle] + bytes(50_000) + whole[middle + 50_000 :])
    assert confidences() == expected and file.stat().st_ino != written
    assert confidences(f"{sys.executable}/not a folder") == expected
