"""Crashes, full disks, limits and restarts, with SQLite and a folder."""

import resource
import sqlite3
import time
from contextlib import closing

import pytest

from ocrtet_client import JobNotFound, OcrError, StoreFull
from running import Running, free_port, wait_for
from support.drawing import png
from support.jobs import (
    NO_TRITON,
    client_of,
    files_under,
    gateway,
    long_pdf,
    pages_inferred,
    texts_in,
)
from support.places import ROOT

pytestmark = pytest.mark.slow
IN_FLIGHT = 8  # more than jobs may have in a Triton with --max-pages-in-flight=6, with the probes
FEW = "--max-pages-in-flight=6"


@pytest.mark.parametrize("signal", ["kill", "terminate"])
def test_after_a_restart_only_the_pages_in_flight_are_read_again(server, tmp_path, signal):
    (data, texts), flags = long_pdf(60), (server.grpc, FEW, f"--data-dir={tmp_path}")
    with gateway(*flags) as first:
        before = pages_inferred(server)
        job = client_of(first).submit([data, *[png("small")] * 10])
        wait_for(lambda: pages_inferred(server) > before + 30)
        getattr(first.process, signal)()
        first.process.wait(20)
    # With this timeout, only the lock on SQLite can tell that the first gateway has gone.
    with gateway(*flags, "--jobs-worker-timeout=600") as second:
        job = (client := client_of(second)).wait(job, 100)
        assert (job.status, job.files.succeeded, job.pages) == ("succeeded", 11, 70)
        assert texts_in(client, job) == texts
        assert pages_inferred(server) - before <= 70 + IN_FLIGHT
    assert "Traceback" not in first.log + second.log


def test_a_job_outlives_triton_and_is_accepted_without_it(weights):
    data, texts = long_pdf(30)
    ports = {"OCRTET_TRITON_GRPC_PORT": free_port()}
    with gateway(f"127.0.0.1:{ports['OCRTET_TRITON_GRPC_PORT']}", wait=False) as front:
        job = (client := client_of(front)).submit(data)
        time.sleep(2)  # its task is postponed meanwhile
        assert front.metric("job_files_waiting") == 1 and front.metric("job_oldest_seconds") > 1
        with Running("serve", "--no-gateway", env=ports) as back:
            wait_for(lambda: client.job(job).pages)
            back.triton().kill()
            assert client.wait(job, 200).status == "succeeded"
        assert texts_in(client, job) == texts  # results need no Triton
    assert "Traceback" not in front.log


@pytest.mark.parametrize("largest_file", [0, 200_000], ids=["all", "database"])
def test_a_full_disk_refuses_new_jobs_and_holds_up_old_ones(server, tmp_path, largest_file):
    """A limit on the size of files stands in for it, as mounting a small disk needs privileges."""
    data, texts = long_pdf(40)
    with gateway(server.grpc, FEW, f"--data-dir={tmp_path}") as front:
        before, client = pages_inferred(server), client_of(front)
        job = client.submit([data, *[png("small")] * 10])
        wait_for(lambda: client.job(job).pages)
        unlimited = front.process.rlimit(resource.RLIMIT_FSIZE)
        front.process.rlimit(resource.RLIMIT_FSIZE, (largest_file, unlimited[1]))
        assert front.client.post("/jobs", files={"file": data}).status_code in (503, 507)
        time.sleep(5)
        assert not client.job(job).is_finished
        front.process.rlimit(resource.RLIMIT_FSIZE, unlimited)
        job = client.wait(job, 100)
        assert (job.status, job.pages, texts_in(client, job)) == ("succeeded", 50, texts)
        assert [other.id for other in client.jobs()] == [job.id]
        assert pages_inferred(server) - before <= 50 + 2 * IN_FLIGHT


def test_the_cap_refuses_until_jobs_expire_and_then_nothing_is_left(server, tmp_path):
    page, flags = png("invoice"), [f"--data-dir={tmp_path}", f"--jobs-expiry-days={3 / 86400}"]
    with gateway(server.grpc, *flags, f"--jobs-max-bytes={len(page) * 5 // 2}") as front:
        client = client_of(front)
        job = client.wait(client.submit({"payroll.png": page, "b": page}, idempotency_key="a"))
        with pytest.raises(StoreFull, match="--jobs-max-bytes"):
            client.submit(page)
        assert client.submit({"payroll.png": page, "b": page}, idempotency_key="a").id == job.id
        wait_for(lambda: front.metric("job_store_bytes") == 0, 20)
        with pytest.raises(JobNotFound):
            client.job(job)
        assert files_under(tmp_path / "jobs/store") == ["store.json"]
        with closing(sqlite3.connect(tmp_path / "jobs/jobs.sqlite")) as database:
            for table in ("ocrtet_files", "ocrtet_parts", "workflow_status"):
                assert database.execute(f"SELECT count(*) FROM {table}").fetchone() == (0,)
        assert client.wait(client.submit(page)).status == "succeeded"


def test_a_job_stays_with_its_key_when_the_keys_are_reordered(tmp_path):
    flags = NO_TRITON, f"--data-dir={tmp_path}"
    with gateway(*flags, env={"OCRTET_API_KEY": "one two"}, wait=False) as front:
        job = client_of(front, "one").submit(b"x")
    with gateway(*flags, env={"OCRTET_API_KEY": "two one"}, wait=False) as front:
        assert [x.id for x in client_of(front, "one").jobs()] == [job.id]
        assert list(client_of(front, "two").jobs()) == []


def test_a_server_that_cannot_keep_jobs_still_reads(server, tmp_path):
    (tmp_path / "file").touch()
    with gateway(server.grpc, f"--data-dir={tmp_path}/a"):
        cases = {
            "--no-jobs": "",
            f"--data-dir={tmp_path}/file": "cannot be written",
            f"--data-dir={tmp_path}/a": "Another server keeps its jobs",
            f"--jobs-store={tmp_path}/a/jobs/store": "does not belong to this database",
        }
        for flag, logged in cases.items():
            with gateway(server.grpc, flag, "--queue-timeout=3") as front:
                assert front.post(png("fine"), format="text").text == "fine"
                assert front.client.get("/jobs").status_code in (501, 503)
                assert logged in front.log and "Traceback" not in front.log


def test_what_a_step_masks_stays_masked_even_if_the_step_is_forgotten(server, tmp_path):
    data, page = f"--data-dir={tmp_path}/data", png("Write to anna@example.org")
    with Running("serve", f"--repository={ROOT}/examples/mask_contacts", data) as masking:
        job = (client := client_of(masking)).wait(client.submit(page))
        assert "Write to" in client.result(job).text
        for format in ("json", "alto"):
            assert b"anna" not in client.fetch(job, 0, format)
    with gateway(server.grpc, data) as plain, client_of(plain) as client:
        assert "anna" not in client.result(job).text
        with pytest.raises(OcrError, match="masks"):
            client.fetch(job, 0, "markdown")
