"""A user's schema: the names of fields, their types, and the labels that they go by."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import (
    BaseModel,
    BeforeValidator,
    Field,
    StringConstraints,
    ValidationError,
    field_validator,
)

from ocrtet.system.text_files import read_text
from ocrtet_client import InvalidOptions, SetupError
from ocrtet_client.errors import describe_invalid
from ocrtet_client.fields import BUILT_IN_SCHEMAS

FieldType = Literal["text", "code", "amount", "number", "date", "iban", "checkbox"]
SUFFIXES = (".yml", ".yaml", ".json")
MAX_SCHEMA_CHARACTERS = 30_000

_IN_ANY_CASE = BeforeValidator(lambda x: x.strip().lower() if isinstance(x, str) else x)
_Name = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^\w[\w .-]{0,63}$")]
_Label = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]


class FieldSpec(BaseModel, extra="forbid"):
    type: Annotated[FieldType, _IN_ANY_CASE] = "text"
    labels: list[_Label] = Field(default=[], max_length=100)
    """By default, the field's own name."""
    ask: _Label | None = None
    """A question for the model of --vlm, if no label is found."""

    @field_validator("labels", mode="before")
    @classmethod
    def _one_or_many(cls, given: Any) -> Any:
        return [x for x in given.split(",") if x.strip()] if isinstance(given, str) else given


class Schema(BaseModel, extra="forbid"):
    name: _Name = "custom"
    extends: Annotated[Literal["invoice", "receipt", "form"] | None, _IN_ANY_CASE] = None
    fields: dict[_Name, FieldSpec] = Field(min_length=1, max_length=200)

    @field_validator("fields", mode="before")
    @classmethod
    def _expand_short_forms(cls, given: Any) -> Any:
        """`name: date` stands for `name: {type: date}`, and `name:` for a text."""
        if not isinstance(given, dict):
            return given
        return {k: {"type": x} if isinstance(x, str) else x or {} for k, x in given.items()}


class _Loader(yaml.BaseLoader):
    """Every scalar but null stays a string, so that the label `No` does not become false."""

    def construct_scalar(self, node: Any) -> Any:
        is_null = not node.style and node.value in ("", "~", "null")
        return None if is_null else super().construct_scalar(node)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if (name := key.value if isinstance(key.value, str) else key) in seen:
                problem = f"{name!r} is given twice"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(name)
        return super().construct_mapping(node, deep)


def parse_schema(text: str, name: str = "custom") -> Schema:
    """From YAML or JSON. Raises `InvalidOptions`."""
    try:
        if len(text) > MAX_SCHEMA_CHARACTERS:
            raise ValueError(f"it has over {MAX_SCHEMA_CHARACTERS:,} characters")
        # Editors indent with tabs, and word processors with no-break spaces. YAML takes neither.
        given = yaml.load(text.expandtabs(2).replace("\xa0", " "), _Loader)
        if not isinstance(given, dict):
            raise ValueError("it is no mapping")
        return Schema.model_validate({"name": name, **given})
    except ValidationError as error:
        cause = describe_invalid(error)
    except yaml.MarkedYAMLError as error:
        cause = f"line {error.problem_mark.line + 1 if error.problem_mark else 1}: {error.problem}"
    except (ValueError, yaml.YAMLError, RecursionError) as error:
        cause = str(error).partition("\n")[0][:200]
    raise InvalidOptions(
        f"The schema is not valid ({cause}). Under `fields`, give each field's name with its "
        "`type` and its `labels`."
    )


def read_schema(path: Path) -> Schema:
    """Unless it has a `name`, it goes by its file's."""
    try:
        return parse_schema(read_text(path), path.stem)
    except InvalidOptions as error:
        raise SetupError(f"{path}: {error.detail}") from None


def read_schemas(paths: Iterable[Path]) -> dict[str, Schema]:
    """From files, and from the files directly in folders."""
    schemas: dict[str, Schema] = {}
    for given in paths:
        inside = sorted(given.glob("[!.]*")) if given.is_dir() else None
        files = [given] if inside is None else [x for x in inside if x.suffix.lower() in SUFFIXES]
        if not files:
            raise SetupError(f"{given} holds no schema; their names end in .yml, .yaml or .json.")
        for path in files:
            if (schema := read_schema(path)).name in (*schemas, *BUILT_IN_SCHEMAS):
                raise SetupError(f"{path}: there is a schema {schema.name!r} already; rename it.")
            schemas[schema.name] = schema
    return schemas
