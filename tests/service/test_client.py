"""The REST client against canned replies."""

import io
import json
import time

import pytest

from ocrtet_client import Client, DamagedFile, OcrError, Overloaded
from ocrtet_client.errors import StepDied
from ocrtet_client.exports import SUMMARY_HEADER
from ocrtet_client.page_ranges import COUNT_HEADER
from ocrtet_client.retries import Backoff
from support.web import serving

BUSY = (429, {"Retry-After": 7}, json.dumps(Overloaded("Busy.").problem()).encode())
PAGE = {
    "number": 1,
    "width": 1,
    "height": 1,
    "dpi": None,
    "angle": 0,
    "text": "a\u2028b",
    "lines": [],
}


def test_it_waits_as_long_as_it_is_told_and_gives_up_in_the_end(monkeypatch):
    pauses, answers = (
        [],
        [BUSY, (503, {}, b"<html>"), (200, {}, b'{"pages": []}'), BUSY, BUSY, BUSY],
    )
    monkeypatch.setattr(time, "sleep", pauses.append)
    with serving(lambda _: answers.pop(0)) as (url, _), Client(url, retries=2) as client:
        assert client.read(b"x").pages == []
        assert 7 <= pauses[0] < 9 and pauses[1] < 1
        with pytest.raises(Overloaded):
            client.read(b"x")
    assert not answers


def test_an_error_row_is_raised_after_the_pages_before_it():
    rows = [PAGE, {"error": DamagedFile("Page 2").problem()}]
    body = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()
    with serving(lambda _: (200, {"X-Page-Count": 2}, body)) as (url, _), Client(url) as client:
        pages = client.pages(b"x")
        assert next(pages).text == PAGE["text"]
        with pytest.raises(DamagedFile, match="Page 2"):
            next(pages)


def test_a_stream_that_does_not_say_how_long_it_is_is_refused():
    """Without the page count, a stream that was cut between two pages would look complete."""
    reply = 200, {}, json.dumps(PAGE).encode() + b"\n"
    with serving(lambda _: reply) as (url, asked), Client(url) as client, pytest.raises(OcrError, match="no X-Page-Count"):  # fmt: skip
        next(client.pages(b"x"))
    assert len(asked) == 1


def test_a_retry_sends_the_whole_upload_again():
    lengths = []

    def answer(_, headers):
        lengths.append(int(headers["Content-Length"]))
        return (200, {}, b'{"pages": []}') if lengths[1:] else (503, {"Retry-After": 0}, b"")

    with serving(answer, with_headers=True) as (url, _), Client(url, timeout=30) as client:
        assert client.read(io.BytesIO(bytes(100_000)), password="secret").pages == []
    assert lengths[0] == lengths[1] > 100_000


def test_a_page_that_kills_a_step_twice_is_not_sent_again():
    backoff = Backoff(retries=6)
    assert 6 <= backoff.pause_after(StepDied("first")) <= 7.5
    backoff.pause_after(Overloaded("in between"))
    with pytest.raises(StepDied, match="second"):
        backoff.pause_after(StepDied("second"))


def test_warnings_are_logged_once_for_each_document(caplog):
    warnings = [{"code": "unreadable_text", "detail": "A line was left out."}]
    pages = [json.dumps(PAGE | {"number": n, "warnings": warnings}) for n in (1, 2)]
    summary = json.dumps([warnings[0] | {"count": 2, "pages": [1, 2]}])
    answers = [
        (200, {}, f'{{"pages": [{",".join(pages)}]}}'.encode()),
        (200, {SUMMARY_HEADER: summary}, b"text"),
        (200, {COUNT_HEADER: 2}, "".join(page + "\n" for page in pages).encode()),
        (200, {}, json.dumps({"pages": [PAGE]}).encode()),
    ]
    with serving(lambda _: answers.pop(0)) as (url, _), Client(url) as client:
        client.read(b"x"), client.export(b"x", "text"), list(client.pages(b"x")), client.read(b"x")
    whole = "OCR warning unreadable_text on page 1, 2 (2 times): A line was left out."
    assert caplog.messages == [whole, whole, whole.replace(", 2 (2 times)", "")]
