"""`models` and `prepare`."""

from __future__ import annotations

import click

from ocrtet_cli.commands.flags import with_settings, with_users_networks
from ocrtet_gateway.logs import configure_logging
from ocrtet_ocr.language.tags import LANGUAGES, Language
from ocrtet_server.config import WeightsConfig
from ocrtet_server.weights.catalogue import (
    EXPORTS,
    LAYOUT,
    MODELS,
    RECOGNIZERS,
    SPARE_EXPORTS,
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
    click.echo(f"layout, for --load ocr_structure with any of them\n  {LAYOUT.urls()[0]}")
    plain = [x for x in LANGUAGES.values() if not x.letters or x.tag == "zh"]
    others = [x for x in LANGUAGES.values() if x not in plain]
    click.echo(
        "\nLanguages, by the recogniser that --languages loads if the model cannot spell them:"
    )
    _list("none is needed", plain)
    for name, extra in RECOGNIZERS.items():
        title = extra.model + ("" if extra.tested else " (untested)")
        _list(title, [x for x in others if recognizer_for(x) == name])
        click.echo(f"  {extra.file.urls()[0]}")
    _list("only your own, as --languages TAG=PATH", [x for x in others if not recognizer_for(x)])


def _list(title: str, languages: list[Language]) -> None:
    names = ", ".join(f"{language.tag} {language.name}" for language in languages)
    click.echo(f"{title}\n{click.wrap_text(names, 100, '  ', '  ')}")


@click.command()
@with_settings
@with_users_networks
@click.argument("networks", nargs=-1)
def prepare(weights: WeightsConfig, networks: tuple[str, ...]) -> None:
    """Download and prepare networks ahead of time, and print each one's folder.

    By default, those that --model and --languages need.
    """
    from ocrtet_server.weights.languages import extra_recognizers
    from ocrtet_server.weights.prepare import folder_for
    from ocrtet_server.weights.sources import ocr_networks

    configure_logging()
    for name in [*(networks or ocr_networks(weights)), *extra_recognizers(weights)]:
        click.echo(folder_for(name, weights))
