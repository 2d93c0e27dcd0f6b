"""The command `extract`."""

from __future__ import annotations

import asyncio
import logging
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ocrtet_cli.commands.flags import flag, with_settings
from ocrtet_cli.commands.step_options import WithStepOptions
from ocrtet_client import Forbidden, OcrError, Options, Unauthorized, Unavailable
from ocrtet_gateway.logs import configure_logging
from ocrtet_server.config import EngineConfig

if TYPE_CHECKING:
    from ocrtet_cli.reading.inputs import Input
    from ocrtet_document.fields.book import Entry

log = logging.getLogger("ocrtet")

SCHEMA_HELP = "auto, invoice, receipt, form, the name of a server's schema, or a schema's file."
_FILES_AT_ONCE = 4


@click.command(cls=WithStepOptions)
@click.argument("paths", nargs=-1, required=True, type=click.Path(allow_dash=True))
@with_settings
@flag("--url", help="A running gateway. Without one, a private server is started.")
@flag("--api-key", help="The API key for --url.")
@flag("--out", type=click.Path(path_type=Path), help="A .xlsx, .csv or .json file for all results.")
@flag("--schema", default="auto", help=SCHEMA_HELP)
@flag("--pages", help="Which pages to read, as in 1-3,7.")
@flag("--dpi", type=int, help="The resolution at which PDFs are rendered.")
@flag("--text-layer", type=click.Choice(["auto", "ignore"]), help="ignore skips embedded text.")
@flag("--password", help="For locked PDFs. OCRTET_PASSWORD keeps it out of the process list.")
def extract(
    paths: tuple[str, ...],
    options: Options,
    engine: EngineConfig,
    url: str | None,
    api_key: str | None,
    out: Path | None,
    schema: str,
    step_options: dict[str, str],
    **query: Any,
) -> None:
    """Turn invoices, receipts and forms into one table, with a row for each file."""
    from ocrtet_cli.books import check_book, schema_option, write_book
    from ocrtet_cli.reading.inputs import find_inputs

    configure_logging(level=logging.WARNING)
    logging.getLogger("ocrtet_client").setLevel(logging.ERROR)  # we log them with file names
    if out:
        check_book(out)
    query |= options.model_dump(exclude_defaults=True) | step_options
    query["schema"] = schema_option(schema)
    inputs, _ = find_inputs(paths, [])
    if url:
        entries = asyncio.run(_extract_all(inputs, url, api_key, query))
    else:
        from ocrtet_server.launcher.service import with_private_server

        engine = engine.with_language(options.language)
        entries = with_private_server(
            engine, lambda url, key: _extract_all(inputs, url, key, query)
        )
    sys.exit(0 if write_book(entries, out) else 1)


async def _extract_all(
    inputs: Sequence[Input], url: str, key: str | None, query: dict[str, Any]
) -> list[Entry]:
    from tqdm.asyncio import tqdm
    from tqdm.contrib.logging import logging_redirect_tqdm

    from ocrtet_client import AsyncClient
    from ocrtet_document.fields.book import Entry

    slots = asyncio.Semaphore(_FILES_AT_ONCE)

    async def extract_one(item: Input) -> Entry:
        name = str(item.name).encode(errors="backslashreplace").decode()
        try:
            async with slots:
                result = await client.extract(item.read(), **query)
        except (OcrError, OSError) as error:
            is_unreachable = isinstance(error, Unavailable) and error.__cause__
            if is_unreachable or isinstance(error, (Unauthorized, Forbidden)):
                raise  # every other file would fail too
            log.error("%s: %s", item, error)
            return Entry(file=name, error=str(error))
        for code, detail in {x.code: x.detail for x in result.warnings}.items():
            log.warning("%s: %s: %s", item, code, detail)
        return Entry(file=name, result=result)

    async with AsyncClient(url, api_key=key) as client:
        with logging_redirect_tqdm():
            hidden = True if len(inputs) < 2 else None
            return list(await tqdm.gather(*map(extract_one, inputs), unit="file", disable=hidden))
