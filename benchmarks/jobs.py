"""What jobs cost: python benchmarks/jobs.py [speed] [fairness] [scale] [failover] [scheduling]

`failover` and `scheduling` need `make services`. Pages are drawn, so no data is needed.
"""

import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import psutil

from ocrtet_client import Client
from running import Running, peak_memory, wait_for
from samples import encoded, page
from services import Postgres, SeaweedFs

A4 = 1240, 1754
# A gateway whose jobs skip the reading of pages, so that only their scheduling takes time.
WITHOUT_READING = """
from ocrtet_cli.main import main
from ocrtet_client import Page
from ocrtet_gateway.jobs import stored_file

async def blank_pages(document, options, context, numbers):
    for number in numbers:
        yield Page(number=number, width=1, height=1, dpi=None, angle=0, text="", lines=[])

stored_file.read_document = blank_pages
main()
"""
without_reading = partial(Running, "gateway", command=[sys.executable, "-c", WITHOUT_READING])


def seconds_of(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def run_job(client, files, **more):
    job = client.wait(client.submit(files, **more))
    assert job.status == "succeeded", job
    return job


def speed(server):
    """From the first byte sent to the last result, in turns. Direct callers fill every slot."""
    client, images = Client(server.url), [encoded(page(A4, 30, seed)) for seed in range(40)]
    scans = [encoded(page(A4, 30, seed), "PDF", copies=10) for seed in range(4)]

    def directly(files):
        with ThreadPoolExecutor(4) as threads:
            list(threads.map(client.read, files))

    def as_a_job(files):
        job = run_job(client, files)
        with ThreadPoolExecutor(4) as threads:
            list(threads.map(partial(client.result, job), range(len(files))))

    directly(images[:8] + scans[:1])
    for name, files in (("40 images", images), ("4 PDFs of 10 pages", scans)):
        times = {directly: 0, as_a_job: 0}
        for way in (directly, as_a_job, as_a_job, directly):
            time.sleep(1)  # jobs hold back for a second after a direct request
            times[way] += seconds_of(partial(way, files))
        direct, job = (80 / seconds for seconds in times.values())
        print(f"{name}: {direct:.2f} pages/s directly, {job:.2f} as a job: {job / direct:.1%}")


def fairness(server):
    client, image = Client(server.url), encoded(page(A4, 30))

    def waits():
        direct = [seconds_of(partial(client.read, image)) for _ in range(7)]
        return statistics.median(direct), seconds_of(partial(run_job, client, image))

    idle = waits()
    large = client.submit([image] * 1000)
    wait_for(lambda: client.job(large).pages > 4)
    for name, alone, beside in zip(("/ocr", "a job"), idle, waits(), strict=True):
        print(f"One page as {name}: {alone:.2f} s alone, {beside:.2f} s beside 1,000 files")
    client.delete(large)


def scale(server):
    """Uploads of 20 kB each, with SQLite. The memory is the gateway's, until the job has ended."""
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "a.png")).write_bytes(encoded(page((620, 877), 45)))
        for count in (1000, 10_000):
            with without_reading("--triton", server.grpc) as front:
                run_job(client := Client(front.url), file)
                with peak_memory(front.process) as peak:
                    start = time.perf_counter()
                    job = client.submit([file] * count)
                    accepted = time.perf_counter() - start
                    assert client.wait(job).files.succeeded == count
                    rate = count / (time.perf_counter() - start - accepted)
                print(
                    f"{count:,} files of {file.stat().st_size / 1000:.0f} kB: accepted in "
                    f"{accepted:.1f} s, {peak[0] / 1e6:.0f} MB, then {rate:.0f} files/s"
                )


def failover(server):
    """With the default --jobs-worker-timeout. The job is short, so its end marks the recovery."""
    with Postgres() as postgres, SeaweedFs() as s3, ExitStack() as stack:
        flags = f"--jobs-database={postgres.new_database()}", "--jobs-store=s3://scans/jobs"
        start = partial(Running, "gateway", "--triton", server.grpc, *flags, env=s3.env)
        victim, survivor = (stack.enter_context(start()) for _ in range(2))
        job = Client(victim.url).submit([encoded(page(A4, 30))] * 8)
        wait_for(lambda: victim.metric("pages_in_flight"))
        victim.process.kill()
        seconds = seconds_of(partial(Client(survivor.url).wait, job))
        print(f"A killed gateway's files were read by another after {seconds:.0f} s")


def scheduling(server):
    """Two gateways and Postgres share this machine, so Postgres's own CPU time is given too."""
    image, scan = encoded(page((40, 40), 0)), encoded(page((40, 40), 0), "TIFF", copies=200)
    for name, files, pages in (("1 page", [image] * 3000, 3000), ("200 pages", [scan] * 30, 6000)):
        with Postgres() as postgres, tempfile.TemporaryDirectory() as store, ExitStack() as stack:
            flags = f"--jobs-database={postgres.new_database()}", f"--jobs-store={store}"
            start = partial(without_reading, "--triton", server.grpc, *flags)
            clients = [Client(stack.enter_context(start()).url) for _ in range(2)]
            run_job(clients[1], files[0])
            before = _cpu_seconds(postgres.pid)
            seconds = seconds_of(partial(run_job, clients[0], files))
            per_core = pages / (_cpu_seconds(postgres.pid) - before)
            print(
                f"Files of {name}: {pages / seconds:.0f} pages/s, and {per_core:.0f} pages for "
                "each second of Postgres's CPU time"
            )


def _cpu_seconds(pid):
    parent = psutil.Process(pid)
    return sum(sum(process.cpu_times()[:4]) for process in (parent, *parent.children()))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, fairness, scale, failover, scheduling)}
    with Running("serve") as running:
        for chosen in sys.argv[1:] or parts:
            parts[chosen](running)
