"""Serve `ocr_structure` too, without being asked, if its weights are available."""

from __future__ import annotations

import logging

from ocrtet.runtimes import choose_runtime
from ocrtet_client import SetupError
from ocrtet_client.formats import STRUCTURE
from ocrtet_server.config import EngineConfig
from ocrtet_server.repository.check import checked_models
from ocrtet_server.repository.models import Model
from ocrtet_server.repository.tuning import is_compiled
from ocrtet_server.weights.prepare import converted_in, folder_for
from ocrtet_server.weights.sources import default_networks

log = logging.getLogger("ocrtet")


def models_to_serve(config: EngineConfig) -> dict[str, Model]:
    """If `ocr_structure` was not asked for, a failure to prepare it is only a warning."""
    models = checked_models(config)
    if STRUCTURE in models or not _has_layout_weights(config):
        return models
    try:
        folder_for("layout", config)
        return checked_models(config.model_copy(update={"load": [*config.load, STRUCTURE]}))
    except SetupError as error:
        log.warning("%s is left out, so there is no Markdown and no tables: %s", STRUCTURE, error)
        return models


def _has_layout_weights(config: EngineConfig) -> bool:
    runtime = choose_runtime(config.runtime)
    if runtime == "om" or (runtime == "torch" and choose_runtime("auto") == "om"):
        return is_compiled("layout", config)
    is_converted = "layout" in converted_in(config).networks
    return is_converted or (runtime != "triton" and "layout" in default_networks(config))
