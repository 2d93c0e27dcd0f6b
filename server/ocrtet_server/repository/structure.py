"""Serve `ocr_structure` too, without being asked. Its network is loaded when a page needs it."""

from __future__ import annotations

import logging

from ocrtet.runtimes import choose_runtime
from ocrtet_client import SetupError
from ocrtet_client.formats import STRUCTURE
from ocrtet_server.config import EngineConfig
from ocrtet_server.repository.check import checked_models
from ocrtet_server.repository.extraction import add_extraction
from ocrtet_server.repository.models import Model
from ocrtet_server.repository.vlm import add_vlm_step
from ocrtet_server.weights.prepare import can_run, folder_for

log = logging.getLogger("ocrtet")


def models_to_serve(config: EngineConfig) -> dict[str, Model]:
    if config.vlm:
        config = config.model_copy(update={"load": [*config.load, STRUCTURE]})
    models = _with_structure(config)
    add_extraction(models, config)
    add_vlm_step(models, config)
    return models


def _with_structure(config: EngineConfig) -> dict[str, Model]:
    """If `ocr_structure` was not asked for, a reason not to serve it is only a warning."""
    models = checked_models(config)
    if STRUCTURE in models:
        return models
    try:
        _check_can_run(config)
        every = checked_models(config.model_copy(update={"load": [*config.load, STRUCTURE]}))
    except SetupError as error:
        log.warning("%s is left out, so there is no Markdown and no tables: %s", STRUCTURE, error)
        return models
    for name in every.keys() - models.keys():
        if not every[name].steps:
            every[name].config.parameters["on_demand"].string_value = "true"
    return every


def prepare_structure(config: EngineConfig) -> None:
    """Fetch its network now, or raise a `SetupError`, for a run that is sure to need it."""
    if not (config.repository or STRUCTURE in config.load):
        _check_can_run(config)
        folder_for("layout", config)


def _check_can_run(config: EngineConfig) -> None:
    runtime = choose_runtime(config.runtime)
    if not can_run("layout", choose_runtime("auto") if runtime == "torch" else runtime, config):
        raise SetupError(
            "The layout network has not been converted for the NPU. Run `ocrtet convert --out DIR` "
            "and pass --weights-dir DIR."
        )
