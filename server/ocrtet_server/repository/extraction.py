"""Serve `ocr_extract` too, without being asked, with the operator's schemas."""

from __future__ import annotations

import json
import logging

from ocrtet_client import SetupError
from ocrtet_client.formats import EXTRACT, FIELDS_STEP
from ocrtet_document.fields.schema import read_schemas
from ocrtet_server.config import EngineConfig
from ocrtet_server.repository.check import checked_models
from ocrtet_server.repository.models import Model

log = logging.getLogger("ocrtet")


def add_extraction(models: dict[str, Model], config: EngineConfig) -> None:
    schemas = read_schemas(config.schemas)
    try:
        every = checked_models(config.model_copy(update={"load": [*config.load, EXTRACT]}))
    except SetupError as error:
        if schemas:
            raise
        log.warning("%s is left out, so there is no /extract: %s", EXTRACT, error)
        return
    models |= {name: every[name] for name in every.keys() - models.keys()}
    if step := models.get(FIELDS_STEP):
        parameters = step.config.parameters
        parameters["schemas"].string_value = json.dumps([x.model_dump() for x in schemas.values()])
        if config.vlm:
            parameters["has_vlm"].string_value = "true"
