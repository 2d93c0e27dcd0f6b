"""The drop-in APIs, also compared with the real servers that they stand in for."""

import base64
import io
import os
import shutil
import sys
from contextlib import contextmanager, suppress

import httpx
import psutil
import pytest
import yaml
from PIL import Image, ImageDraw

from ocrtet_server.config import WeightsConfig
from ocrtet_server.weights.catalogue import MODELS
from ocrtet_server.weights.prepare import prepared
from running import free_port, wait_for
from support.drawing import document, draw, encoded, png
from support.places import WEIGHTS, shared, tool

IMAGE = png("Harbour", "Window")


def b64(data):
    return base64.b64encode(data).decode()


def shape(value, path=""):
    """The paths and types in some JSON, without its values."""
    if isinstance(value, dict):
        return {found for key, item in value.items() for found in shape(item, f"{path}.{key}")}
    return (
        shape(value[0], f"{path}[]")
        if isinstance(value, list)
        else {f"{path}: {type(value).__name__}"}
    )


@contextmanager
def real_server(folder, arguments, tmp_path):
    port = free_port()
    env = os.environ | {
        "PYTHONPATH": str(folder),
        "ORT_DISABLE_TELEMETRY": "1",
        "PADDLE_PDX_DISABLE_MODEL_SOURCE_CHECK": "True",
        "PADDLE_PDX_CACHE_HOME": str(tmp_path),
    }
    command = [
        sys.executable,
        "-m",
        *map(str, arguments),
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
    ]
    process = psutil.Popen(command, env=env, cwd=tmp_path)
    with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False) as client:

        def answers():
            assert process.poll() is None
            with suppress(httpx.TransportError):
                return client.get("/openapi.json")

        try:
            wait_for(answers)
            yield client
        finally:
            process.kill()
            process.wait()


@pytest.mark.slow
def test_rapidocr_replies_have_the_real_servers_shape(server, tmp_path):
    requests = [{"files": {"image_file": IMAGE}}, {"data": {"image_data": b64(IMAGE)}}]
    with real_server(tool("rapidocr-api"), ["uvicorn", "rapidocr_api.main:app"], tmp_path) as real:
        assert server.client.get("/compat/rapidocr/").json() == real.get("/").json()
        for request in requests:
            ours = server.client.post("/compat/rapidocr/ocr", **request).json()
            assert shape(ours) == shape(real.post("/ocr", **request).json())
            assert [line["rec_txt"] for line in ours.values()] == ["Harbour", "Window"]


def paddlex_pipeline(folder):
    config = WeightsConfig(weights_dir=WEIGHTS, cache_dir=WEIGHTS / "cache")
    (folder / "det").mkdir()
    shutil.copy(WEIGHTS / MODELS["ppocr-v4"].detector.name, folder / "det/inference.onnx")
    normalize = {"mean": [0.5] * 3, "std": [0.5] * 3, "scale": "1./255.", "order": "hwc"}
    operations = [
        {"DetResizeForTest": {"resize_long": 960}},
        {"NormalizeImage": normalize},
        {"ToCHWImage": None},
    ]
    detector = {
        "Global": {"model_name": "PP-OCRv4_mobile_det"},
        "PreProcess": {"transform_ops": operations},
        "PostProcess": {"name": "DBPostProcess"},
    }
    (folder / "det/inference.yml").write_text(yaml.safe_dump(detector))
    recognizer = prepared("paddlex_recognizer", config) / "paddlex"
    modules = {
        "TextDetection": {"model_name": "PP-OCRv4_mobile_det", "model_dir": str(folder / "det")},
        "TextRecognition": {"model_name": "PP-OCRv4_mobile_rec", "model_dir": str(recognizer)},
    }
    pipeline = {
        "pipeline_name": "OCR",
        "text_type": "general",
        "engine": "onnxruntime",
        "use_doc_preprocessor": False,
        "use_textline_orientation": False,
        "SubModules": modules,
    }
    (folder / "OCR.yaml").write_text(yaml.safe_dump(pipeline))
    return folder / "OCR.yaml"


