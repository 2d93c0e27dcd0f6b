"""REST, gRPC, HTTP, the clients and the command line give the same pages and errors."""

import asyncio
import io
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image
from tritonclient.utils import InferenceServerException

import ocrtet_client as api
from support.drawing import document, draw, encoded, png, sentences, texts_of
from support.in_process import run_ocrtet
from support.places import ROOT
from support.triton import infer, largest_batch

LINES = sentences(3)
IMAGE = png(*LINES)


def test_every_interface_gives_the_same_page(server, tmp_path):
    (tmp_path / "页 1.png").write_bytes(IMAGE)
    (page,) = server.post(IMAGE).json()["pages"]
    assert page["text"] == "\n".join(LINES)
    assert set(page) == {"number", "width", "height", "dpi", "angle", "text", "lines", "extras", "model", "warnings"}  # fmt: skip
    assert (page["model"], page["warnings"]) == ("ppocr-v4, ppocr-v6-small", [])
    assert server.client.post("/ocr", content=IMAGE).json()["pages"] == [page]
    assert server.client.post("/ocr", files={"file": (None, IMAGE)}).json()["pages"] == [page]
    assert server.post(IMAGE, format="text").text == page["text"]
    for protocol in ("grpc", "http"):
        result = infer(server, "ocr", {"IMAGE": IMAGE}, protocol).as_numpy("RESULT")
        assert result.shape == (1, 1) and json.loads(result.item()) == page
        script = [
            ROOT / f"clients/{protocol}_example.py",
            tmp_path / "页 1.png",
            getattr(server, protocol),
        ]
        assert subprocess.check_output([sys.executable, *script], text=True) == page["text"] + "\n"
    done = run_ocrtet("read", tmp_path / "页 1.png", "--format", "json", "--url", server.url)
    assert (json.loads(done.stdout)["pages"], done.stderr) == ([page], "")


@pytest.mark.parametrize("size", [(1, 1), (900, 700)])
def test_a_blank_image_has_no_lines(server, size):
    (page,) = server.post(encoded(Image.new("L", size, 255))).json()["pages"]
    assert (page["lines"], page["text"], page["angle"]) == ([], "", 0)


@pytest.mark.parametrize(
    ("data", "query", "status", "code"),
    [
        (b"", {}, 400, "empty_file"),
        (IMAGE[:2000], {}, 422, "damaged_file"),
        (b"<html>", {}, 415, "unsupported_format"),
        (IMAGE, {"colour": "red"}, 400, "invalid_options"),
        (IMAGE, {"min_confidence": "nan"}, 400, "invalid_options"),
    ],
    ids=["empty", "cut", "html", "unknown option", "bad value"],
)
def test_bad_input_is_refused_alike_over_rest_and_grpc(server, data, query, status, code):
    reply = server.post(data, **query)
    assert reply.headers["content-type"] == "application/problem+json"
    assert (reply.status_code, reply.json()["code"]) == (status, code)
    with pytest.raises(InferenceServerException, match=rf"INVALID_ARGUMENT.*\[{code}\]"):
        infer(server, "ocr", {"IMAGE": data, "OPTIONS": json.dumps(query).encode()})
    assert texts_of(server.post(png("still here"))) == ["still here"]


def test_other_mistakes_are_problems_too(server):
    replies = [
        server.client.get("/ocr"),
        server.client.get("/nowhere"),
        server.client.post("/ocr", files={"image": IMAGE}),
        server.client.post("/ocr", files=[("file", IMAGE), ("file", IMAGE)]),
        server.post(IMAGE, pipeline="absent"),
        server.post(IMAGE, pipeline="ocr_detect"),
    ]
    assert [(reply.status_code, reply.json()["code"]) for reply in replies] == [
        (405, "method_not_allowed"),
        (404, "not_found"),
        *[(400, "bad_input")] * 2,
        *[(404, "unknown_pipeline")] * 2,
    ]


@pytest.mark.parametrize("model", ["server", "server_v6"])
def test_different_requests_share_batches_and_a_bad_one_fails_alone(request, model):
    server = request.getfixturevalue(model)
    images = [encoded(draw(sentences(1 + n % 4, 1 + n % 5, n), 20 + n)) for n in range(12)]
    alone = [server.post(image).json()["pages"][0] for image in images]
    images.insert(5, IMAGE[:500])

    def read(image):
        try:
            return json.loads(infer(server, "ocr", {"IMAGE": image}).as_numpy("RESULT").item())
        except InferenceServerException as error:
            return error.status()

    with ThreadPoolExecutor(len(images)) as pool:
        assert list(pool.map(read, images)) == [
            *alone[:5],
            "StatusCode.INVALID_ARGUMENT",
            *alone[5:],
        ]
    assert min(largest_batch(server, step) for step in ("ocr_detect", "ocr_recognize")) > 1


def test_openapi_lists_every_option(server):
    operation = server.client.get("/openapi.json").json()["paths"]["/ocr"]["post"]
    names = {parameter["name"] for parameter in operation["parameters"]}
    assert names >= {"format", "pages", "dpi", "pipeline", *api.Options.model_fields}


def test_the_clients(server, tmp_path):
    (path := tmp_path / "a.png").write_bytes(IMAGE)
    scan, text = document(["first page", "second page"]), "\n".join(LINES)
    with api.Client(server.url) as rest, api.GrpcClient(server.grpc) as grpc:
        assert {rest.read(x).text for x in (path, str(path), IMAGE, io.BytesIO(IMAGE))} == {text}
        assert [page.text for page in rest.pages(scan)] == ["first page", "second page"]
        assert rest.read(scan, pages="2").pages[0].number == 2
        detect = api.Options(mode="detect")
        assert grpc.read(path, detect) == rest.read(path, detect).pages[0] != grpc.read(path)
        for client in (rest, grpc):
            with pytest.raises(api.DamagedFile):
                client.read(IMAGE[:900])

    async def read():
        async with api.AsyncClient(server.url) as rest, api.AsyncGrpcClient(server.grpc) as grpc:
            with pytest.raises(api.EmptyFile):
                await rest.read(b"")
            pages = [page async for page in rest.pages(path)]
            return [pages[0].text, (await rest.read(path)).text, (await grpc.read(path)).text]

    assert asyncio.run(read()) == [text] * 3
