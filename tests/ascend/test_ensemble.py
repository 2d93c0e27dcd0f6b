"""The whole ensemble in real Triton, in each of the ways in which it reaches an NPU."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest
from onnxruntime import InferenceSession
from tritonclient.utils import InferenceServerException

from ocrtet.graphs.editor import Editor
from ocrtet.weights.manifest import Manifest
from ocrtet_ocr.networks.gears import recognizer_gears
from ocrtet_ocr.networks.profiles import V4, V6_BESIDE_V4
from ocrtet_server.repository.add_model import ModelRequest, write_model
from ocrtet_server.repository.models import read_model
from running import Running, wait_for
from support.drawing import png, sentences, texts_of
from support.in_process import run_ocrtet
from support.npu import npu_environment
from support.pdfs import pdf, pixels_of, table
from support.places import ROOT, python_path, tool
from support.scoring import served_f1
from support.triton import ask, infer


@pytest.mark.slow
def test_om_on_two_devices(converted, tmp_path):
    environment = npu_environment() | {"FAKE_NPU_LOG": tmp_path / "npu.log"}
    arguments = ["--runtime=om", "--devices=0,1", "--weights-dir", converted]
    arguments += ["--load=ocr_structure"]  # so that every instance loads the structure networks

    def events(kind):
        rows = (tmp_path / "npu.log").read_text().splitlines()
        return [event for event in map(json.loads, rows) if event["event"] == kind]

    def devices_that_ran_batches():
        return {event["device"] for event in events("run") if event["shape"][0] > 1}

    with Running("serve", *arguments, env=environment) as server:
        lines = sentences(12, words=1)
        with ThreadPoolExecutor(6) as pool:
            assert [texts_of(x)[0] for x in pool.map(lambda x: server.post(png(x)), lines)] == lines
        statement = (ROOT / "docs/statement.png").read_bytes()
        reply = server.post(statement, format="csv")
        assert "\nCard sales,,642.25," in reply.text and "X-OCR-Warnings" not in reply.headers
        # Triton chooses the instance, so it takes a few pages until each device has had one.
        page = png(*["4821"] * 4)
        wait_for(lambda: server.post(page).is_success and devices_that_ran_batches() == {0, 1})
        assert "`ocrtet convert` again" in server.post(page, language="ru").json()["detail"]
        server.drain()
    # The recognisers have two inputs. The detector and the four structure networks have one.
    expected = [(inputs, device) for inputs in (1, 1, 1, 1, 1, 2, 2) for device in (0, 1)] * 2
    for kind in ("load", "free"):
        assert sorted((x["inputs"], x["device"]) for x in events(kind)) == sorted(expected)


def test_om_reads_real_pages_as_the_cpu_does(converted, few_pages, default_f1):
    arguments = ["--runtime=om", "--devices=1", "--weights-dir", converted]
    with Running("serve", *arguments, env=npu_environment()) as server:
        assert served_f1(few_pages, server) == pytest.approx(default_f1, abs=0.5)


def in_half_precision(model):
    """Round every weight and every operator's result to fp16, saturating as the NPU does."""
    values = onnx.shape_inference.infer_shapes(model).graph.value_info
    floats = {v.name for v in values if v.type.tensor_type.elem_type == onnx.TensorProto.FLOAT}
    graph = Editor(model)
    for name, value in graph.constants.items():
        if value.dtype == np.float32:
            graph.constants[name] = value.astype(np.float16).astype(np.float32)
    rounded = [node for node in graph.nodes if node.output[0] in floats]
    assert len(rounded) > 100
    for node in rounded:
        name, node.output[0] = node.output[0], f"{node.output[0]}_exact"
        clipped = graph.add("Clip", node.output[0], graph.constant(-65504), graph.constant(65504))
        half = graph.add("Cast", clipped, to=onnx.TensorProto.FLOAT16)
        graph.add("Cast", half, output=name, to=onnx.TensorProto.FLOAT)
    return graph.build(model.graph.input, model.graph.output)


def test_accuracy_holds_in_fp16(converted, few_pages, default_f1, tmp_path):
    folder = shutil.copytree(converted, tmp_path / "half")
    manifest = Manifest.read(folder)
    for name in manifest.networks:
        onnx.save(in_half_precision(onnx.load(folder / f"{name}.onnx")), folder / f"{name}.onnx")
    # Batches without padding are quicker here.
    manifest.networks["recognizer"].gears = recognizer_gears(V4)
    manifest.networks["recognizer_v6"].gears = recognizer_gears(V6_BESIDE_V4)
    manifest.write(folder)
    with Running("serve", "--runtime=onnxruntime", "--weights-dir", folder) as server:
        assert served_f1(few_pages, server) == pytest.approx(default_f1, abs=0.5)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["table_detector", "table_structure"])
