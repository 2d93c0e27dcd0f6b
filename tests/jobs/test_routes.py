"""Jobs as a caller sees them, on one gateway with SQLite."""

import asyncio
import json
import socket
import stat
from concurrent.futures import ThreadPoolExecutor

import pikepdf
import pytest
from standardwebhooks import Webhook

from ocrtet_client import (
    AsyncClient,
    IdempotencyConflict,
    JobNotFound,
    NotFinished,
    PasswordRequired,
    TimedOut,
    UnsupportedFormat,
)
from running import wait_for
from support import pdfs
from support.drawing import changed, document, png
from support.jobs import SECRET, client_of, files_under, long_pdf, pages_inferred, texts_in
from support.places import ROOT

PAGE = png("Harbour Tea House")


def test_a_job_has_the_shape_of_the_contract(office):
    files = [("file", ("a.png", PAGE)), ("file", ("b.pdf", document(["first", "second"])))]
    reply = office.client.post("/jobs", files=files)
    assert reply.status_code == 202
    job = office.client.get(reply.headers["Location"], params={"wait": 60}).json()
    assert (job["id"], job["status"], job["pages"]) == (reply.json()["id"], "succeeded", 3)
    assert job["files"] == {"total": 2, "succeeded": 2, "failed": 0}
    assert job["expires_at"] > job["finished_at"] >= job["created_at"]
    assert office.client.get("/jobs").json()["jobs"][0] == job


@pytest.mark.parametrize("format", ["json", "ndjson", "text", "hocr", "alto", "markdown", "csv"])
def test_each_format_is_what_ocr_gives_also_if_the_job_did_not_name_it(office, client, format):
    page = (ROOT / "docs/statement.png").read_bytes()
    job = client.wait(client.submit(page, idempotency_key="statement", min_confidence=0.4))
    fetched = office.client.get(f"/jobs/{job.id}/files/0", params={"format": format})
    direct = office.post(page, format=format, min_confidence=0.4)
    assert fetched.content == direct.content and "184.50" in fetched.text
    assert fetched.headers["content-type"] == direct.headers["content-type"]


def test_fetching_reads_nothing_again(server, client):
    data, texts = long_pdf(7)  # more than --max-pages, which is for one request
    job = client.wait(client.submit(data, formats=["markdown"], pages="2-"))
    before = pages_inferred(server)
    assert texts_in(client, job) == texts[1:]
    assert all(text.encode() in client.fetch(job, 0, "markdown") for text in texts[1:])
    assert texts[3] in pdfs.text_layer(client.fetch(job, 0, "pdf"), 3)
    assert pages_inferred(server) == before


def test_a_bad_file_fails_alone_and_a_retry_reads_only_that(server, office, client):
    locked = changed(document(["confidential"]), encryption=pikepdf.Encryption(user="密码x9", owner="o"))  # fmt: skip
    job = client.wait(client.submit([PAGE, b"no image", locked, b""]))
    files = list(client.job_files(job))
    assert (job.status, job.files.succeeded, job.files.failed) == ("failed", 1, 3)
    assert [x.error and x.error.code for x in files] == [None, "unsupported_format", "password_required", "empty_file"]  # fmt: skip
    for index, error in ((1, UnsupportedFormat), (2, PasswordRequired), (4, JobNotFound)):
        with pytest.raises(error):
            client.result(job, index)
    before = pages_inferred(server)
    job = client.wait(client.retry(job, password="密码x9"))
    assert (job.files.succeeded, job.files.failed, job.pages) == (2, 2, 2)
    assert pages_inferred(server) == before + 1
    assert texts_in(client, job, 2) == ["confidential"]
    assert client.fetch(job, 2, "pdf").startswith(b"%PDF")
    # The password is nowhere, and text is only in the store.
    stored = b"".join(x.read_bytes() for x in (office.home / "data").rglob("*") if x.is_file())
    assert "密码x9".encode() not in stored and json.dumps("密码x9")[1:-1].encode() not in stored
    database = b"".join(x.read_bytes() for x in office.store.parent.glob("jobs.sqlite*"))
    for secret in ("confidential", "Harbour", "密码x9"):
        assert secret.encode() not in database and secret not in office.log


