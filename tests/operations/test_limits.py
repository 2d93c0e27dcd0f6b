"""Each limit is enforced and named. conftest.py has their values for the server `strict`."""

import socket
import ssl
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from PIL import Image
from tritonclient.grpc import InferenceServerClient
from tritonclient.utils import InferenceServerException

import fuzz
from ocrtet_client.triton import key_headers, request_inputs
from running import Running
from support.drawing import document, encoded, png, sentences, texts_of
from support.triton import infer


@pytest.mark.parametrize(
    ("data", "code", "flag"),
    [
        (bytes(300_000), "upload_too_large", "--max-upload-bytes"),
        (encoded(Image.new("1", (1001, 1000))), "image_too_large", "--max-pixels"),
        (png(*sentences(6)), "too_many_lines", "--max-lines"),
    ],
    ids=["bytes", "pixels", "lines"],
)
def test_a_limit_is_named_over_rest_and_grpc(strict, mutual_tls, data, code, flag):
    problem = strict.post(data).json()
    assert (problem["status"], problem["code"]) == (413, code) and flag in problem["detail"]
    with (
        InferenceServerClient(strict.grpc, **mutual_tls) as triton,
        pytest.raises(InferenceServerException, match=rf"INVALID_ARGUMENT.*\[{code}\].*{flag}"),
    ):
        triton.infer("ocr", request_inputs(data, None), headers=key_headers("key-one"))


def test_a_result_and_a_file_may_each_be_as_large_as_an_upload(strict):
    def export(format, **files):
        return strict.client.post("/export", params={"format": format}, files=files).status_code

    image = png("Total 42").ljust(200_000, b"\0")
    result = strict.post(image).content.ljust(200_000)
    assert export("pdf", result=result, file=image) == 200
    assert export("text", result=result + b" ") == 413


def test_a_chunked_body_is_counted_too(strict):
    assert strict.client.post("/ocr", content=iter([bytes(100_000)] * 3)).status_code == 413


def test_too_many_pages_is_a_refusal_and_a_pdf_is_fitted_to_the_pixel_limit(strict):
    scan = document(["page"] * 4)
    assert strict.post(scan).json()["code"] == "too_many_pages"
    assert texts_of(strict.post(scan, pages="2-")) == ["page"] * 3
    (page,) = strict.post(encoded(Image.new("1", (2000, 2000), 1), "PDF", resolution=200)).json()[
        "pages"
    ]
    assert (page["dpi"], page["width"]) == (99, 990)


def test_a_stalled_upload_is_cut_off(strict, certificates):
    tls = ssl.create_default_context(cafile=certificates.ca)
    address = "127.0.0.1", httpx.URL(strict.url).port
    with tls.wrap_socket(
        socket.create_connection(address, 30), server_hostname="localhost"
    ) as caller:
        caller.sendall(
            b"POST /ocr HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer key-one\r\n"
        )
        caller.sendall(b"Content-Length: 5000\r\n\r\nabc")
        assert caller.recv(100).startswith(b"HTTP/1.1 408")


def test_steps_drop_expired_work_and_the_gateway_names_its_limit(server):
    with pytest.raises(InferenceServerException, match=r"\[timed_out\].*ocr_preprocess"):
        infer(
            server,
            "ocr",
            {"IMAGE": png("late")},
            parameters={"deadline_ms": int(time.time() * 1000) - 1},
        )
    with Running("gateway", "--triton", server.grpc, "--request-timeout=0.001") as gateway:
        problem = gateway.post(png(*sentences(9))).json()
    assert (problem["status"], problem["code"]) == (408, "timed_out")
    assert "--request-timeout" in problem["detail"]


def test_overload_is_refused_and_changes_no_answer(strict):
    images = [png(*sentences(4, seed=n)) for n in range(4)]
    alone = [strict.post(image).content for image in images]
    with ThreadPoolExecutor(60) as pool:
        replies = list(pool.map(strict.post, images * 15))
    assert set(Counter(reply.status_code for reply in replies)) == {200, 429}
    for number, reply in enumerate(replies):
        assert (
            reply.content == alone[number % 4]
            if reply.is_success
            else "retry-after" in reply.headers
        )


@pytest.mark.parametrize("count", [50, pytest.param(200, marks=pytest.mark.slow)])
def test_mutated_requests_never_fail_the_service(server, count):
    triton, outcomes = server.triton().pid, list(fuzz.statuses(server, count))
    assert [(kind, status) for kind, status in outcomes if status >= 500] == []
    assert {200, 400, 422} <= {status for _, status in outcomes} and server.triton().pid == triton
