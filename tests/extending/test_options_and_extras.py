"""Users' steps get options and networks of their own, and what they add reaches the caller."""

import json

import pytest

from ocrtet.weights.manifest import Manifest
from ocrtet_client import Client, GrpcClient, Options
from support.drawing import png
from support.in_process import run_ocrtet
from support.npu import npu_environment
from support.places import ocrtet
from support.triton import infer

IMAGE = png("copper window")
GIVEN = {"x_tenant": "北 & co", "x_max_words": "3"}


def test_options_for_steps_arrive_through_every_interface(extended):
    with Client(extended.url) as rest, GrpcClient(extended.grpc) as grpc:
        pages = [
            extended.post(IMAGE, pipeline="echoing", **GIVEN).json()["pages"][0],
            rest.read(IMAGE, Options(**GIVEN), pipeline="echoing").pages[0].model_dump(),
            rest.read(IMAGE, pipeline="echoing", **GIVEN).pages[0].model_dump(),
            grpc.read(IMAGE, Options(**GIVEN), "echoing").model_dump(),
        ]
        typed = grpc.read(IMAGE, Options(x_list=[1, None]), "echoing")
        as_text = rest.read(IMAGE, Options(x_list=[1, None]), pipeline="echoing").pages[0]
    flags = ["--format=json", "--pipeline", "echoing", "--url", extended.url, "--x-max-words", "3"]
    done = run_ocrtet("read", "-", *flags, input=IMAGE, env={"OCRTET_X_TENANT": "北 & co"})
    pages += json.loads(done.stdout)["pages"]
    assert [page["extras"]["given"] for page in pages] == [GIVEN] * 5
    assert typed.extras["given"] == {"x_list": [1, None]}
    assert as_text.extras["given"] == {"x_list": "[1, null]"}
    assert extended.post(IMAGE, y_tenant="a").json()["code"] == "invalid_options"


def test_an_ensemble_with_another_optional_input(extended):
    (page,) = extended.post(IMAGE, pipeline="echoing").json()["pages"]
    assert (page["text"], page["extras"]["hint"]) == ("copper window", None)
    result = infer(extended, "echoing", {"IMAGE": IMAGE, "HINT": b"given"}).as_numpy("RESULT")
    assert json.loads(result.item())["hint"] == "given"


@pytest.mark.parametrize("format", ["json", "ndjson"])
def test_keys_that_a_step_adds_are_under_extras(extended, format):
    reply = extended.post(IMAGE, pipeline="echoing", format=format).json()
    page = reply["pages"][0] if format == "json" else reply
    assert "given" not in page and page["extras"]["given"] == {}
    assert page["lines"][0]["extras"] == {"language": "en"}
    assert "extras" not in page["lines"][0]["words"][0]


def test_a_step_opens_its_own_network_and_the_catalogues_by_name(extended):
    (page,) = extended.post(png("copper", paper=(250, 240, 230), at=(40, 40)), pipeline="naming").json()["pages"]  # fmt: skip
    assert page["extras"]["named"] == {"means": [250, 240, 230], "model": "ppocr-v4"}


@pytest.mark.slow
def test_a_registered_network_is_converted_too(repository, hub, tmp_path):
    flags = ["convert", "--out", tmp_path, "--network", "means"]
    assert "Unknown network 'means'" in ocrtet(*flags, env=npu_environment()).stderr
    done = ocrtet(*flags, "--repository", repository, env=hub | npu_environment())
    assert done.returncode == 0, done.stderr
    entry = Manifest.read(tmp_path).networks["means"]
    assert (entry.file, entry.om_mode) == ("means.om", "static")
