"""The commands `serve`, `gateway` and `doctor`."""

from __future__ import annotations

import asyncio
import sys

import click

from ocrtet_cli.commands.flags import flag, with_settings
from ocrtet_cli.commands.help import GroupedHelp
from ocrtet_gateway.config import GatewayConfig
from ocrtet_gateway.logs import configure_logging
from ocrtet_server.config import EngineConfig, RuntimeConfig, TritonPorts, TritonTls


@click.command(cls=GroupedHelp)
@with_settings
@flag("--no-gateway", is_flag=True, help="Run Triton alone.")
def serve(
    front: GatewayConfig, engine: EngineConfig, ports: TritonPorts, tls: TritonTls, no_gateway: bool
) -> None:
    """Start Triton and the gateway, and keep them running. SIGHUP reloads changed models."""
    from ocrtet_server.launcher.service import serve_until_stopped

    configure_logging(front.log_format)
    serve_until_stopped(front, engine, ports, tls, no_gateway)


@click.command(cls=GroupedHelp)
@with_settings
@flag(
    "--triton", multiple=True, required=True, metavar="HOST:PORT", help="A Triton's gRPC address."
)
@click.argument("more", nargs=-1, metavar="")
def gateway(
    front: GatewayConfig, tls: TritonTls, triton: tuple[str, ...], more: tuple[str, ...]
) -> None:
    """Start the gateway alone, in front of one or more Tritons.

    If a host name resolves to several addresses, each of them is used.
    """
    from ocrtet_server.launcher.service import gateway_until_stopped

    configure_logging(front.log_format)
    asyncio.run(gateway_until_stopped(front, [*triton, *more], tls))


@click.command()
@with_settings
def doctor(config: RuntimeConfig) -> None:
    """Check this machine. With --weights-dir or on a GPU, also check and time every network."""
    from ocrtet_server.doctor import examine

    configure_logging()
    sys.exit(0 if examine(config) else 1)
