"""The commands `models`, `prepare` and `convert`."""

from __future__ import annotations

from pathlib import Path

import click

from ocrtet_cli.commands.flags import flag, with_settings, with_users_networks
from ocrtet_document.text.languages import LANGUAGES, Language
from ocrtet_gateway.logs import configure_logging
from ocrtet_server.config import ATC_PRECISIONS, WeightsConfig
from ocrtet_server.weights.catalogue import (
    EXPORTS,
    MODELS,
    NETWORKS,
    RECOGNIZERS,
    SPARE_EXPORTS,
    TABLE_NETWORKS,
    recognizer_for,
)


@click.command()
def models() -> None:
    """List what --model and --languages can name, with the addresses of their weights."""
    for name, model in MODELS.items():
        click.echo(name + ("" if model.tested else " (untested)"))
        click.echo(f"  scripts: {', '.join(model.profile.scripts)}")
        for file in model.files.values():
            click.echo("\n".join(f"  {x.urls()[0]}" for x in EXPORTS.get(file, [file])))
            spare = [x.urls()[0] for x in SPARE_EXPORTS.get(file, ())] or file.urls()[1:]
            if spare:
                click.echo(f"    or {' with '.join(spare)}")
    click.echo("layout and tables, for Markdown with any of them")
    for name in ("layout", *TABLE_NETWORKS):
        (file,) = NETWORKS[name].files
        click.echo(f"  {file.name}: {file.urls()[0]}")
    covered = [x for x in LANGUAGES.values() if not x.letters or x.tag == "zh"]
    others = [x for x in LANGUAGES.values() if x not in covered]
    click.echo("\nLanguages, by the recogniser that is loaded if the model cannot spell them:")
    _print_languages("none is needed", covered)
    for name, extra in RECOGNIZERS.items():
        title = extra.model + ("" if extra.tested else " (untested)")
        _print_languages(title, [x for x in others if recognizer_for(x) == name])
        click.echo(f"  {extra.file.urls()[0]}")
    _print_languages(
        "only your own, as --languages TAG=PATH", [x for x in others if not recognizer_for(x)]
    )


def _print_languages(title: str, languages: list[Language]) -> None:
    names = ", ".join(f"{language.tag} {language.name}" for language in languages)
    click.echo(f"{title}\n{click.wrap_text(names, 100, '  ', '  ')}")


@click.command()
@with_settings
@with_users_networks
@click.argument("networks", nargs=-1)
def prepare(weights: WeightsConfig, networks: tuple[str, ...]) -> None:
    """Download and prepare networks ahead of time, and print each one's folder.

    Without arguments, prepare all that a server could need with this --model and --languages: by
    default the model, its second reader, every script, and the layout and table networks.
    """
    from ocrtet_server.weights.languages import every_network, extra_recognizers
    from ocrtet_server.weights.prepare import folder_for

    configure_logging()
    for name in [*networks, *extra_recognizers(weights)] if networks else every_network(weights):
        click.echo(folder_for(name, weights))


@click.command()
@with_settings
@flag(
    "--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="Where to write."
)
@flag("--soc", help="The chip, as in Ascend310P3; by default npu-smi is asked.")
@flag(
    "--precision",
    type=click.Choice(ATC_PRECISIONS),
    default="fp16",
    help="ATC's precision_mode_v2.",
)
@flag("--float-input", is_flag=True, help="Take pixels as float32, for an ATC that refuses uint8.")
@flag("--network", multiple=True, help="Another network to compile, such as resnet50.")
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
    from ocrtet_server.weights.languages import every_network

    configure_logging()
    names = list(dict.fromkeys([*every_network(weights), *network]))
    if backend == "om":
        convert_to_om(names, weights, out, soc, precision, dry_run, float_input)
    elif dry_run:
        raise click.UsageError("--dry-run shows atc's commands, and npu_ge needs none.")
    else:
        convert_to_ge(names, weights, out, devices, precision, float_input)
