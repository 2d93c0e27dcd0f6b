"""`convert`."""

from __future__ import annotations

from pathlib import Path

import click

from ocrtet_cli.commands.flags import flag, with_settings, with_users_networks
from ocrtet_gateway.logs import configure_logging
from ocrtet_server.config import ATC_PRECISIONS, WeightsConfig


@click.command()
@with_settings
@flag("--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="The folder.")
@flag("--soc", help="The chip, as in Ascend310P3; by default npu-smi is asked.")
@flag("--precision", type=click.Choice(ATC_PRECISIONS), default="fp16", help="precision_mode_v2.")
@flag("--float-input", is_flag=True, help="Take pixels as float32, for an ATC that refuses uint8.")
@flag("--network", multiple=True, help="One more to compile, such as layout or resnet50.")
@with_users_networks
@flag("--backend", type=click.Choice(["om", "npu_ge"]), default="om")
@flag("--devices", default="0", help="For npu_ge: the NPUs that its configs name.")
@flag("--dry-run", is_flag=True, help="Print the atc commands, and write nothing to --out.")
def convert(
    weights: WeightsConfig,
    out: Path,
    soc: str | None,
    precision: str,
    float_input: bool,
    network: tuple[str, ...],
    backend: str,
    devices: str,
    dry_run: bool,
) -> None:
    """Compile the networks for an Ascend NPU, into a folder that --weights-dir then serves."""
    from ocrtet_server.ascend.convert import convert_to_ge, convert_to_om
    from ocrtet_server.weights.languages import extra_recognizers
    from ocrtet_server.weights.sources import default_networks

    configure_logging()
    names = list(dict.fromkeys([*default_networks(weights), *extra_recognizers(weights), *network]))
    if backend == "om":
        convert_to_om(names, weights, out, soc, precision, dry_run, float_input)
    elif dry_run:
        raise click.UsageError("--dry-run shows atc's commands, and npu_ge needs none.")
    else:
        convert_to_ge(names, weights, out, devices, precision, float_input)
