"""The commands `new-step`, `add-model` and `check`."""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import Any

import click

from ocrtet_cli.commands.flags import flag, with_settings
from ocrtet_server.config import RepositoryConfig

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_repository = flag(
    "--repository",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="Your model repository; it is created if it does not exist.",
)


@click.command()
@click.argument("name")
@_repository
@flag(
    "--at",
    type=click.Choice(["beside", "page", "result"]),
    default="beside",
    help="beside: add to extras. page: change the image before detection. result: edit the result.",
)
@flag("--ensemble", default="ocr", help="The ensemble to write. As ocr, it serves plain POST /ocr.")
def new_step(name: str, repository: Path, at: str, ensemble: str) -> None:
    """Write a working step, its config and test, and an ensemble with the step wired in."""
    from ocrtet_server.repository.new_step import write_step

    _report(write_step(name, repository, at, ensemble), repository)


@click.command()
@click.argument("file", type=_FILE)
@_repository
@flag("--name", help="The model's name; by default the file's.")
@flag("--input", "inputs", multiple=True, metavar="NAME:TYPE:DIMS", help="As in ids:INT64:-1,-1.")
@flag("--output", "outputs", multiple=True, metavar="NAME[:TYPE:DIMS]", help="In the file's order.")
@flag("--max-batch-size", type=click.IntRange(0), help="By default 8 if the first axis is open.")
@flag("--gears", default="", help="The first input's shapes, as in '1,3,224,224;4,3,224,224'.")
@flag("--labels", type=_FILE, help="Serve a classifier with these labels, one per line.")
@flag("--set", "settings", multiple=True, metavar="KEY=VALUE", help="A parameter, as in size=256.")
@flag("--backend", type=click.Choice(["python", "npu_ge"]), default="python")
def add_model(repository: Path, **request: Any) -> None:
    """Serve an ONNX, TorchScript or OM file, or with --backend npu_ge an ONNX or .pb file."""
    from ocrtet_server.repository.add_model import ModelRequest, write_model

    _report(write_model(ModelRequest(**request), repository), repository)


@click.command()
@with_settings
@click.argument("folders", nargs=-1, type=click.Path(exists=True, file_okay=False, path_type=Path))
@flag("--diagram", metavar="ENSEMBLE", help="Print this ensemble as a Mermaid flowchart.")
def check(config: RepositoryConfig, folders: tuple[Path, ...], diagram: str | None) -> None:
    """Find mistakes in model repositories without starting Triton."""
    from ocrtet_server.repository.check import checked_models
    from ocrtet_server.repository.diagram import draw_ensemble

    config.repository += folders
    config.load += [diagram] if diagram else []
    models = checked_models(config)
    click.echo(f"No mistakes in {len(models)} models: {', '.join(models)}.", err=bool(diagram))
    if diagram:
        click.echo(draw_ensemble(models[diagram]))


def _report(written: list[Path], repository: Path) -> None:
    for path in written:
        click.echo(f"Wrote {path}")
    click.echo(f"Next: ocrtet serve --repository {shlex.quote(str(repository))}")