def test_warnings_are_listed_with_their_file(client):
    job = client.wait(client.submit(PAGE, min_confidence=1))
    assert [x.code for x in next(client.job_files(job)).warnings] == ["unreadable_text"]
    assert [x.code for x in client.fetch(job, 0, "text").warnings] == ["unreadable_text"]


def test_only_the_key_that_made_a_job_sees_it(office, client):
    job = client.wait(client.submit(PAGE))
    routes = ["GET ", "GET /files", "GET /files/0", "POST /cancel", "POST /retry", "DELETE "]
    for key, status in (("two", 404), ("wrong", 401)):
        for method, _, path in (route.partition(" ") for route in routes):
            headers = {"Authorization": f"Bearer {key}"}
            reply = office.client.request(method, f"/jobs/{job.id}{path}", headers=headers)
            assert reply.status_code == status
    assert list(client_of(office, "two").jobs()) == []
    shared = client_of(office, "old").submit(PAGE)
    assert client_of(office, "new").job(shared).id == shared.id


def test_a_repeated_request_makes_one_job(office, client):
    with ThreadPoolExecutor(4) as threads:
        jobs = list(threads.map(lambda _: client.submit(PAGE, idempotency_key="k"), range(4)))
    assert len({job.id for job in jobs}) == 1
    for other in ({"files": png("other")}, {"files": PAGE, "dpi": 100}):
        with pytest.raises(IdempotencyConflict):
            client.submit(**other, idempotency_key="k")
    assert client_of(office, "old").submit(PAGE, idempotency_key="k").id != jobs[0].id
    client.delete(jobs[0])
    assert client.submit(PAGE, idempotency_key="k").id != jobs[0].id


@pytest.mark.slow
def test_cancel_keeps_what_is_done_and_retry_finishes_the_rest(client):
    data, texts = long_pdf(24)
    job = client.submit([PAGE, data, *[PAGE] * 20])
    with pytest.raises(TimedOut):
        client.wait(job, timeout=0.01)
    wait_for(lambda: next(client.job_files(job)).status == "succeeded")
    assert client.cancel(job).status == "canceled"
    assert texts_in(client, job) == ["Harbour Tea House"]
    with pytest.raises(NotFinished, match="canceled"):
        client.result(job, 1)
    job = client.wait(client.retry(job))
    assert (job.status, job.files.succeeded, job.pages) == ("succeeded", 22, 45)
    assert texts_in(client, job, 1) == texts


def test_a_small_job_passes_large_ones_and_delete_leaves_nothing(office, client):
    large = [client.submit([PAGE] * 250), client.submit(long_pdf(120)[0])]
    assert client.wait(client.submit([PAGE, PAGE])).status == "succeeded"
    assert all(client.job(job).pages < 60 for job in large)
    for job in large:
        assert (office.store / job.id).exists()
        client.delete(job)
        with pytest.raises(JobNotFound):
            client.job(job)
    wait_for(lambda: office.metric("pages_in_flight") == 0)
    wait_for(lambda: not any((office.store / job.id).exists() for job in large), 10)
    assert office.metric("job_files_waiting") == 0
    assert "Traceback" not in office.log


def test_lists_come_in_pages(office, client):
    job = client.wait(client.submit([b"x"] * 3))
    first = office.client.get(f"/jobs/{job.id}/files?limit=2").json()
    rest = office.client.get(f"/jobs/{job.id}/files?limit=2&cursor={first['next']}").json()
    assert [x["index"] for x in first["files"] + rest["files"]] == [0, 1, 2] and not rest["next"]
    newer = client.submit(PAGE)
    first = office.client.get("/jobs?limit=1").json()
    rest = office.client.get(f"/jobs?limit=1&cursor={first['next']}").json()
    assert [x["id"] for x in first["jobs"] + rest["jobs"]] == [newer.id, job.id]


