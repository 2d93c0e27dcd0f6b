"""`models` and `prepare`."""

from __future__ import annotations

import click

from ocrtet_cli.commands.flags import with_settings
from ocrtet_cli.config import WeightsConfig
from ocrtet_cli.weights.catalogue import MODELS, NETWORKS
from ocrtet_gateway.logs import configure_logging


@click.command()
def models() -> None:
    """List the OCR weights that --model can name, with their files' addresses."""
    for name, model in MODELS.items():
        click.echo(name + ("" if model.tested else " (untested)"))
        for file in (model.detector, model.recognizer):
            click.echo(f"  {file.urls()[0]}")


@click.command()
@with_settings
@click.argument("networks", nargs=-1, type=click.Choice(NETWORKS))
def prepare(weights: WeightsConfig, networks: tuple[str, ...]) -> None:
    """Download and prepare networks ahead of time, and print each one's folder."""
    from ocrtet_cli.weights.prepare import folder_for

    configure_logging()
    for name in networks or NETWORKS[:2]:
        click.echo(folder_for(name, weights))
