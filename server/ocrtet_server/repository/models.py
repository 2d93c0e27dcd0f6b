"""Read model repositories, and choose the models that a run needs."""

from __future__ import annotations

import difflib
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any

from google.protobuf import text_format
from tritonclient.grpc.model_config_pb2 import ModelConfig

from ocrtet.system.text_files import read_text
from ocrtet_client import SetupError

CONFIG = "config.pbtxt"
MODEL_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.-]*")

_PACKAGE = Path(__file__).parents[1]
_CHECKOUT = _PACKAGE.parents[1]
# An editable install has a stale copy of the repositories, so a checkout's own come first.
_ROOT = _CHECKOUT if _PACKAGE.parent.name == "server" else _PACKAGE.with_name("ocrtet_models")
BUILT_IN = _ROOT / "model_repository"
EXTRA = _ROOT / "model_repository_extra"


@dataclass(slots=True)
class Model:
    folder: Path
    config: Any
    """A ModelConfig. It is empty for a model that leaves its config to Triton's auto-complete."""

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def path(self) -> Path:
        return self.folder / CONFIG

    @property
    def built_in(self) -> bool:
        return self.folder.parent in (BUILT_IN, EXTRA)

    @property
    def steps(self) -> Sequence[Any]:
        return list(self.config.ensemble_scheduling.step)

    @property
    def versions(self) -> list[Path]:
        return [path for path in self.folder.iterdir() if path.name.isdecimal() and path.is_dir()]

    @property
    def files(self) -> list[Path]:
        """The files that are served, which leaves out hidden ones and Python's caches."""
        found = []
        for folder, folders, names in os.walk(self.folder, followlinks=True):
            folders[:] = [x for x in folders if not x.startswith((".", "__pycache__"))]
            found += [Path(folder, name) for name in names if not name.startswith(".")]
        return sorted(filter(Path.is_file, found))

    @property
    def may_redact(self) -> bool:
        """Whether its changes count as masking: true of a user's step, unless it opts out."""
        return not self.built_in and (self.parameter("redacts") or "").lower() != "false"

    def parameter(self, name: str) -> str | None:
        parameters = self.config.parameters
        return str(parameters[name].string_value) if name in parameters else None


def model_folders(repositories: Iterable[Path]) -> dict[str, Path]:
    """Each model's folder by its name. A later repository's model replaces an earlier one's."""
    folders = {}
    for repository in repositories:
        if (repository / CONFIG).exists():
            raise SetupError(f"{repository} is one model; pass the folder that holds it.")
        for folder in sorted(repository.absolute().iterdir()):
            if _is_model(folder):
                folders[folder.name] = folder
    return folders


def _is_model(folder: Path) -> bool:
    if folder.name.startswith((".", "__")) or not folder.is_dir():
        return False
    marks = (CONFIG, "model.py")
    return any(path.name.startswith(marks) or path.name.isdecimal() for path in folder.iterdir())


def select_models(repositories: Sequence[Path], load: Sequence[str]) -> dict[str, Model]:
    """The built-in ensemble, the user's models, those in `load`, and all that any of them call."""
    known = model_folders([EXTRA, BUILT_IN, *repositories])
    for name in load:
        if name not in known:
            raise SetupError(f"There is no model {name!r} to load. {suggestion(name, known)}")
    pending = [*model_folders([BUILT_IN, *repositories]), *load]
    models: dict[str, Model] = {}
    while pending:
        name = pending.pop(0)
        if name in known and name not in models:
            models[name] = read_model(known[name])
            pending += [step.model_name for step in models[name].steps]
    for model in models.values():
        if model.built_in and model.steps and model.steps[0].model_name == "ocr":
            _pass_through(models["ocr"].config, model.config)
    return models


def in_dependency_order(models: Mapping[str, Model]) -> list[Model]:
    """With each step before the ensembles that call it. Raises `CycleError` if there is a cycle."""
    calls = {name: [step.model_name for step in model.steps] for name, model in models.items()}
    return [models[name] for name in TopologicalSorter(calls).static_order() if name in models]


def _pass_through(inner: Any, outer: Any) -> None:
    """Give a built-in ensemble that nests `ocr` any inputs and outputs that a user added there."""
    step = outer.ensemble_scheduling.step[0]
    if inner.input and "OPTIONS" not in [tensor.name for tensor in inner.input]:
        del step.input_map["OPTIONS"]
        if not any("OPTIONS" in x.input_map for x in outer.ensemble_scheduling.step):
            outer.input.remove(next(x for x in outer.input if x.name == "OPTIONS"))
    for side, names in (("input", step.input_map), ("output", step.output_map)):
        own = [tensor.name for tensor in getattr(outer, side)]
        for tensor in getattr(inner, side):
            if tensor.name not in own:
                getattr(outer, side).append(tensor)
                names[tensor.name] = tensor.name


def read_model(folder: Path) -> Model:
    path, config = folder / CONFIG, ModelConfig()
    if not path.exists():
        return Model(folder, config)
    text = read_text(path)
    try:
        return Model(folder, text_format.Parse(text, config))
    except text_format.ParseError as error:
        raise SetupError(_explain(error, path, text)) from None


def _explain(error: text_format.ParseError, path: Path, text: str) -> str:
    """Protobuf's error, with the file, the line and the likely fix."""
    message = re.sub(r"^\d+:\d+ : ('.*': )?", "", str(error), flags=re.DOTALL)
    lines = text.split("\n")
    number = min(error.GetLine() or len(lines), len(lines))
    line = lines[number - 1]
    hint = "Look for a missing bracket, brace, colon or quote here or just above."
    if "//" in line:
        hint = "A comment starts with #."
    elif re.search("[“”‘’：，\u00a0\u3000]", line):
        hint = "The line has typographic quotes, spaces or full-width punctuation; use plain ASCII."
    elif unknown := re.search(
        r'"inference\.([\w.]+)" has no (?:field|value) named "?(\w+)', message
    ):
        pool, name = ModelConfig.DESCRIPTOR.file.pool, f"inference.{unknown[1]}"
        if "no field" in message:
            hint = suggestion(unknown[2], pool.FindMessageTypeByName(name).fields_by_name)
        else:
            hint = suggestion(unknown[2], pool.FindEnumTypeByName(name).values_by_name)
    return f"{path}:{number}: {message.strip()} {hint}"


def suggestion(wrong: str, choices: Iterable[str]) -> str:
    by_folded = {choice.casefold(): choice for choice in choices}
    if close := difflib.get_close_matches(wrong.casefold(), by_folded, 1):
        return f"Did you mean {by_folded[close[0]]}?"
    return f"Choose from: {', '.join(sorted(by_folded.values()))}."