def test_table_transformer_finds_the_same_in_fp16(converted, name):
    rows = [["Item", "Town", "Due"], *([f"Crate {n}", "Harbury", f"{n}.50"] for n in range(5))]
    page = pixels_of(pdf(table(rows)), 72)[:, :608]
    pixels = np.pad(page, ((0, 8), (0, 0), (0, 0)), mode="edge") if "det" in name else page[140:300]
    exact = onnx.load(converted / f"{name}.onnx")
    sessions = [InferenceSession(exact.SerializeToString())]
    sessions.append(InferenceSession(in_half_precision(exact).SerializeToString()))
    (scores, boxes), (half_scores, half_boxes) = (x.run(None, {"pixels": pixels[None]}) for x in sessions)  # fmt: skip
    found = scores.max(axis=2) > 0.9
    assert found.any() and half_scores[found] == pytest.approx(scores[found], abs=0.02)
    assert half_boxes[found] == pytest.approx(boxes[found], abs=0.005)


@pytest.mark.slow
def test_the_steps_call_npu_ge_models_by_name(tmp_path):
    out, stand_ins = tmp_path / "ge", tmp_path / "stand-ins"
    assert run_ocrtet("convert", "--backend=npu_ge", "--devices=0,1", "--out", out).exit_code == 0
    model = read_model(out / "repository/recognizer_ge")
    assert (model.config.backend, model.parameter("device_ids")) == ("npu_ge", "0,1")
    assert model.parameter("graph.ge.inputShape") == "pixels:-1,48,-1,3;allowed:-1,6625"
    for file in out.glob("repository/*/1/model.onnx"):
        write_model(ModelRequest(file, max_batch_size=0), stand_ins)
    with Running(
        "serve", "--runtime=triton", "--weights-dir", out, "--repository", stand_ins
    ) as server:
        assert texts_of(server.post(png("through the backend"))) == ["through the backend"]
        assert "reads alone" not in server.log
        reply = server.post((ROOT / "docs/statement.png").read_bytes(), format="csv")
        assert "\nCard sales,,642.25," in reply.text and "X-OCR-Warnings" not in reply.headers
        assert ask(server, "models/recognizer_ge/stats")["model_stats"][0]["execution_count"] > 0


@pytest.mark.slow
def test_resnet50_gives_the_same_logits_on_om(server, resnet, converted, tmp_path):
    out = shutil.copytree(converted, tmp_path / "om")
    done = run_ocrtet("convert", "--out", out, "--network=resnet50", env=npu_environment())
    assert done.exit_code == 0
    batch = np.random.default_rng(0).random((3, 3, 224, 224), np.float32)
    expected = infer(server, "resnet50", {"INPUT": batch}, "http").as_numpy("OUTPUT")
    arguments = [
        "--runtime=om",
        "--weights-dir",
        out,
        "--load=resnet50",
        "--instances-per-device=1",
    ]
    with Running("serve", *arguments, env=npu_environment()) as on_npu:
        assert "resnet50: resnet50 on om" in on_npu.log
        logits = infer(on_npu, "resnet50", {"INPUT": batch}).as_numpy("OUTPUT")
    assert logits.shape == (3, 1000) and np.abs(logits - expected).max() < 0.01


@pytest.mark.slow
def test_ocr_npu_with_real_paddlex(tmp_path):
    line = png("Harbour", at=(8, 4))
    (tmp_path / "allowed").mkdir()
    for path in (tmp_path / "allowed/行.png", tmp_path / "outside.png"):
        path.write_bytes(line)
    (tmp_path / "allowed/link.png").symlink_to(tmp_path / "outside.png")
    environment = {"PYTHONPATH": python_path(tool("paddlex")), "PADDLE_PDX_CACHE_HOME": tmp_path}

    def read(value):
        result = infer(server, "ocr_npu", {"INPUT_IMAGE": np.array([value], object)})
        return json.loads(result.as_numpy("OUTPUT_JSON")[0].decode())

    with Running(
        "serve", "--load=ocr_npu", "--image-folder", tmp_path / "allowed", env=environment
    ) as server:
        ((((text, score),),),) = read(line)
        assert text == "Harbour" and 0.9 < float(score) <= 1 and isinstance(score, str)
        assert read(bytes(tmp_path / "allowed/行.png")) == read(line)
        for path in ("outside.png", "allowed/../outside.png", "allowed/link.png"):
            with pytest.raises(InferenceServerException, match="no such file in"):
                read(bytes(tmp_path / path))
