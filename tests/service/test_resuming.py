"""One bad page, or a connection that breaks, does not lose a document."""

import asyncio
import io
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import numpy as np
import pikepdf
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from ocrtet_client import AsyncClient, Client, Unavailable
from ocrtet_client.formats import FORMATS
from ocrtet_client.page_ranges import ranges_of, select_pages
from ocrtet_document.images import frames
from ocrtet_document.source import Source
from support.drawing import changed, document, encoded, sentences
from support.in_process import run_ocrtet

TEXTS = sentences(6, words=1)
SCAN = document(TEXTS)


def row_after(fault, row):
    """A fault that is a status turns the row into an error row."""
    if isinstance(fault, int):
        problem = {"status": fault, "code": "unavailable" if fault == 503 else "x", "detail": "no"}
        return json.dumps({"error": problem}).encode() + b"\n"
    return {None: row, "drop": b"", "double": row * 2, "cut": row[:20], "end": b""}[fault]


@contextmanager
def flaky_proxy(server, fail):
    """A proxy for the server. `fail(page)` may name a way to break the row of that page."""
    asked = []

    class Proxy(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(server.client.get(self.path).content)

        def do_POST(self):
            body = self.rfile.read(int(self.headers["content-length"]))
            reply = server.client.post(
                self.path, content=body, headers={"content-type": self.headers["content-type"]}
            )
            asked.append(httpx.URL(self.path).params.get("pages"))
            self.send_response(reply.status_code)
            self.send_header("X-Page-Count", reply.headers["x-page-count"])
            self.end_headers()
            for row in reply.content.splitlines(keepends=True):
                fault = fail(json.loads(row)["number"])
                self.wfile.write(row_after(fault, row))
                if fault not in (None, "drop", "double"):
                    return

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.05], daemon=True).start()
        yield f"http://127.0.0.1:{proxy.server_port}", asked
        proxy.shutdown()


def test_pages_goes_on_at_the_next_page(server):
    faults = {2: "cut", 5: 503, 6: "end"}
    with (
        flaky_proxy(server, lambda n: faults.pop(n, None)) as (url, asked),
        Client(url, retries=1) as client,
    ):
        pages = client.pages(io.BytesIO(SCAN), pages="5-,1-2")
        assert [page.text for page in pages] == TEXTS[:2] + TEXTS[4:]
    assert asked == ["5-,1-2", "2,5-6", "5-6", "6"]


def test_a_row_that_is_dropped_or_doubled_on_the_way_is_not_in_the_result(server):
    faults = {2: "drop", 4: "double"}
    with flaky_proxy(server, lambda n: faults.pop(n, None)) as (url, _), Client(url) as client:
        assert [page.text for page in client.pages(SCAN, pages="1-5")] == TEXTS[:5]


def test_it_gives_up_where_there_is_no_progress(server):
    async def read(url):
        async with AsyncClient(url, retries=1) as client:
            async for page in client.pages(SCAN, pages="1-2"):
                seen.append(page.number)

    seen = []
    with flaky_proxy(server, {2: "cut"}.get) as (url, asked), pytest.raises(Unavailable):
        asyncio.run(read(url))
    assert (seen, asked) == ([1], ["1-2", "2"])


def test_read_resumes_inside_a_file_and_writes_what_the_server_would(server, tmp_path):
    (scan := tmp_path / "scan.pdf").write_bytes(SCAN)
    faults, out = {5: 400}, tmp_path / "out"
    with flaky_proxy(server, lambda n: faults.pop(n, None)) as (url, asked):
        command = "read", scan, "--url", url, "--out", out, "--format", "hocr"
        assert run_ocrtet(*command).exit_code == 1 and asked[0] == "1"
        (journal,) = out.glob(".*.partial")
        journal.write_bytes(journal.read_bytes() + b'{"number": 5, "wid')
        asked.clear()
        assert run_ocrtet(*command).exit_code == 0
    assert select_pages(",".join(asked), 6, 6) == [4, 5, 6]
    assert sorted(path.name for path in out.iterdir()) == [".ocrtet-report.jsonl", "scan.pdf.hocr"]
    assert (out / "scan.pdf.hocr").read_bytes() == server.post(SCAN, format="hocr").content


def spoiled(format):
    """Three pages, of which the second cannot be read."""
    if format == "PDF":
        huge = [0, 0, 14_000, 14_000]
        return changed(document(TEXTS[:3]), lambda pdf: setattr(pdf.pages[1].obj, "MediaBox", huge))
    data = bytearray(document(TEXTS[:3], "TIFF", compression="tiff_deflate"))
    with Image.open(io.BytesIO(data)) as image:
        image.seek(1)
        data[image.tag_v2[273][0] : image.tag_v2[273][0] + 50] = bytes(50)
    return bytes(data)


@pytest.mark.parametrize(("kind", "code"), [("PDF", "image_too_large"), ("TIFF", "damaged_file")])
def test_a_bad_page_is_skipped_on_request_in_every_format(server, kind, code):
    data = spoiled(kind)
    problem = server.post(data, dpi=100).json()
    assert problem["code"] == code and problem["detail"].startswith("Page 2: ")
    replies = {name: server.post(data, dpi=100, format=name, on_error="skip") for name in FORMATS}
    pages = replies["json"].json()["pages"]
    assert [page["text"] for page in pages] == [TEXTS[0], "", TEXTS[2]]
    assert [[x["code"] for x in page["warnings"]] for page in pages] == [[], ["page_failed"], []]
    assert list(map(json.loads, replies.pop("ndjson").text.splitlines())) == pages
    assert {reply.headers["x-ocr-warnings"] for reply in replies.values()} == {"page_failed", "page_failed, no_tables"}  # fmt: skip
    assert len(pikepdf.open(io.BytesIO(replies["pdf"].content)).pages) == 3
    assert server.post(data, pipeline="absent", on_error="skip").status_code == 404


@given(st.sets(st.integers(1, 40), min_size=1))
def test_page_ranges_name_exactly_their_pages(numbers):
    assert select_pages(ranges_of(sorted(numbers)), 40, 40) == sorted(numbers)


@pytest.mark.parametrize(
    ("mode", "saving"),
    [
        ("L", {}),
        ("RGB", {"compression": "tiff_lzw"}),
        ("1", {"compression": "group4"}),
        ("L", {"big_tiff": True}),
        ("I;16B", {}),
    ],
)
def test_a_tiffs_page_is_the_same_when_opened_at_its_directory(tmp_path, mode, saving):
    first, *rest = (Image.effect_noise((40 + n, 30), 80).convert(mode) for n in range(4))
    (path := tmp_path / "a.tif").write_bytes(
        encoded(first, "TIFF", save_all=True, append_images=rest, **saving)
    )
    walked = Source(path, None, 10**6)
    indexed = frames.indexed(walked)
    assert len(indexed.directories) == indexed.count == 4
    for number in range(1, 5):
        assert np.array_equal(*(frames.decode_page(x, number).pixels for x in (walked, indexed)))
