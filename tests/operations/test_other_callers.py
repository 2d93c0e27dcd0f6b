"""A slow file, a large body or a caller who misbehaves keeps nobody else waiting."""

import base64
import json
import logging
import signal
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import parse_qsl, quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from starlette.datastructures import Headers

import hazards
from ocrtet_client import BadInput
from ocrtet_gateway import logs
from ocrtet_gateway.compat import files
from ocrtet_gateway.http import forms
from running import Running, wait_for
from support.drawing import document, encoded, texts_of


@pytest.fixture(scope="module")
def gateway(server):
    flags = "--request-timeout=8", "--drain-timeout=0.5", "--max-pages-in-flight=6"
    with Running("gateway", "--triton", server.grpc, *flags) as running:
        yield running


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


def test_a_caller_who_stops_reading_loses_its_room_at_the_deadline(gateway):
    with hazards.deaf_caller(gateway):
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


@given(st.binary(max_size=60), st.integers(1, 9), st.booleans(), st.booleans())
def test_base64_decodes_alike_wherever_the_pieces_end(data, piece, wrapped, padded):
    text = base64.urlsafe_b64encode(data).decode().rstrip("" if padded else "=")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(files, "_PIECE", piece)
        assert files.decode_base64("\r\n".join(text) if wrapped else text) == data
        for bad in ("QQ==" + "QUJD" * 3, "QUJD!", "QUJDé"):
            with pytest.raises(BadInput):
                files.decode_base64(bad)


@given(st.dictionaries(st.text(min_size=1), st.text(), max_size=4), st.integers(3, 9))
def test_an_encoded_form_decodes_alike_wherever_the_pieces_end(fields, piece):
    body = "&".join(f"{quote_plus(name)}={quote_plus(value)}" for name, value in fields.items())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(forms, "_PIECE", piece)
        found = forms.parse_form(Headers(), body.encode())
    assert found == {name: value.encode() for name, value in parse_qsl(body)}


def test_a_repeated_error_is_logged_ten_times_and_then_counted(monkeypatch):
    def record(text):
        return logging.makeLogRecord({"msg": text, "levelno": logging.ERROR})

    few = logs._FewRepeats()
    assert sum(few.filter(record("again")) for _ in range(500)) == 10 and few.filter(record("new"))
    monkeypatch.setattr(few, "_since", few._since - 61)
    assert few.filter(later := record("again")) and "490 more" in later.getMessage()
