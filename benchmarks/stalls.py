"""Scenarios for stress.py that time a small page beside a caller who could hold it up.

python benchmarks/stress.py --only stall_

A small page that takes longer than `_MAX_SECONDS` counts as lost.
"""

import json
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from statistics import median

import httpx
import psutil

import hazards
from ocrtet_client import GrpcClient, InvalidOptions, OcrError
from ocrtet_server.launcher.run_folder import new_run_folder
from running import Running, wait_for
from samples import encoded, page

_MAX_SECONDS = 5
_SHEET = page((400, 160), 3)
_SMALL = encoded(_SHEET, "PDF")


def _small_pages_beside(server, hazard):
    """Read small pages until `hazard()` returns the outcomes of its own requests."""
    expected = server.post(_SMALL).raise_for_status().content
    alone = median(server.post(_SMALL).elapsed.total_seconds() for _ in range(5))
    outcomes, times, failures, start = Counter(), [], set(), time.monotonic()
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(hazard)
        while not (times and running.done()):
            reply = server.post(_SMALL)
            times.append(reply.elapsed.total_seconds())
            is_good = reply.content == expected and times[-1] <= _MAX_SECONDS
            outcomes["answered" if is_good else "lost"] += 1
            if not reply.is_success:
                failures.add(f"; one got {reply.status_code}: {reply.json()['detail']}")
            time.sleep(0.2)
    outcomes.update(running.result())
    return outcomes, (
        f"a small page took {alone:.2f} s alone; for {time.monotonic() - start:.0f} s beside it, "
        f"usually {median(times) / alone:.1f} times that, and at most {max(times):.2f} s "
        f"({max(times) / alone:.1f} times){''.join(sorted(failures))}"
    )


def stall_export(setup):
    """Six /export bodies with a cell in row 999,999"""
    result = setup.server.post(encoded(_SHEET)).json()
    box = result["pages"][0]["lines"][0]["box"]
    cell = {"row": 999_999, "column": 0, "box": box, "text": "", "words": [[0, 0]]}
    result["pages"][0]["regions"] = [{"kind": "table", "box": box, "lines": [0], "cells": [cell]}]

    def export(format):
        query = {"format": format}
        reply = setup.server.client.post("/export", content=json.dumps(result), params=query)
        return "refused" if reply.status_code == 400 and "grid" in reply.text else "lost"

    def six():
        with ThreadPoolExecutor(6) as pool:
            return list(pool.map(export, ["xlsx", "html", "markdown"] * 2))

    return _small_pages_beside(setup.server, six)


def stall_specks(setup):
    """A PDF page of 100,000 specks"""
    data = hazards.specks()

    def read():
        reply = setup.server.post(data)
        is_empty = reply.is_success and not reply.json()["pages"][0]["lines"]
        return ["answered" if is_empty and "specks" in reply.headers["x-ocr-warnings"] else "lost"]

    return _small_pages_beside(setup.server, read)


def stall_dense_page(setup):
    """A page of 1,200 lines"""
    data = encoded(page((3400, 4200), 1200))

    def read():
        reply = setup.server.post(data)
        is_whole = reply.is_success and len(reply.json()["pages"][0]["text"].split()) > 0.99 * 3600
        return ["answered" if is_whole else "lost"]

    return _small_pages_beside(setup.server, read)


def _forged(setup, line):
    def send():
        with GrpcClient(setup.server.grpc, timeout=40, retries=0) as client:
            try:
                client.read(encoded(_SHEET), hazards.forged_text(_SHEET, [line]))
            except OcrError as error:
                return ["refused" if isinstance(error, InvalidOptions) else "lost"]
        return ["lost"]

    return _small_pages_beside(setup.server, send)


def stall_wide_quad(setup):
    """`pdf_text` with a quad 100,000 pixels wide"""
    return _forged(setup, hazards.pdf_line(0, 10, 100_000, 13) | {"text": "", "size": 2})


def stall_huge_size(setup):
    """`pdf_text` with `size: 1e300`"""
    return _forged(setup, hazards.pdf_line(10, 10, 390, 40) | {"size": 1e300})


def stall_long_documents(setup):
    """One caller's 30 long documents"""
    flags = "--triton", setup.server.grpc, "--drain-timeout=0.5"
    long, stop = encoded(_SHEET, "PDF", 300), None

    def keep_busy(_):
        """Send the document again and again, whatever the answer."""
        while time.monotonic() < stop:
            with suppress(httpx.HTTPError):
                timeout = max(0.1, stop - time.monotonic())
                headers = {"authorization": "Bearer the-busy-caller"}
                gateway.client.post("/ocr", content=long, headers=headers, timeout=timeout)
            time.sleep(0.5)

    def thirty():
        nonlocal stop
        stop = time.monotonic() + 25  # longer than a request may wait to be admitted
        with ThreadPoolExecutor(30) as pool:
            list(pool.map(keep_busy, range(30)))
        return []

    keys = {"OCRTET_API_KEY": "the-busy-caller the-other-caller"}
    with Running("gateway", *flags, env=keys) as gateway:
        gateway.client.headers["authorization"] = "Bearer the-other-caller"
        return _small_pages_beside(gateway, thirty)


def _killed(setup, wait_for_the_moment):
    """Kill a second server's launcher, and count what is left of it ten seconds later."""
    left = []

    def stubs_in(folder):
        processes = psutil.process_iter(["cmdline"])
        return [x for x in processes if f"{folder}/models/" in " ".join(x.info["cmdline"] or [])]

    def start_and_kill():
        victim = Running("serve", *setup.flags)
        try:
            with ThreadPoolExecutor(1) as pool:
                wait_for_the_moment(victim, pool)
                folder = victim.triton().cwd()
                victim.process.kill()
            with suppress(TimeoutError):
                wait_for(lambda: not stubs_in(folder), 10)
            left.extend(stubs_in(folder))
        finally:
            victim.stop()
        for stub in left:
            with suppress(psutil.Error):
                stub.kill()
        with new_run_folder():  # which removes the killed server's files
            return ["lost"] * len(left)

    outcomes, remark = _small_pages_beside(setup.server, start_and_kill)
    return outcomes, f"{len(left)} stubs left; {remark}"


def stall_killed_in_a_document(setup):
    """`kill -9` of another server, in a document"""

    def in_a_document(victim, pool):
        wait_for(victim.is_ready)
        pool.submit(victim.post, encoded(page((1240, 1754), 60), "PDF", 20))
        wait_for(partial(victim.metric, "pages_in_flight"))
        time.sleep(2)

    return _killed(setup, in_a_document)


def stall_killed_while_starting(setup):
    """`kill -9` of another server, while its steps load"""

    def while_starting(victim, _):
        children = victim.process.children
        wait_for(lambda: any(x.name() == "tritonserver" and x.children() for x in children()))
        time.sleep(0.5)

    return _killed(setup, while_starting)


STALLS = [
    stall_export,
    stall_specks,
    stall_dense_page,
    stall_wide_quad,
    stall_huge_size,
    stall_long_documents,
    stall_killed_in_a_document,
    stall_killed_while_starting,
]
