"""Follow a job with a progress bar, and tell how it went."""

from __future__ import annotations

import logging
import time
from typing import NoReturn

from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

from ocrtet_client import Client, Job, JobFile, Unavailable

log = logging.getLogger("ocrtet")

_REFRESH_SECONDS = 1


def watch(client: Client, job: Job) -> Job:
    """Return the job once it has ended. A job outlives its server's restarts, and so does this."""
    with tqdm(unit="file", disable=None) as bar, logging_redirect_tqdm():
        while True:
            try:
                _show(bar, client, job)
                if job.is_finished:
                    return job
                job = client.job(job, _REFRESH_SECONDS)
            except Unavailable as error:
                log.warning("%s Still waiting.", error.detail)
                time.sleep(_REFRESH_SECONDS)


def summary(job: Job) -> str:
    files = job.files
    counts = [f"{files.succeeded:,} of {files.total:,} files read", f"{job.pages:,} pages"]
    counts += [f"{files.failed:,} failed"] * bool(files.failed)
    counts += [f"{job.skipped:,} skipped"] * bool(job.skipped)
    created = f"{job.created_at.astimezone():%Y-%m-%d %H:%M}"
    return f"{job.id}  {created}  {job.status:9}  {', '.join(counts)}"


def log_problems(file: JobFile) -> None:
    for warning in file.warnings:
        pages = ", ".join(map(str, warning.pages))
        log.warning("%s: %s on page %s: %s", file.name, warning.code, pages, warning.detail)
    if file.error:
        level = logging.WARNING if file.status == "skipped" else logging.ERROR
        log.log(level, "%s: %s", file.name, file.error.detail)


def _show(bar: tqdm[NoReturn], client: Client, job: Job) -> None:
    """A job of one file is measured in pages, or its bar would stand still until the end."""
    done, total = job.files.succeeded + job.files.failed, job.files.total
    if total == 1:
        done, bar.unit = job.pages, "page"
        total = int(bar.total or 0) or next(client.job_files(job)).total_pages or 0
    else:
        bar.set_postfix(pages=job.pages, failed=job.files.failed, refresh=False)
    if bar.total is None:  # what was done before the watch began does not count towards its speed
        bar.n = bar.initial = bar.last_print_n = done
    bar.total = total
    bar.update(done - bar.n)
    bar.refresh()
