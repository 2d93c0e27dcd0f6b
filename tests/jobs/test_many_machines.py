"""Two gateways that share a real Postgres and a real SeaweedFS."""

from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from ocrtet_client import BadInput, LocationRefused
from running import wait_for
from services import SeaweedFs
from support.drawing import png
from support.jobs import client_of, gateway, long_pdf, pages_inferred, texts_in
from support.places import TOOLS, need

pytestmark = pytest.mark.slow
IN_FLIGHT = 8  # more than one gateway's jobs may have with --max-pages-in-flight=6


@pytest.fixture(scope="module")
def s3():
    need((TOOLS / "seaweedfs").exists(), "SeaweedFS: run `make services`")
    with SeaweedFs() as running:
        yield running


@pytest.fixture
def pair(server, postgres, s3):
    """They start at the same moment, on an empty database."""
    url = postgres.new_database()
    prefix = url.rpartition("/")[2]
    flags = [
        f"--jobs-database={url}",
        f"--jobs-store=s3://scans/{prefix}",
        "--max-pages-in-flight=6",
    ]
    flags += [
        "--jobs-source=s3://scans/in",
        "--jobs-target=s3://scans/in",
        "--jobs-worker-timeout=6",
    ]
    with ExitStack() as stack:
        both = [stack.push(gateway(server.grpc, *flags, env=s3.env)) for _ in range(2)]
        clients = [client_of(front.__enter__()) for front in both]
        assert [list(client.jobs()) for client in clients] == [[], []]
        yield SimpleNamespace(gateways=both, clients=clients, url=url, prefix=prefix)
    assert not any("Traceback" in front.log for front in both), both[0].log + both[1].log


def test_one_pdf_is_shared_and_either_gateway_answers(server, pair, postgres, s3):
    (data, texts), before = long_pdf(64), pages_inferred(server)
    job = pair.clients[1].wait(pair.clients[0].submit(data, x_note="private words"), 100)
    assert [texts_in(client, job) for client in pair.clients] == [texts, texts]
    assert pages_inferred(server) - before == job.pages == 64
    wait_for(lambda: sum(front.metric("pages_total") for front in pair.gateways) == 64)
    assert all(front.metric("pages_total") >= 8 for front in pair.gateways)
    dump = postgres.dump(pair.url)
    assert job.id.encode() in dump
    assert not [x for x in (*texts, "private words", "py_pickle") if x.encode() in dump]
    pair.clients[1].delete(job)
    assert s3.names(pair.prefix) == [f"{pair.prefix}/store.json"]


def test_a_prefix_is_read_into_a_prefix(pair, s3):
    texts = {"a #1.png": "first", "März/100%.png": "second", "no suffix": "third"}
    for name, text in texts.items():
        s3.store.put(f"in/2026/{name}", png(text))
    for name in ("in/2026/notes.txt", "in/2026-other/x.png", "inside/x.png"):
        s3.store.put(name, b"no image")
    client, places = pair.clients[0], {"source": "s3://scans/in/2026/", "target": "s3://scans/in/2026/ocr"}  # fmt: skip
    for _ in range(2):  # the second job passes over the results of the first
        job = client.wait(client.submit(**places, formats=["text", "pdf"]), 100)
        assert (job.status, job.files.total, job.skipped) == ("succeeded", 3, 1)
    assert {x: bytes(s3.store.get(f"in/2026/ocr/{x}.txt").bytes()).decode() for x in texts} == texts
    assert texts_in(client, client.wait(client.submit(source="s3://scans/in/2026/a #1.png"))) == ["first"]  # fmt: skip
    with pytest.raises(LocationRefused):
        client.submit(source="s3://scans/inside")
    for wrong in ({"source": "s3://scans/in/none"}, {**places, "target": "s3://scans/in"}):
        with pytest.raises(BadInput):
            client.submit(**wrong)


def test_a_wrong_key_for_the_store_is_logged_and_stops_only_jobs(server, s3):
    env = s3.env | {"AWS_SECRET_ACCESS_KEY": "wrong"}
    with gateway(server.grpc, "--jobs-store=s3://scans/x", "--queue-timeout=2", env=env) as front:
        wait_for(lambda: "refuses the server's key" in front.log, 30)
        assert front.client.get("/jobs").status_code == 503
        assert front.post(png("fine"), format="text").text == "fine"


@pytest.mark.parametrize("fault", ["kill", "freeze", "postgres", "store"])
def test_nothing_is_lost_or_doubled(server, pair, postgres, s3, fault):
    (data, texts), before = long_pdf(60), pages_inferred(server)
    victim, client = pair.gateways[0], pair.clients[1]
    job = pair.clients[0].submit([data, *(png(f"file {n}") for n in range(1, 21))])
    wait_for(lambda: pages_inferred(server) > before + 20 and victim.metric("pages_in_flight"))
    if fault == "postgres":
        postgres.crash()
        wait_for(lambda: victim.metric("pages_in_flight") == 0)
        assert victim.client.get(f"/jobs/{job.id}").status_code == 503
        assert victim.post(png("direct"), format="text").text == "direct"
        postgres.start()
    elif fault == "store":
        s3.process.suspend()
        wait_for(lambda: victim.metric("pages_in_flight") == 0)
        s3.process.resume()
    else:
        victim.process.kill() if fault == "kill" else victim.process.suspend()
    try:
        job = client.wait(job, 120)
    finally:
        if fault == "freeze":
            victim.process.resume()
            wait_for(lambda: victim.metric("pages_in_flight") == 0)
    assert client.job(job) == job
    assert (job.status, job.files.succeeded, job.pages) == ("succeeded", 21, 80)
    assert texts_in(client, job) == texts
    assert [texts_in(client, job, n) for n in range(1, 21)] == [[f"file {n}"] for n in range(1, 21)]
    assert pages_inferred(server) - before <= 80 + 3 * IN_FLIGHT
