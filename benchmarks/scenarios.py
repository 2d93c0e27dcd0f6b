"""The scenarios of stress.py.

Each returns the outcomes of its requests and a remark. Its docstring is its title in the table.
"""

import base64
import json
import shutil
import signal
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import fuzz
import hazards
from callers import PAGES, load, seconds_to_recover
from ocrtet_client import Client
from running import Running, memory_of, wait_for
from samples import encoded, page

SCENARIOS = []
_SMALL = page((400, 160), 3)


def scenario(function):
    SCENARIOS.append(function)
    return function


def _count(outcomes, kind, is_as_expected):
    outcomes[kind if is_as_expected else "lost"] += 1


def _steady_load(setup, clients, expected, pages):
    start = time.monotonic()
    with load(setup.server, clients, expected, pages) as outcomes:
        time.sleep(setup.args.seconds)
    return outcomes, f"{outcomes['answered'] / (time.monotonic() - start):.1f} pages/s"


def _signals_under_load(setup, *series):
    server, times = setup.server, []
    with load(server, 4, setup.expected) as outcomes:
        for step, how in series:
            time.sleep(2)
            times.append(
                seconds_to_recover(server, server.stub(step) if step else server.triton(), how)
            )
        time.sleep(2)
    return outcomes, f"back in {', '.join(f'{seconds:.1f}' for seconds in times)} s"


def _memory_before_and_after(setup, data, pages):
    server, outcomes = setup.server, Counter()
    before, reply = memory_of(server.process), server.post(data)
    _count(
        outcomes,
        "answered",
        reply.is_success and sum(bool(x["text"]) for x in reply.json()["pages"]) == pages,
    )
    time.sleep(20)
    return outcomes, f"{before >> 20} MB before, {memory_of(server.process) >> 20} MB 20 s after"


@scenario
def posters(setup):
    """Three colour A0 pages at 200 dpi"""
    return _memory_before_and_after(setup, hazards.posters(), 3)


@scenario
def huge_png(setup):
    """A PNG of 149 megapixels"""
    return _memory_before_and_after(setup, hazards.huge_png(), 1)


@scenario
def few_clients(setup):
    """4 clients"""
    return _steady_load(setup, 4, setup.expected, PAGES)


@scenario
def overload(setup):
    """100 clients, with A4 pages at 300 dpi"""
    pages = [encoded(page((1240, 1754), 60, n).resize((2480, 3508))) for n in range(2)]
    expected = [setup.server.post(data).content for data in pages]
    outcomes, remark = _steady_load(setup, 100, expected, pages)
    outcomes["lost"] += not outcomes["refused"]  # with no refusal, this tested no overload
    return outcomes, remark


@scenario
def steps_killed(setup):
    """A step killed, three times"""
    steps = "ocr_detect", "ocr_recognize", "ocr_preprocess"
    return _signals_under_load(setup, *((step, signal.SIGKILL) for step in steps))


@scenario
def step_frozen(setup):
    """A step frozen"""
    return _signals_under_load(setup, ("ocr_recognize", signal.SIGSTOP))


@scenario
def triton_killed(setup):
    """Triton killed"""
    return _signals_under_load(setup, (None, signal.SIGKILL))


@scenario
def flood(setup):
    """1,100 idle connections, and then a step killed"""
    logged = len(setup.server.log)
    with hazards.idle_connections(setup.server, 1100):
        outcomes, remark = _signals_under_load(setup, ("ocr_detect", signal.SIGKILL))
    return outcomes, f"{remark}; {len(setup.server.log) - logged:,} bytes of log"


@scenario
def run_folder_deleted(setup):
    """The run folder deleted and a prepared graph cut short, inside a document"""
    server, outcomes = setup.server, Counter()
    with Client(server.url, retries=0) as client:
        text, pages = (
            client.read(encoded(_SMALL, "TIFF")).text,
            client.pages(encoded(_SMALL, "TIFF", 60)),
        )
        read = [next(pages)]
        graph = next(setup.cache.glob("prepared/detector-*/*.onnx"))
        graph.write_bytes(graph.read_bytes()[:1000])
        shutil.rmtree(server.triton().cwd())
        read += pages
    _count(outcomes, "answered", [x.text for x in read] == [text] * 60)
    return outcomes, "60 pages in one reply"


