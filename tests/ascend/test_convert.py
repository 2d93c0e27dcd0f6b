import json
import platform
import re
import shutil

import numpy as np
import onnx
import pytest

from ocrtet import Placement, open_network
from ocrtet.weights.manifest import Manifest
from ocrtet_client import SetupError
from ocrtet_server.ascend.float_input import take_floats
from ocrtet_server.repository.add_model import ModelRequest, write_model
from ocrtet_server.repository.models import read_model
from support.drawing import png
from support.graphs import channel_means, save_graph
from support.in_process import run_ocrtet
from support.npu import npu_environment
from support.places import ROOT, ocrtet
from support.stages import text_read_with


def test_the_manifest_says_what_was_built_and_a_rerun_skips_it(converted):
    manifest = json.loads((converted / "manifest.json").read_text())
    entry = manifest["networks"]["recognizer"]
    assert (manifest["format"], entry["soc"], len(entry["labels"])) == (1, "Ascend310P3", 6623)
    assert entry["source_sha256"].startswith("48fc40f24f6d")
    assert sorted(path.name for path in converted.glob("*.om")) == [
        "detector.om",
        "layout.om",
        "recognizer.om",
        "recognizer_v6.om",
        "slanet.om",
        "table_detector.om",
        "table_structure.om",
    ]
    again = run_ocrtet("convert", "--out", converted, env=npu_environment())
    assert again.stderr.count("already built") == 7


def test_a_second_run_needs_no_card_and_a_first_shows_what_npu_smi_said(converted, tmp_path):
    busy = npu_environment() | {"FAKE_NPU_BUSY": 1}
    again = run_ocrtet("convert", "--out", converted, env=busy)
    assert again.exit_code == 0 and again.stderr.count("already built") == 7
    first = run_ocrtet("convert", "--out", tmp_path, env=busy)
    assert first.exit_code == 1 and "because the device is used" in first.stderr


def test_with_no_card_atc_gets_devlib_and_a_refusal_of_uint8_advises_float_input(tmp_path):
    env = npu_environment() | {"FAKE_NPUS": 0, "FAKE_ATC_FLOAT_ONLY": 1}
    command = ["convert", "--out", tmp_path / "om", "--soc=Ascend310P3"]
    assert "libascend_hal.so" in run_ocrtet(*command, env=env).stderr
    (devlib := tmp_path / f"cann/{platform.machine()}-linux/devlib").mkdir(parents=True)
    (devlib / "libascend_hal.so").touch()
    refused = run_ocrtet(*command, env=env | {"ASCEND_HOME_PATH": tmp_path / "cann"}).stderr
    assert "DT_UINT8" in refused and "add --float-input" in refused


@pytest.fixture(scope="module")
def with_float_input(tmp_path_factory):
    out, env = tmp_path_factory.mktemp("float"), npu_environment() | {"FAKE_ATC_FLOAT_ONLY": 1}
    assert run_ocrtet("convert", "--out", out, "--float-input", env=env).exit_code == 0
    return out


def test_networks_with_a_float_input_read_a_page(with_float_input, npu):
    assert text_read_with(with_float_input, "om", png("Total 12.75")) == "Total 12.75"


@pytest.mark.slow
def test_networks_with_a_float_input_read_a_table_in_triton(with_float_input):
    flags = ["--runtime=om", "--instances-per-device=1", "--weights-dir", with_float_input]
    statement = ROOT / "docs/statement.png"
    done = ocrtet("read", statement, "--format=csv", *flags, env=npu_environment())
    assert "\nCard sales,,642.25," in done.stdout, done.stderr


def test_a_float_input_also_suits_a_graph_that_computes_in_uint8(tmp_path):
    text = "g (uint8[4] x) => (uint8[4] y) { y = Identity(x) }"
    take_floats(model := onnx.load(save_graph(tmp_path / "g.onnx", text)))
    onnx.save(model, tmp_path / "g.onnx")
    network = open_network(tmp_path / "g.onnx", Placement("onnxruntime"))
    assert network.run(np.array([0, 1, 128, 255], np.float32))[0].tolist() == [0, 1, 128, 255]


def test_a_dry_run_needs_no_cann_and_writes_nothing(tmp_path):
    done = run_ocrtet("convert", "--out", tmp_path / "out", "--soc", "Ascend910B3", "--dry-run")
    assert "'--input_shape=pixels:-1,48,-1,3;allowed:-1,6625'" in done.stdout
    assert (
        "--dynamic_dims=1,56,1;4,56,4;16,56,16;" in done.stdout and not (tmp_path / "out").exists()
    )


