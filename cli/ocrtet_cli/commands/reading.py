"""`read`."""

from __future__ import annotations

import logging
import sys
from pathlib import Path
from typing import Any

import click

from ocrtet_cli.commands.flags import flag, with_settings
from ocrtet_cli.commands.step_options import WithStepOptions
from ocrtet_client import Options
from ocrtet_client.formats import FORMATS, STRUCTURE, Format
from ocrtet_gateway.logs import configure_logging
from ocrtet_server.config import EngineConfig

_FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command(cls=WithStepOptions)
@click.argument("paths", nargs=-1, required=True, type=click.Path(allow_dash=True))
@with_settings
@flag("--url", help="A running gateway. Without one, a private server is started.")
@flag("--api-key", help="That gateway's key.")
@flag("--format", type=click.Choice(FORMATS), default="text", help="The form of the results.")
@flag("--out", type=_FOLDER, help="Write one result a file here, skipping those already done.")
@flag("--draw", type=_FOLDER, help="Write each page here with its boxes, regions and cells.")
@flag("--jobs", type=click.IntRange(1), default=4, help="Files to read at once.")
@flag("--pages", help="Which pages to read, as in 1-3,7.")
@flag("--dpi", type=int, help="The resolution at which PDFs are rendered.")
@flag("--pipeline", help="Another ensemble than ocr.")
@flag("--text-layer", type=click.Choice(["auto", "ignore"]), help="ignore reads only pixels.")
@flag("--on-error", type=click.Choice(["fail", "skip"]), help="skip leaves a bad page empty.")
@flag("--password", help="For locked PDFs. OCRTET_PASSWORD keeps it out of the process list.")
def read(
    paths: tuple[str, ...],
    options: Options,
    engine: EngineConfig,
    url: str | None,
    api_key: str | None,
    format: Format,
    out: Path | None,
    draw: Path | None,
    jobs: int,
    step_options: dict[str, str],
    **query: Any,
) -> None:
    """Read files and folders; `-` is standard input. Only results go to standard output.

    --x-NAME VALUE passes the option x_NAME to your own steps.
    """
    from ocrtet_cli.reading.batch import Batch, read_all
    from ocrtet_cli.reading.inputs import find_inputs

    configure_logging(level=logging.WARNING)
    inputs = find_inputs(paths, leave_out=[folder for folder in (out, draw) if folder])
    if not FORMATS[format].joinable and len(inputs) > 1 and not out:
        raise click.UsageError(f"Several {format} files cannot share standard output; add --out.")
    if FORMATS[format].binary and not out and sys.stdout.isatty():
        raise click.UsageError(
            f"The {format} file would garble the terminal; add --out, or redirect the output."
        )
    if FORMATS[format].structured and not query["pipeline"]:
        query["pipeline"] = STRUCTURE
    if query["pipeline"] == STRUCTURE:
        engine = engine.model_copy(update={"load": [*engine.load, STRUCTURE]})
    engine = engine.with_language(options.language)
    chosen = Options.parse(options.model_dump(exclude_defaults=True) | step_options)
    batch = Batch(inputs, format, chosen, query, out, draw, jobs, url or engine.model_dump_json())
    sys.exit(0 if read_all(batch, url, api_key, engine) else 1)
