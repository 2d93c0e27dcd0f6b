"""PDFs and TIFFs through the gateway: page order, passwords, damage and streams."""

import asyncio
import ctypes
import io
import json
import socket
import time
from contextlib import suppress
from functools import partial

import pikepdf
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ocrtet_client import BadInput, DamagedFile, TimedOut
from ocrtet_client.page_ranges import select_pages
from ocrtet_document.workers import Workers
from ocrtet_gateway.reading.options import ReadOptions
from running import wait_for
from support.drawing import changed, document, png, sentences, texts_of

TEXTS = sentences(9, words=2)


@pytest.mark.parametrize("format", ["PDF", "TIFF"])
def test_pages_come_in_order_at_the_scans_resolution(server, format):
    scan = document(TEXTS, format)
    pages = server.post(scan).json()["pages"]
    assert [(p["number"], p["text"]) for p in pages] == list(enumerate(TEXTS, 1))
    assert {(p["dpi"], p["width"], p["height"]) for p in pages} == {(100, 640, 160)}
    assert server.post(scan, pages="7,1-2", format="text").text == "\f".join(TEXTS[:2] + TEXTS[6:7])
    assert [json.loads(row) for row in server.post(scan, format="ndjson").iter_lines()] == pages


def test_dpi_and_rotate(server):
    turned = changed(document(TEXTS[:1]), lambda pdf: pdf.pages[0].rotate(90, relative=True))
    (page,) = server.post(turned, dpi=150).json()["pages"]
    assert (page["width"], page["height"], page["dpi"], page["angle"]) == (240, 960, 150, 90)


def test_a_locked_pdf(server):
    locked = changed(
        document(["top secret"]), encryption=pikepdf.Encryption(user="密码", owner="x")
    )

    def post(**more):
        return server.client.post("/ocr", files={"file": locked}, **more)

    assert [post(data=x).json()["code"] for x in ({}, {"password": "no"})] == [
        "password_required"
    ] * 2
    assert post(params={"password": "密码"}).json()["code"] == "invalid_options"
    assert texts_of(post(data={"password": "密码"})) == ["top secret"]
    assert texts_of(post(headers={"X-PDF-Password": "密码".encode()})) == ["top secret"]
    with pytest.raises(pikepdf.PasswordError):
        pikepdf.open(io.BytesIO(post(data={"password": "密码"}, params={"format": "pdf"}).content))


@pytest.mark.parametrize("format", ["PDF", "TIFF"])
def test_a_document_cut_short_is_refused_whole(server, format):
    scan = document(TEXTS, format)
    assert server.post(scan[: len(scan) * 2 // 3]).json()["code"] == "damaged_file"


def test_a_linearised_pdf_cut_short_is_refused_too(server):
    scan = changed(document(TEXTS), linearize=True)
    assert server.post(scan[: len(scan) * 2 // 3]).json()["code"] == "damaged_file"


def test_a_page_that_is_not_there_is_refused(server):
    assert "the file has 2" in server.post(document(TEXTS[:2]), pages="2-3").json()["detail"]


def test_a_failure_after_the_first_page_is_the_last_row(server):
    def enlarge(pdf):
        pdf.pages[1].MediaBox = [0, 0, 14_000, 14_000]

    reply = server.post(changed(document(TEXTS[:3]), enlarge), format="ndjson", dpi=100)
    first, last = map(json.loads, reply.iter_lines())
    assert (reply.status_code, first["text"]) == (200, TEXTS[0])
    assert last["error"]["code"] == "image_too_large" and "Page 2" in last["error"]["detail"]


@pytest.mark.parametrize("format", ["ndjson", "json"])
def test_a_long_document_starves_nobody_and_stops_when_its_caller_leaves(server, format):
    long = changed(
        document(TEXTS[:1]), lambda pdf: [pdf.pages.append(pdf.pages[0]) for _ in range(499)]
    )
    before = server.metric("pages_total")

    host, port = server.url.removeprefix("http://").split(":")
    with socket.create_connection((host, int(port))) as caller:
        head = f"POST /ocr?format={format} HTTP/1.1\r\nHost: {host}\r\nContent-Length: {len(long)}\r\n\r\n"
        caller.sendall(head.encode() + long)
        wait_for(lambda: server.metric("pages_in_flight") > 1)
        assert texts_of(server.post(png("next please"))) == ["next please"]
    wait_for(lambda: server.metric("pages_in_flight") == server.metric("bytes_in_flight") == 0)
    assert server.metric("pages_total") - before < 100


def test_a_renderer_that_crashes_or_hangs_fails_only_its_own_call():
    async def calls():
        workers = Workers(3, seconds=2)
        unhurried = partial(workers.run, pages=1000)  # each page adds to the time limit
        calls = unhurried(ctypes.string_at, 0), workers.run(time.sleep, 60), unhurried(abs, -1)
        together = await asyncio.gather(*calls, return_exceptions=True)
        return [*map(type, together), await unhurried(abs, -2)]

    assert asyncio.run(calls()) == [DamagedFile, TimedOut, int, 2]


@given(st.lists(st.tuples(st.integers(1, 30), st.integers(0, 9)), min_size=1))
def test_page_ranges_select_each_page_once(ranges):
    text = ", ".join(f"{a}-{a + more}" if more else str(a) for a, more in ranges)
    assert select_pages(text, 40, 40) == sorted(
        {n for a, more in ranges for n in range(a, a + more + 1)}
    )


@given(st.text("0123456789-, x٣²"))
def test_any_page_range_is_pages_or_bad_input(text):
    with suppress(BadInput):
        assert set(select_pages(ReadOptions.parse({"pages": text}).pages, 50, 20)) <= set(
            range(1, 51)
        )
