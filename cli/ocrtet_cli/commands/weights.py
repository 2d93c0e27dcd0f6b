"""`models` and `prepare`."""

from __future__ import annotations

import click

from ocrtet_cli.commands.flags import with_settings, with_users_networks
from ocrtet_gateway.logs import configure_logging
from ocrtet_server.config import WeightsConfig
from ocrtet_server.weights.catalogue import LAYOUT, MODELS
from ocrtet_server.weights.networks import OCR_NETWORKS


@click.command()
def models() -> None:
    """List the OCR weights that --model can name, with their files' addresses."""
    for name, model in MODELS.items():
        click.echo(name + ("" if model.tested else " (untested)"))
        click.echo(f"  scripts: {', '.join(model.profile.scripts)}")
        for file in (model.detector, model.recognizer):
            click.echo(f"  {file.urls()[0]}")
    click.echo(f"layout, for --load ocr_structure with any of them\n  {LAYOUT.urls()[0]}")


@click.command()
@with_settings
@with_users_networks
@click.argument("networks", nargs=-1)
def prepare(weights: WeightsConfig, networks: tuple[str, ...]) -> None:
    """Download and prepare networks ahead of time, and print each one's folder.

    By default, the detector and the recognizer.
    """
    from ocrtet_server.weights.prepare import folder_for

    configure_logging()
    for name in networks or OCR_NETWORKS:
        click.echo(folder_for(name, weights))