def test_failures_say_what_to_do(tmp_path):
    assert "--soc" in run_ocrtet("convert", "--out", tmp_path).stderr
    assert "set_env.sh" in run_ocrtet("convert", "--out", tmp_path, "--soc", "Ascend310P3").stderr
    done = run_ocrtet(
        "convert", "--out", tmp_path, "--precision", "mixed_bfloat16", env=npu_environment()
    )
    assert (
        done.exit_code == 1 and "E10001: no bf16" in done.stderr and "detector.log" in done.stderr
    )
    done = run_ocrtet("convert", "--out", tmp_path, "--precision=origin", env=npu_environment())
    assert done.exit_code == 1 and "use --precision cube_fp16in_fp32out" in done.stderr


def test_serving_on_an_npu_without_om_files_says_to_convert(npu):
    done = run_ocrtet("read", __file__, "--runtime", "om")
    assert "Run `ocrtet convert --out DIR`" in done.stderr


def test_format_1_opens_and_a_newer_one_is_refused(tmp_path):
    entry = {"file": "detector.om", "gears": [[1, 320, 320, 3]], "soc": "Ascend310P3"}
    (tmp_path / "manifest.json").write_text(
        json.dumps({"format": 1, "networks": {"detector": entry}})
    )
    assert Manifest.read(tmp_path).networks["detector"].gears == [(1, 320, 320, 3)]
    (tmp_path / "manifest.json").write_text('{"format": 2, "networks": []}')
    with pytest.raises(SetupError, match="newer ocrtet"):
        Manifest.read(tmp_path)


def test_doctor_names_what_is_missing():
    done = run_ocrtet("doctor", "--runtime", "om", env={"OCRTET_WEIGHTS_DIR": ""})
    assert (
        done.exit_code == 1
        and "MISSING  driver" in done.stdout
        and "ok       libpython" in done.stdout
    )
    assert run_ocrtet("doctor", env={"OCRTET_WEIGHTS_DIR": ""}).exit_code == 0


@pytest.mark.slow
def test_doctor_runs_every_gear_and_notices_a_wrong_network(converted, npu, tmp_path):
    folder = shutil.copytree(converted, tmp_path / "om")
    manifest = Manifest.read(folder)
    for entry in manifest.networks.values():
        entry.gears = entry.gears[:2]
    manifest.write(folder)
    arguments = ["doctor", "--runtime", "om", "--weights-dir", folder]
    done = run_ocrtet(*arguments)
    assert done.exit_code == 0 and done.stdout.count("100.0%") == 12 + 7, done.stdout
    assert re.search(r"^recognizer on NPU 0 +100.0% +[\d.]+ lines/s$", done.stdout, re.MULTILINE)
    graph = onnx.load(folder / "detector.onnx")
    for tensor in (t for t in graph.graph.initializer if len(t.dims) == 4):
        tensor.raw_data = (onnx.numpy_helper.to_array(tensor) * 0.5).tobytes()
    onnx.save(graph, folder / "detector.onnx")
    done = run_ocrtet(*arguments)
    assert done.exit_code == 1 and "disagree; convert again with --precision cube_" in done.stdout


def for_ge(tmp_path, file, **request):
    write_model(ModelRequest(file, name="m", backend="npu_ge", **request), tmp_path)
    return read_model(tmp_path / "m")


def test_npu_ge_output_axes_are_named_from_the_inputs(tmp_path):
    graph = """g (float[?, 1, ?, ?] x) => (float[a, 1, b, c] y) {
        y = MaxPool <kernel_shape = [1, 2], strides = [1, 8]> (x) }"""
    model = for_ge(tmp_path, save_graph(tmp_path / "g.onnx", graph))
    dims = onnx.load(model.folder / "1/model.onnx").graph.output[0].type.tensor_type.shape.dim
    assert [dim.dim_param for dim in dims] == ["axis0", "", "axis2", "(axis3+6)/8"]
    assert not model.config.HasField("dynamic_batching")


def test_npu_ge_gears_must_cover_every_batch(tmp_path):
    file = channel_means(tmp_path / "g.onnx")
    with pytest.raises(SetupError, match=r"batches of \[2\]"):
        for_ge(tmp_path, file, gears="1,3,32,32;3,3,32,32")
    model = for_ge(tmp_path, file, gears="1,3,32,32;2,3,32,32", settings=["device_ids=2,3"])
    names = ["graph.ge.inputShape", "graph.ge.dynamicDims", "device_ids"]
    assert list(map(model.parameter, names)) == ["x:-1,3,32,32", "1;2", "2,3"]
    assert (model.config.max_batch_size, model.config.instance_group[0].count) == (2, 2)


def test_npu_ge_takes_a_frozen_tensorflow_graph_as_a_static_model(tmp_path):
    (tmp_path / "frozen.pb").write_bytes(b"opaque")
    model = for_ge(
        tmp_path, tmp_path / "frozen.pb", inputs=["in:0:FP32:1,8"], outputs=["out:0:FP32:1,2"]
    )
    assert (model.config.backend, model.parameter("static_model")) == ("npu_ge", "1")
    assert (
        model.config.input[0].name == "in:0"
        and (model.folder / "1/model.pb").read_bytes() == b"opaque"
    )
