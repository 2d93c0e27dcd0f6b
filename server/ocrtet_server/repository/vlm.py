"""Make `ocr_vlm` the last step of `ocr_structure`, after every step that may mask."""

from __future__ import annotations

import importlib.util
from pathlib import Path

from ocrtet_client import SetupError
from ocrtet_client.formats import EXTRACT, STRUCTURE
from ocrtet_server.config import EngineConfig
from ocrtet_server.repository.models import EXTRA, Model, read_model
from ocrtet_server.repository.writing import rename_tensor

_VLM, _BEFORE = "ocr_vlm", "RESULT_BEFORE_VLM"


def add_vlm_step(models: dict[str, Model], config: EngineConfig) -> None:
    if not config.vlm:
        if config.vlm_url:
            raise SetupError("--vlm-url needs the name of the server's model; add --vlm MODEL.")
        return
    if not config.vlm_url and not all(map(importlib.util.find_spec, ("torch", "transformers"))):
        raise SetupError(
            "--vlm needs further packages to run the model here; run: pip install 'ocrtet[vlm]'. "
            "With --vlm-url, another server runs it."
        )
    _refuse_later_masking(models)
    folder = Path(config.vlm).expanduser()
    settings = {
        "model": folder.absolute() if folder.is_dir() and not config.vlm_url else config.vlm,
        "url": config.vlm_url,
        "question_timeout": config.vlm_timeout,
        "page_timeout": config.vlm_page_timeout,
        "torch_mode": config.torch_on_cpu and "cpu",
    }
    parameters = models.setdefault(_VLM, read_model(EXTRA / _VLM)).config.parameters
    for name, value in settings.items():
        if value:
            parameters[name].string_value = str(value)
    if tables := models.get("ocr_tables"):
        tables.config.parameters["has_vlm"].string_value = "true"
    _append_to(models[STRUCTURE])


def _append_to(ensemble: Model) -> None:
    if any(step.model_name == _VLM for step in ensemble.steps):
        raise SetupError(
            f"{ensemble.path}: remove the step {_VLM}; --vlm adds it where it is safe."
        )
    for step in ensemble.steps:
        rename_tensor(step.input_map, "RESULT", _BEFORE)
        rename_tensor(step.output_map, "RESULT", _BEFORE)
    given = {x.name: x.name for x in ensemble.config.input if x.name in ("IMAGE", "OPTIONS")}
    ensemble.config.ensemble_scheduling.step.add(
        model_name=_VLM,
        model_version=-1,
        input_map={**given, "RESULT": _BEFORE},
        output_map={"NEW_RESULT": "RESULT"},
    )


def _refuse_later_masking(models: dict[str, Model]) -> None:
    def reaches_the_model(name: str) -> bool:
        return name in (STRUCTURE, EXTRACT) or any(
            reaches_the_model(x.model_name) for x in models[name].steps
        )

    for model in models.values():
        masks = any("RESULT_BEFORE" in step.input_map for step in model.steps)
        if masks and model.name != STRUCTURE and reaches_the_model(model.name):
            raise SetupError(
                f"{model.path} may mask the result after {STRUCTURE} or {EXTRACT}, where the model "
                "of --vlm has seen it already. Move that step into the ensemble ocr, "
                "or set its parameter "
                "`redacts` to false if it masks nothing."
            )
