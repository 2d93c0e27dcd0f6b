"""The command `read`."""

from __future__ import annotations

import logging
import sys
from pathlib import Path
from typing import Any

import click

from ocrtet_cli.commands.flags import Command, flag, with_settings
from ocrtet_cli.commands.step_options import ALL_VALUES, WithStepOptions
from ocrtet_client import Options
from ocrtet_client.formats import FORMATS, STRUCTURE, Format
from ocrtet_document.export.options import PdfOptions
from ocrtet_gateway.logs import configure_logging
from ocrtet_server.config import EngineConfig

_FOLDER = click.Path(file_okay=False, path_type=Path)


def with_query_flags(command: Command) -> Command:
    """Give a command the flags for the gateway's own options."""
    flags = [
        flag("--pages", help="Which pages to read, as in 1-3,7."),
        flag("--dpi", type=int, help="The resolution at which PDFs are rendered."),
        flag("--pipeline", help="The ensemble to use instead of ocr."),
        flag(
            "--text-layer",
            type=click.Choice(["auto", "ignore"]),
            help="ignore skips embedded text.",
        ),
        flag(
            "--figures",
            type=click.Choice(["mark", "embed"]),
            help="By default, Markdown in `read --out` gets its figures as files beside it.",
        ),
        flag(
            "--on-error", type=click.Choice(["fail", "skip"]), help="skip leaves a bad page empty."
        ),
        flag(
            "--password", help="For locked PDFs. OCRTET_PASSWORD keeps it out of the process list."
        ),
    ]
    for add in reversed(flags):
        command = add(command)
    return command


@click.command(cls=WithStepOptions)
@click.argument("paths", nargs=-1, required=True, type=click.Path(allow_dash=True))
@with_settings
@flag("--url", help="A running gateway. Without one, a private server is started.")
@flag("--api-key", help="The API key for --url.")
@flag(
    "--format",
    default="text",
    metavar="NAME",
    help=f"{', '.join(FORMATS)}; or several, as in text,pdf.",
)
@flag("--out", type=_FOLDER, help="Write results and a report here, skipping files already done.")
@flag("--force", is_flag=True, help="With --out, read even the files that are done.")
@flag("--draw", type=_FOLDER, help="Write each page here with its boxes, regions and cells.")
@flag("--jobs", type=click.IntRange(1), default=4, help="Files to read at once.")
@with_query_flags
def read(
    paths: tuple[str, ...],
    options: Options,
    engine: EngineConfig,
    pdf: PdfOptions,
    url: str | None,
    api_key: str | None,
    format: str,
    out: Path | None,
    force: bool,
    draw: Path | None,
    jobs: int,
    step_options: dict[str, str],
    **query: Any,
) -> None:
    """Read files and folders; `-` is standard input. Only results go to standard output.

    --x-NAME VALUE passes the option x_NAME to your own steps.
    """
    from ocrtet_cli.reading.batch import read_all
    from ocrtet_cli.reading.inputs import find_inputs
    from ocrtet_cli.reading.plan import Plan

    configure_logging(level=logging.WARNING)
    inputs, left_out = find_inputs(paths, [folder for folder in (out, draw) if folder])
    # With --out, a repeated --format adds a format. Without it, the last one counts.
    repeated = click.get_current_context().meta[ALL_VALUES].get("--format") if out else None
    formats = parse_formats(",".join(repeated or [format]))
    if len(formats) > 1 and not out:
        raise click.UsageError("Several formats cannot share standard output; add --out.")
    if "pdf" not in formats and (for_pdf := list(pdf.model_dump(exclude_defaults=True))):
        raise click.UsageError(f"--{for_pdf[0].replace('_', '-')} is for --format pdf; add that.")
    if not FORMATS[formats[0]].joinable and len(inputs) > 1 and not out:
        raise click.UsageError(f"Several {format} files cannot share standard output; add --out.")
    if FORMATS[formats[0]].binary and not out and sys.stdout.isatty():
        raise click.UsageError(
            f"The {format} file would garble the terminal; add --out, or redirect the output."
        )
    is_structured = any(FORMATS[name].structured for name in formats)
    needs_regions = is_structured or query["figures"] == "embed" or options.needs_vlm
    if needs_regions and not query["pipeline"]:
        query["pipeline"] = STRUCTURE
    if query["pipeline"] == STRUCTURE and not url:
        from ocrtet_server.repository.structure import prepare_structure

        prepare_structure(engine)
    engine = engine.with_language(options.language)
    chosen = Options.parse(options.model_dump(exclude_defaults=True) | step_options)
    plan = Plan(inputs, left_out, formats, chosen, query, pdf, out, draw, jobs, force)
    sys.exit(0 if read_all(plan, url, api_key, engine) else 1)


def parse_formats(text: str) -> list[Format]:
    names = [name.strip() for name in text.split(",")]
    if unknown := [name for name in names if name not in FORMATS]:
        choices = ", ".join(FORMATS)
        raise click.BadParameter(f"{unknown[0]!r} is not one of {choices}.", param_hint="--format")
    return [name for name in FORMATS if name in names]
