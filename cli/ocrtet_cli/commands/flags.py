"""Generate flags from the settings classes, so that each setting is declared only once."""

from __future__ import annotations

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, get_args, get_origin, get_type_hints

import click
from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo

from ocrtet_server.config import split_variable

Command = Callable[..., None]


class Flag(click.Option):
    """An option that can also be set as `OCRTET_NAME`."""

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **{"show_default": True, **keywords})
        self.envvar = "OCRTET_" + self.opts[0].removeprefix("--").replace("-", "_").upper()

    def value_from_envvar(self, ctx: click.Context) -> Any:
        text = self.resolve_envvar_value(ctx)
        if text is None or not self.multiple:
            return super().value_from_envvar(ctx)
        return split_variable(self.name or "", text)


def flag(*names: str, **keywords: Any) -> Callable[[Command], Command]:
    return click.option(*names, cls=Flag, **keywords)


def with_users_networks(command: Command) -> Command:
    """Give a command --repository, and register the networks that its models define."""

    def register(ctx: click.Context, _: click.Parameter, repositories: tuple[Path, ...]) -> None:
        from ocrtet_server.repository.models import model_folders
        from ocrtet_server.weights.networks import load_definitions

        load_definitions(model_folders(filter(Path.is_dir, repositories)).values())

    return flag(
        "--repository",
        multiple=True,
        type=click.Path(path_type=Path),
        expose_value=False,
        callback=register,
        help="Models whose networks.py registers further networks.",
    )(command)


def with_settings(command: Command) -> Command:
    """Give a command the flags of each settings class among its parameters."""
    classes = {
        name: hint
        for name, hint in get_type_hints(command).items()
        if not get_origin(hint) and isinstance(hint, type) and issubclass(hint, BaseModel)
    }
    fields = {name: field for hint in classes.values() for name, field in hint.model_fields.items()}

    @functools.wraps(command)
    def wrapper(**given: Any) -> None:
        settings = {name: _validated(hint, given) for name, hint in classes.items()}
        command(**settings, **{name: value for name, value in given.items() if name not in fields})

    result: Command = wrapper
    for name, field in reversed(fields.items()):
        word = name.replace("_", "-")
        spelling = f"--{word}/--no-{word}" if field.default is True else f"--{word}"
        result = flag(spelling, **_click_keywords(field))(result)
    return result


def _click_keywords(field: FieldInfo) -> dict[str, Any]:
    keywords: dict[str, Any] = {"help": field.description, "default": field.default}
    if field.annotation is bool:
        return keywords | {"is_flag": True}
    if get_origin(field.annotation) is Literal:
        return keywords | {"type": click.Choice(get_args(field.annotation))}
    if Path.__name__ in str(field.annotation):
        keywords["metavar"] = "PATH"
    if field.annotation is float:
        keywords["type"] = float
    return keywords | {"multiple": get_origin(field.annotation) is list}


def _validated(settings: type[BaseModel], given: dict[str, Any]) -> BaseModel:
    try:
        return settings.model_validate({name: given[name] for name in settings.model_fields})
    except ValidationError as error:
        problem = error.errors()[0]
        name = str(problem["loc"][0])
        field = settings.model_fields[name]
        value = f" {problem['input']}" if field.repr else ""
        cause = "Wrong form" if problem["type"] == "string_pattern_mismatch" else problem["msg"]
        raise click.UsageError(
            f"--{name.replace('_', '-')}{value}: {cause}. {field.description}"
        ) from None
