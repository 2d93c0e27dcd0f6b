"""Steps and Tritons that die or hang are replaced, and no request is lost."""

import shutil
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import httpx
import pytest

import callers
import hazards
from ocrtet_client import Client, PageCrashed
from running import Running, wait_for
from support.drawing import document, png, sentences, texts_of


@pytest.fixture(scope="module")
def expected(_running_fragile):
    return [_running_fragile().post(data).content for data in callers.PAGES]


def test_killed_and_frozen_steps_are_replaced_alone_with_nothing_lost(fragile, expected):
    triton = fragile.triton()
    with callers.load(fragile, 2, expected) as outcomes:
        for step, how in (("ocr_recognize", signal.SIGKILL), ("ocr_detect", signal.SIGSTOP)):
            victim = fragile.stub(step)
            region = Path("/dev/shm", victim.cmdline()[2])
            callers.seconds_to_recover(fragile, victim, how)
            assert not victim.is_running()  # which a zombie would be
            assert fragile.post(callers.PAGES[0]).content == expected[0]
            assert not region.exists()
    assert set(outcomes) == {"answered"} and fragile.triton() == triton
    assert (
        "The step ocr_recognize died" in fragile.log and "The step ocr_detect hung" in fragile.log
    )


@pytest.mark.parametrize(
    "width", [hazards.CRASHING_WIDTH, pytest.param(hazards.HANGING_WIDTH, marks=pytest.mark.slow)]
)
def test_a_page_that_kills_a_step_fails_alone_and_is_then_refused_at_once(fragile, width):
    bad_page, texts = png("poison", canvas=(width, 90)), sentences(8, words=1)
    before = fragile.log.count("The step trap died")
    with ThreadPoolExecutor() as pool, Client(fragile.url) as client:
        others = pool.submit(fragile.post, document(texts), pipeline="trapped")
        with pytest.raises(PageCrashed, match="the step trap") as caught:
            client.read(bad_page, pipeline="trapped")
        assert texts_of(others.result()) == texts
        request = caught.value.detail.split()[-1].rstrip(".")
        assert f"A page of request {request} crashed the step trap" in fragile.log
        with pytest.raises(PageCrashed, match=request):
            client.read(bad_page, pipeline="trapped")
        (page,) = client.read(bad_page, pipeline="trapped", on_error="skip").pages
        assert (page.width, page.lines, page.warnings[0].code) == (width, [], "page_failed")
        assert client.read(png("healthy"), pipeline="trapped").text == "healthy"
    assert fragile.log.count("The step trap died") == before + 2


@pytest.mark.slow
def test_healing_works_during_a_flood_of_idle_connections(fragile, expected):
    logged = len(fragile.log)
    with hazards.idle_connections(fragile, 1100) as sockets:
        fragile.stub("ocr_postprocess").kill()
        wait_for(lambda: "The step ocr_postprocess is back" in fragile.log)
        sockets[-1].sendall(b"POST /ocr HTTP/1.1\r\nHost: never finished")
        with suppress(ConnectionResetError):
            assert sockets[-1].recv(1) == b""
    assert (
        httpx.post(
            f"{fragile.url}/ocr", content=callers.PAGES[0], timeout=60, trust_env=False
        ).content
        == expected[0]
    )
    assert "--max-connections" in fragile.log and "Too many open files" not in fragile.log
    assert len(fragile.log) - logged < 10_000


@pytest.mark.slow
def test_a_document_carries_on_when_the_run_folder_is_deleted(fragile):
    texts, triton = sentences(12, words=1), fragile.triton()
    with Client(fragile.url, retries=0) as client:
        pages = client.pages(document(texts))
        first = next(pages)
        shutil.rmtree(triton.cwd())
        assert [page.text for page in (first, *pages)] == texts
    assert callers.is_gone(triton) and "was deleted" in fragile.log


@pytest.mark.slow
def test_no_request_is_lost_when_one_of_two_tritons_is_killed(fragile, expected, server):
    tritons = ["--triton", server.grpc, "--triton", fragile.grpc.replace("127.0.0.1", "localhost")]
    with Running("gateway", *tritons) as gateway:
        wait_for(lambda: gateway.metric("tritons_ready") == 2)
        with callers.load(gateway, 4, expected) as outcomes:
            time.sleep(1)
            callers.seconds_to_recover(fragile, fragile.triton(), signal.SIGKILL)
    assert set(outcomes) == {"answered"} and "is not answering" in gateway.log
