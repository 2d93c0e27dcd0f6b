"""A slow file, a large body or a caller who misbehaves does not keep other callers waiting."""

import json
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image

import hazards
from running import Running, wait_for
from support.drawing import document, encoded, texts_of


@pytest.fixture(scope="module")
def gateway(server):
    flags = "--request-timeout=8", "--drain-timeout=0.5", "--max-pages-in-flight=6"
    with Running("gateway", "--triton", server.grpc, *flags) as running:
        yield running


@pytest.mark.slow
def test_slow_pdfs_leave_a_renderer_for_others_and_time_out_as_the_servers_fault(gateway):
    slow = hazards.slow_pdf(fills=400_000)
    with ThreadPoolExecutor() as pool:
        replies = [pool.submit(gateway.post, slow) for _ in range(2)]
        wait_for(lambda: gateway.metric("pages_in_flight") >= 2)
        assert texts_of(gateway.post(document(["quick"]))) == ["quick"]
        assert not any(reply.done() for reply in replies)
    assert [reply.result().json()["code"] for reply in replies] == ["timed_out"] * 2
    gateway.post(b"no image")
    assert gateway.metric('errors_total{code="timed_out",fault="server"}') == 2
    assert gateway.metric('errors_total{code="unsupported_format",fault="caller"}') == 1


@pytest.mark.slow
def test_the_upload_of_a_caller_who_stops_reading_is_freed_at_the_deadline(gateway):
    with hazards.caller_who_never_reads(gateway):
        wait_for(lambda: gateway.metric("bytes_in_flight"))
        wait_for(lambda: not gateway.metric("bytes_in_flight"), 60)
    assert gateway.metric('errors_total{code="reply_not_read",fault="caller"}') == 1


def test_callers_who_outlast_the_drain_are_told_to_try_again(gateway):
    long = document(["page"] * 200)
    with (
        ThreadPoolExecutor() as pool,
        gateway.client.stream("POST", "/ocr?format=ndjson", content=long) as stream,
    ):
        whole = pool.submit(gateway.post, long)
        wait_for(lambda: gateway.metric("bytes_in_flight") > 1.5 * len(long))
        gateway.process.send_signal(signal.SIGTERM)
        *pages, last = map(json.loads, stream.iter_lines())
    assert pages and last["error"]["code"] == whole.result().json()["code"] == "unavailable"
    assert (whole.result().status_code, "retry-after" in whole.result().headers) == (503, True)
    assert gateway.process.wait(30) == 0 and "Traceback" not in gateway.log


def test_a_large_reply_arrives_whole(server):
    noise = encoded(Image.effect_noise((1200, 1200), 90), "JPEG")
    reply = server.post(noise, format="pdf", mode="detect", detect_scale=0.05)
    assert len(noise) > 600_000 and noise in reply.content