@pytest.mark.parametrize(
    ("sent", "code"),
    [
        ({}, "bad_input"),
        ({"json": {"sauce": "/x"}}, "bad_input"),
        ({"json": {"source": "/etc"}}, "location_refused"),
        ({"json": {"source": "s3://other/x"}}, "location_refused"),
        ({"json": {"source": "http://127.0.0.1/x"}}, "bad_input"),
        ({"files": {"file": PAGE}, "data": {"formats": "doc"}}, "bad_input"),
        ({"files": {"file": PAGE}, "data": {"dpi": "100"}}, "bad_input"),
        ({"files": {"file": PAGE}, "data": {"webhook": "http://127.0.0.1:1/"}}, "location_refused"),
        ({"files": {"file": PAGE}, "params": {"colour": "red"}}, "invalid_options"),
        ({"files": {"file": PAGE}, "params": {"pdfa": "true"}}, "invalid_options"),
        ({"files": {"file": PAGE}, "params": {"pipeline": "nowhere"}}, "unknown_pipeline"),
        ({"files": [("file", PAGE), ("file", bytes(1_000_001))]}, "upload_too_large"),
        ({"files": [("file", b"x")] * 301}, "too_many_files"),
        ({"content": b'--b\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\nx', "headers": {"Content-Type": "multipart/form-data; boundary=b"}}, "bad_input"),
    ],
)  # fmt: skip
def test_a_refused_job_leaves_nothing(office, sent, code):
    before = set(office.store.iterdir())
    assert office.client.post("/jobs", **sent).json()["code"] == code
    assert set(office.store.iterdir()) <= before


def test_an_upload_that_is_cut_off_leaves_nothing(office, client):
    before, jobs = set(office.store.iterdir()), [job.id for job in client.jobs()]
    request = office.client.build_request("POST", "/jobs", files=[("file", PAGE)] * 20)
    head = "".join(f"{name}: {value}\r\n" for name, value in request.headers.items())
    with socket.create_connection((request.url.host, request.url.port)) as connection:
        connection.sendall(f"POST /jobs HTTP/1.1\r\n{head}\r\n".encode() + request.read()[:-500])
        wait_for(lambda: set(office.store.iterdir()) - before)
        assert [job.id for job in client.jobs()] == jobs
    wait_for(lambda: set(office.store.iterdir()) <= before, 10)
    assert office.metric("bytes_in_flight") == 0


def test_everything_is_private_to_the_servers_user(office, client):
    client.wait(client.submit(PAGE))
    paths = [office.store.parent, *office.store.parent.rglob("*")]
    assert files_under(office.store) and not [x for x in paths if stat.S_IMODE(x.stat().st_mode) & 0o77]  # fmt: skip


@pytest.mark.slow
def test_a_webhook_is_signed_and_retried_under_one_id(client, receiver):
    paths = "/a/500/307/200", "/gone/410"
    job, refused = (client.submit(PAGE, webhook=receiver.url + path) for path in paths)
    wait_for(lambda: client.job(job).webhook == "delivered", 60)
    calls = receiver.calls[paths[0]]
    events = [Webhook(SECRET).verify(body, headers) for headers, body in calls]
    assert events == [events[0]] * 3 and len({headers["webhook-id"] for headers, _ in calls}) == 1
    assert (events[0]["type"], events[0]["data"]["id"]) == ("job.succeeded", job.id)
    assert "/b/200" not in receiver.calls  # the redirect
    assert (client.job(refused).webhook, len(receiver.calls[paths[1]])) == ("failed", 1)


def test_the_asyncio_client_has_the_same_methods(office, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / 'in/für "x".png').write_bytes(PAGE)

    async def run():
        async with AsyncClient(office.url, api_key="one") as client:
            job = await client.wait(await client.submit(tmp_path))
            [file] = [file async for file in client.job_files(job)]
            assert file.name == 'in/für "x".png'
            assert (await client.result(job, file)).text == "Harbour Tea House"
            assert await client.fetch(job, file, "text") == b"Harbour Tea House"
            assert await client.cancel(job) == await client.retry(job) == job
            await client.delete(job)
            assert job.id not in [other.id async for other in client.jobs()]

    asyncio.run(run())
