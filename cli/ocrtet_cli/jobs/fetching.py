"""Write a job's results into a folder that mirrors its files' names."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

from ocrtet.system.files import write_atomically
from ocrtet_cli.jobs.watching import log_problems
from ocrtet_client import BadInput, Client, Job, JobFile
from ocrtet_client.formats import FORMATS, Format
from ocrtet_document.fields.book import Entry

log = logging.getLogger("ocrtet")

_FILES_AT_ONCE = 4


def fetch_all(client: Client, job: Job, formats: Sequence[Format], out: Path) -> bool:
    """Return whether every file has all its results."""
    files = list(client.job_files(job))

    def fetch(file: JobFile, name: Path) -> bool:
        log_problems(file)
        is_whole = file.status == "succeeded"
        for format in formats if file.pages == file.total_pages else ():
            try:
                content = client.fetch(job, file, format)
                write_atomically(out / f"{name}.{FORMATS[format].suffix}", content)
                known = {warning.code for warning in file.warnings}
                further = [x for x in content.warnings if x.code not in known]
                log_problems(file.model_copy(update={"warnings": further, "error": None}))
            except (BadInput, OSError) as error:
                log.error("%s: %s", file.name, error)
                is_whole = False
        return is_whole

    threads = ThreadPoolExecutor(_FILES_AT_ONCE)
    try:
        with logging_redirect_tqdm():
            results = threads.map(fetch, files, local_names(file.name for file in files))
            whole = sum(tqdm(results, total=len(files), unit="file", disable=None))
    finally:
        threads.shutdown(cancel_futures=True)
    if whole < len(files):
        log.error("%d of %d files lack results.", len(files) - whole, len(files))
    return whole == len(files)


def fetch_fields(client: Client, job: Job) -> list[Entry]:
    def fetch(file: JobFile) -> Entry:
        log_problems(file)
        if file.status != "succeeded":
            return Entry(file=file.name, error=file.error.detail if file.error else file.status)
        return Entry(file=file.name, result=client.extraction(job, file))

    with logging_redirect_tqdm():
        return list(map(fetch, tqdm(list(client.job_files(job)), unit="file", disable=None)))


def local_names(names: Iterable[str]) -> list[Path]:
    """Whoever uploaded a file chose its name. None may leave the folder, or replace another."""
    taken: set[str] = set()
    paths = []
    for index, name in enumerate(names):
        parts = [x for x in name.replace("\0", "_").split("/") if x not in ("", ".", "..")]
        path = Path(*parts or [str(index)])
        while str(path).casefold() in taken:
            path = path.with_name(f"{index}-{path.name}")
        taken.add(str(path).casefold())
        paths.append(path)
    return paths
