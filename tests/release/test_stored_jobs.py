"""Jobs that a gateway of job format 1 left when it was killed must open and finish."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from running import wait_for
from support.drawing import png
from support.jobs import client_of, gateway, pages_inferred, texts_in


@pytest.mark.parametrize("kind", ["sqlite", pytest.param("postgres", marks=pytest.mark.slow)])
def test_the_sample_is_finished(server, tmp_path, request, kind):
    shutil.unpack_archive(Path(__file__).with_name("stored") / "job_format_1.zip", tmp_path)
    folder = (tmp_path / kind).rename(tmp_path / "jobs")
    dump, flags = (folder / "database.sql").read_bytes(), [f"--data-dir={tmp_path}"]
    if kind == "sqlite":
        with closing(sqlite3.connect(folder / "jobs.sqlite")) as database:
            database.executescript(dump.decode())
    else:
        postgres = request.getfixturevalue("postgres")
        postgres.restore(url := postgres.new_database(), dump)
        flags.append(f"--jobs-database={url}")
    before = pages_inferred(server)
    with gateway(server.grpc, *flags, "--api-key=sample") as front:
        interrupted, finished = (client := client_of(front, "sample")).jobs()
        job = client.wait(interrupted, 100)
        assert (job.status, job.files.succeeded, job.pages) == ("succeeded", 5, 14)
        assert texts_in(client, job) == [f"Sheet number {n}" for n in range(1, 11)]
        assert [texts_in(client, job, n) for n in range(1, 5)] == [[f"file {n}"] for n in range(1, 5)]  # fmt: skip
        assert texts_in(client, finished) == ["read before"]
        assert [x.error and x.error.code for x in client.job_files(finished)] == [None, "unsupported_format"]  # fmt: skip
        # Four of the PDF's pages, two images, and the gateway's own probe.
        assert pages_inferred(server) - before == 7
        # Its webhook is due again. This gateway lists no host, so it only says so.
        wait_for(lambda: f"webhook of job {finished.id} failed (its host is not" in front.log, 30)
        assert client.wait(client.submit(png("new"))).status == "succeeded"
