import json
import time

import pytest

from ocrtet_client import Client, DamagedFile, Overloaded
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
    with serving(lambda _: (200, {}, body)) as (url, _), Client(url) as client:
        pages = client.pages(b"x")
        assert next(pages).text == PAGE["text"]
        with pytest.raises(DamagedFile, match="Page 2"):
            next(pages)
