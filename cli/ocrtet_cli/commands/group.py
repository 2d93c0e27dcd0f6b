"""The `ocrtet` command group."""

from __future__ import annotations

import click

from ocrtet_cli.commands import extending, extracting, jobs, reading, serving, weights


@click.group(
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="Every flag can also be set as a variable: --weights-dir is OCRTET_WEIGHTS_DIR.",
    commands=[
        serving.serve,
        serving.gateway,
        reading.read,
        extracting.extract,
        jobs.jobs,
        weights.models,
        weights.prepare,
        extending.new_step,
        extending.add_model,
        extending.check,
        weights.convert,
        serving.doctor,
    ],
)
@click.version_option(package_name="ocrtet")
def ocrtet() -> None:
    """A self-hosted OCR service on Triton, for Linux CPUs, Ascend NPUs and NVIDIA GPUs."""