@scenario
def crashing_page(setup):
    """A page that crashes a step, sent five times"""
    server, bad_page = setup.server, encoded(page((hazards.CRASHING_WIDTH, 90), 1))
    before = server.log.count("The step trap died")
    with load(server, 4, setup.expected) as outcomes:
        for _ in range(5):
            code = server.post(bad_page, pipeline="trapped").json().get("code")
            _count(outcomes, "refused", code == "page_crashed")
        skipped = server.post(bad_page, pipeline="trapped", on_error="skip")
        _count(outcomes, "answered", skipped.headers.get("x-ocr-warnings") == "page_failed")
    return outcomes, f"{server.log.count('The step trap died') - before} crashes"


@scenario
def one_of_two_killed(setup):
    """One of two Tritons killed"""
    with (
        Running("serve", "--no-gateway", *setup.flags) as second,
        Running("gateway", "--triton", setup.server.grpc, "--triton", second.grpc) as gateway,
        load(gateway, 4, setup.expected) as outcomes,
    ):
        time.sleep(4)
        second.triton().kill()
        time.sleep(4)
    return outcomes, ""


@scenario
def slow_pdf(setup):
    """A slowly rendering PDF beside a quick one"""
    server, outcomes, quick, times = setup.server, Counter(), encoded(_SMALL, "PDF"), []
    alone = server.post(quick).content
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(server.post, hazards.slow_pdf(2, 2000))
        while not slow.done():
            reply = server.post(quick)
            _count(outcomes, "answered", reply.content == alone)
            times.append(reply.elapsed.total_seconds())
    _count(outcomes, "answered", slow.result().is_success)
    return (
        outcomes,
        f"{slow.result().elapsed.total_seconds():.0f} s; the quick one at most {max(times):.1f} s",
    )


@scenario
def large_bodies(setup):
    """Bodies of 200 MB: JSON, multipart and an encoded form"""
    server, outcomes, stalls = setup.server, Counter(), []
    text = base64.b64encode(PAGES[0] + bytes(range(256)) * 585_000)  # a PNG ignores what follows
    form = "application/x-www-form-urlencoded"
    for path, body in (
        ("/compat/paddlex/ocr", {"content": b'{"file": "%b"}' % text}),
        ("/compat/rapidocr/ocr", {"files": {"image_data": (None, text)}}),
        (
            "/compat/rapidocr/ocr",
            {
                "content": b"image_data=" + text.replace(b"+", b"%2B"),
                "headers": {"content-type": form},
            },
        ),
    ):
        reply, stall = hazards.longest_stall(
            server, lambda path=path, body=body: server.client.post(path, **body)
        )
        _count(outcomes, "answered", reply.is_success)
        stalls.append(stall)
    return outcomes, f"/health/live took at most {max(stalls):.1f} s"


@scenario
def unread_reply(setup):
    """A caller who stops reading, with --request-timeout 5"""
    with (
        Running("gateway", "--triton", setup.server.grpc, "--request-timeout=5") as gateway,
        load(gateway, 1, setup.expected) as outcomes,
        hazards.caller_who_never_reads(gateway),
    ):
        held = wait_for(lambda: gateway.metric("bytes_in_flight") < 1 << 20, 30)
    return outcomes, f"its upload was freed after {held:.0f} s"


@scenario
def drain(setup):
    """SIGTERM, with two documents that outlast the drain"""
    outcomes, long = Counter(), encoded(_SMALL, "PDF", 500)
    with (
        Running("gateway", "--triton", setup.server.grpc, "--drain-timeout=2") as gateway,
        ThreadPoolExecutor() as pool,
    ):
        replies = [pool.submit(gateway.post, long, format=format) for format in ("json", "ndjson")]
        time.sleep(4)
        gateway.process.terminate()
        for last in [json.loads(reply.result().text.splitlines()[-1]) for reply in replies]:
            _count(outcomes, "refused", last.get("error", last).get("code") == "unavailable")
    return outcomes, ""


@scenario
def mutations(setup):
    """Mutated requests"""
    server, words = setup.server, {2: "answered", 4: "refused"}
    before = server.log.count(" died")
    statuses = fuzz.statuses(server, setup.args.mutations, 1)
    outcomes = Counter(words.get(status // 100, "lost") for _, status in statuses)
    return outcomes, f"{server.log.count(' died') - before} crashes"
