"""A folder as the released `ocrtet convert` left it. It is built with none of today's code."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import pytest

from running import Running
from support.drawing import png
from support.npu import fake_npu, npu_environment
from support.places import WEIGHTS
from support.stages import text_read_with

MANIFEST = Path(__file__).with_name("stored") / "manifest.json"
PIXELS = """g (uint8[n, h, w, 3] pixels) => (float[n, 3, h, w] planes)
    <int64[3] bgr = {2, 1, 0}, float half = {127.5}, float one = {1}> {
    floats = Cast <to = 1> (pixels)
    swapped = Gather <axis = 3> (floats, bgr)
    scaled = Div (swapped, half)
    centred = Sub (scaled, one)
    planes = Transpose <perm = [0, 3, 1, 2]> (centred) }"""
TEXT = """g (float[n, 1, h, w] chances) => (uint8[n, 1, h, w] text) <float most = {255}> {
    levels = Mul (chances, most)
    text = Cast <to = 2> (levels) }"""
COLUMNS = """g (float[n, t, 6625] chances, uint8[n, 6625] allowed)
    => (int32[n, t] best, float[n, t] confidence, float[n, t, 54] latin) <int64[54] chosen = {LATIN}> {
    mask = Cast <to = 1> (allowed)
    row = Unsqueeze <axes = [1]> (mask)
    permitted = Mul (chances, row)
    total = ReduceSum <axes = [2]> (permitted)
    shares = Div (permitted, total)
    likeliest = ArgMax <axis = 2, keepdims = 0> (shares)
    best = Cast <to = 6> (likeliest)
    confidence = ReduceMax <axes = [2], keepdims = 0> (shares)
    latin = Gather <axis = 2> (shares, chosen) }"""


def wrapped(published, head):
    """The published graph between the released inputs and outputs."""
    header = f'<ir_version: {published.ir_version}, opset_import: ["" : {published.opset_import[0].version}]>'
    before, after = (onnx.parser.parse_model(header + text) for text in (PIXELS, head))
    before = onnx.compose.add_prefix(before, "in_", rename_inputs=False)
    graph = published.graph
    model = onnx.compose.merge_models(before, published, [("in_planes", graph.input[0].name)])
    return onnx.compose.merge_models(model, after, [(graph.output[0].name, "chances")])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, manifest = tmp_path_factory.mktemp("format1"), json.loads(MANIFEST.read_text())
    detector, recognizer = (onnx.load(WEIGHTS / f"ch_PP-OCRv4_{x}_mobile.onnx") for x in ("det", "rec"))  # fmt: skip
    alphabet = recognizer.metadata_props[0].value.removesuffix("\n").split("\n")
    letters = "abcdefghijklmnopqrstuvwxyz"
    latin = [0, *(alphabet.index(x) + 1 for x in letters + letters.upper()), len(alphabet) + 1]
    manifest["networks"]["recognizer"]["labels"] = alphabet
    (folder / "manifest.json").write_text(json.dumps(manifest))
    graphs = {
        "detector": (wrapped(detector, TEXT), "pixels:1,-1,-1,3", [1, 2]),
        "recognizer": (
            wrapped(recognizer, COLUMNS.replace("LATIN", str(latin)[1:-1])),
            "pixels:-1,48,-1,3;allowed:-1,6625",
            [0, 2, 0],
        ),
    }
    for name, (graph, shapes, axes) in graphs.items():
        onnx.save(graph, folder / f"{name}.onnx")
        gears = np.array(manifest["networks"][name]["gears"])[:, axes]
        command = [
            "atc", "--framework=5", f"--model={name}.onnx", f"--output={name}", "--input_format=ND",
            "--soc_version=Ascend310P3", "--precision_mode_v2=cube_fp16in_fp32out", f"--input_shape={shapes}",
            f"--dynamic_dims={';'.join(','.join(map(str, gear)) for gear in gears)}",
        ]  # fmt: skip
        subprocess.run(command, cwd=folder, env=os.environ | npu_environment(), check=True)
    return folder


def test_its_om_files_read_a_page(folder):
    with fake_npu():
        assert text_read_with(folder, "om", png("Total 1,234.75")) == "Total 1,234.75"


@pytest.mark.slow
@pytest.mark.parametrize("runtime", ["om", "onnxruntime"])
def test_it_is_served_whole_and_left_as_it_was(folder, runtime):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    flags = [f"--runtime={runtime}", "--instances-per-device=1", "--weights-dir", folder]
    lines = ["copper window thunder", "Total 1,234.75"]
    with Running("serve", *flags, env=npu_environment()) as server:
        (page,) = server.post(png(*lines)).json()["pages"]
        digits = server.post(png("4821 copper"), characters="0123456789", min_confidence=0)
    assert page["text"] == "\n".join(lines) and "PP-OCRv4 reads alone" in server.log
    assert set(digits.json()["pages"][0]["text"]) <= set("0123456789 ") and "4821" in digits.text
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
