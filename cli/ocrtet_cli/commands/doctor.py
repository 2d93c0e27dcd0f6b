"""`doctor`."""

from __future__ import annotations

import sys

import click

from ocrtet_cli.commands.flags import with_settings
from ocrtet_gateway.logs import configure_logging
from ocrtet_server.config import RuntimeConfig


@click.command()
@with_settings
def doctor(config: RuntimeConfig) -> None:
    """Check this machine. With --weights-dir or on a GPU, also check and time every network."""
    from ocrtet_server.doctor import examine

    configure_logging()
    sys.exit(0 if examine(config) else 1)
