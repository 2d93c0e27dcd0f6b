"""The commands under `ocrtet jobs`."""

from __future__ import annotations

import functools
import logging
import sys
from pathlib import Path
from typing import Any, get_args

import click

from ocrtet_cli.books import BOOK_SUFFIXES, check_book, schema_option, write_book
from ocrtet_cli.commands.extracting import SCHEMA_HELP
from ocrtet_cli.commands.flags import Command, flag, with_settings
from ocrtet_cli.commands.reading import parse_formats, with_query_flags
from ocrtet_cli.commands.step_options import WithStepOptions
from ocrtet_cli.jobs.fetching import fetch_all, fetch_fields
from ocrtet_cli.jobs.watching import log_problems, summary, watch
from ocrtet_client import Client, Job, Options
from ocrtet_client.jobs import Status
from ocrtet_client.transport import DEFAULT_URL
from ocrtet_document.export.options import PdfOptions
from ocrtet_gateway.logs import configure_logging

_JOB = click.argument("job")
_WATCH = flag("--watch", "then_watch", is_flag=True, help="Then follow it to its end.")


@click.group()
def jobs() -> None:
    """Hand files to a running server, and collect their results later."""


def _with_client(command: Command) -> Command:
    @flag("--url", default=DEFAULT_URL, help="A running gateway.")
    @flag("--api-key", help="The API key for --url.")
    @functools.wraps(command)
    def wrapper(url: str, api_key: str | None, **given: Any) -> None:
        configure_logging(level=logging.WARNING)
        logging.getLogger("ocrtet_client").setLevel(logging.ERROR)  # we log them with file names
        with Client(url, api_key=api_key) as client:
            command(client=client, **given)

    return wrapper


@jobs.command(cls=WithStepOptions)
@click.argument("paths", nargs=-1, type=click.Path(allow_dash=True))
@_with_client
@with_settings
@flag("--source", help="Instead of files: a folder on the server, or s3://BUCKET/PREFIX.")
@flag("--target", help="A folder on the server, or s3://BUCKET/PREFIX, for the results.")
@flag("--format", metavar="NAME", help="What --target gets or you will fetch, as in markdown,pdf.")
@flag("--schema", help=f"Extract fields too: {SCHEMA_HELP}")
@flag("--webhook", help="A URL that the server calls when the job has ended.")
@flag("--idempotency-key", help="The same command with the same key makes no second job.")
@_WATCH
@with_query_flags
def submit(
    client: Client,
    paths: tuple[str, ...],
    options: Options,
    pdf: PdfOptions,
    format: str | None,
    then_watch: bool,
    step_options: dict[str, str],
    **keywords: Any,
) -> None:
    """Upload files and folders, or name a --source, and print the job's id."""
    from ocrtet_cli.reading.inputs import find_inputs

    if bool(paths) == bool(keywords["source"]):
        raise click.UsageError("Give either files and folders, or --source.")
    inputs = find_inputs(paths, [])[0] if paths else []
    files = {item.name.as_posix(): item.path or item.read() for item in inputs}
    for settings in (options, pdf):
        keywords |= settings.model_dump(exclude_defaults=True)
    keywords |= step_options | {"schema": schema_option(keywords["schema"])}
    formats = parse_formats(format) if format else []
    job = client.submit(files, formats=formats, **keywords)
    click.echo(job.id)
    if then_watch:
        _watch_and_exit(client, job)


@jobs.command("list")
@_with_client
@flag("--status", type=click.Choice(get_args(Status)), help="Only the jobs with this status.")
def list_jobs(client: Client, status: Status | None) -> None:
    """List this key's jobs, with the newest first."""
    for job in client.jobs(status):
        click.echo(summary(job))


@jobs.command("watch")
@_JOB
@_with_client
def watch_job(client: Client, job: str) -> None:
    """Show a job's progress until it ends, and then its errors. Ctrl-C leaves it running."""
    _watch_and_exit(client, client.job(job))


@jobs.command()
@_JOB
@_with_client
@flag(
    "--out",
    required=True,
    type=click.Path(path_type=Path),
    help="A folder; or for a job with a --schema, a .xlsx, .csv or .json file.",
)
@flag("--format", default="text", metavar="NAME", help="Any format, or several, as in text,pdf.")
def fetch(client: Client, job: str, out: Path, format: str) -> None:
    """Wait for a job to end, and write its results to --out."""
    if out.suffix.lower() in BOOK_SUFFIXES and not out.is_dir():
        check_book(out)
        sys.exit(0 if write_book(fetch_fields(client, watch(client, client.job(job))), out) else 1)
    formats = parse_formats(format)
    sys.exit(0 if fetch_all(client, watch(client, client.job(job)), formats, out) else 1)


@jobs.command()
@_JOB
@_with_client
def cancel(client: Client, job: str) -> None:
    """Stop a job. The results that are done stay."""
    click.echo(summary(client.cancel(job)))


@jobs.command()
@_JOB
@_with_client
@flag("--password", help="For the PDFs that failed for want of one.")
@_WATCH
def retry(client: Client, job: str, password: str | None, then_watch: bool) -> None:
    """Read a job's failed and canceled files again."""
    retried = client.retry(job, password)
    if then_watch:
        _watch_and_exit(client, retried)
    click.echo(summary(retried))


@jobs.command()
@_JOB
@_with_client
def delete(client: Client, job: str) -> None:
    """Remove a job, with its files and results, from the server."""
    client.delete(job)


def _watch_and_exit(client: Client, job: Job) -> None:
    job = watch(client, job)
    for file in (*client.job_files(job), *client.job_files(job, "skipped")):
        log_problems(file)
    click.echo(summary(job), err=True)
    sys.exit(0 if job.status == "succeeded" else 1)