@pytest.mark.slow
def test_paddlex_replies_have_the_real_servers_shape(server, tmp_path):
    plain = {
        "visualize": False,
        "textRecScoreThresh": 0.5,
        "useDocOrientationClassify": False,
        "useTextlineOrientation": False,
    }
    bodies = [
        {"file": b64(IMAGE), "fileType": 1, "returnWordBox": True, "logId": "mine", **plain},
        {"file": b64(document(["first", "second"])), "fileType": 0, **plain},
        {"file": b64(b"junk"), "fileType": 1},
        {},
    ]
    arguments = ["paddlex", "--serve", "--device", "cpu", "--pipeline"]
    with real_server(tool("paddlex"), [*arguments, paddlex_pipeline(tmp_path)], tmp_path) as real:
        assert shape(server.client.get("/compat/paddlex/health").json()) == shape(
            real.get("/health").json()
        )
        for body in bodies:
            ours, theirs = (
                server.client.post("/compat/paddlex/ocr", json=body),
                real.post("/ocr", json=body),
            )
            assert ours.status_code == theirs.status_code
            assert shape(ours.json()) ^ shape(theirs.json()) == set()
    reply = server.client.post("/compat/paddlex/ocr", json=bodies[0]).json()
    texts = reply["result"]["ocrResults"][0]["prunedResult"]["rec_texts"]
    assert (reply["logId"], texts) == ("mine", ["Harbour", "Window"])


def test_paddlex_gives_its_pictures_unless_told_not_to(server):
    def pictures(**more):
        reply = server.client.post("/compat/paddlex/ocr", json={"file": b64(IMAGE), **more}).json()
        (page,) = reply["result"]["ocrResults"]
        return {k: Image.open(io.BytesIO(base64.b64decode(x))) for k, x in page.items() if k != "prunedResult"}  # fmt: skip

    found = pictures()
    assert list(found) == ["ocrImage", "docPreprocessingImage", "inputImage"]
    assert {(x.format, x.size) for x in found.values()} == {("JPEG", Image.open(io.BytesIO(IMAGE)).size)}  # fmt: skip
    assert found["ocrImage"].tobytes() != found["inputImage"].tobytes()
    assert list(pictures(useDocOrientationClassify=False)) == ["ocrImage", "inputImage"]
    assert pictures(visualize=False) == {}


def test_paddlex_classification(server, resnet):
    photo = next(shared("data/photos").glob("*coffee*"), None) or next(
        shared("data/photos").glob("*espresso*")
    )
    body = {"image": b64(photo.read_bytes()), "topk": 2}
    found = server.client.post("/compat/paddlex/image-classification", json=body).json()["result"]
    assert len(found["categories"]) == 2 and found["categories"][0]["id"] in (967, 968)


def test_rapidocr_reads_a_file_or_base64_and_its_switches_choose_the_stages(server):
    def post(**request):
        return server.client.post("/compat/rapidocr/ocr", **request).json()

    def texts(**request):
        return [line["rec_txt"] for line in post(**request).values()]

    assert texts(files={"image_file": IMAGE}) == ["Harbour", "Window"]
    assert texts(data={"image_data": b64(IMAGE), "use_rec": "False", "use_cls": ""}) == ["", ""]
    assert texts(data={"image_data": b64(png("Harbour")), "use_det": "0"}) == ["Harbour"]
    for switches in ({"use_det": "maybe"}, {"use_det": "off", "use_rec": "no"}):
        assert post(files={"image_file": IMAGE}, data=switches)["code"] == "invalid_options"
    assert post(files={"image_file": document(["one", "two"])})["code"] == "bad_input"


def test_paddlex_reads_every_page_and_wraps_results_and_errors_in_its_envelope(server):
    def post(data):
        body = {"file": b64(data), "logId": "mine", "visualize": False}
        return server.client.post("/compat/paddlex/ocr", json=body).json()

    reply = post(document(["first", "second"]))
    texts = [page["prunedResult"]["rec_texts"] for page in reply["result"]["ocrResults"]]
    assert (reply["logId"], reply["errorCode"], texts) == ("mine", 0, [["first"], ["second"]])
    assert post(b"junk").keys() == {"logId", "errorCode", "errorMsg"}
    assert post(b"junk")["errorCode"] == 422


def test_the_drop_ins_pass_warnings_on_and_filter_only_when_asked(server):
    image = draw(["Harbour", "Window"])
    ImageDraw.Draw(image).line((30, 43, 132, 43), "black", 2)
    data = encoded(image)

    def paddlex(**more):
        reply = server.client.post("/compat/paddlex/ocr", json={"file": b64(data), **more})
        return reply.json()["result"]["ocrResults"][0]

    assert [warning["code"] for warning in paddlex()["warnings"]] == ["struck_out_text"]
    assert paddlex()["prunedResult"]["text_rec_score_thresh"] == 0
    assert len(paddlex()["prunedResult"]["rec_texts"]) == 2
    assert "Harbour" not in paddlex(textRecScoreThresh=1)["prunedResult"]["rec_texts"]
    reply = server.client.post("/compat/rapidocr/ocr", files={"image_file": data})
    assert (list(reply.json()), reply.headers["X-OCR-Warnings"]) == (["0", "1"], "struck_out_text")
