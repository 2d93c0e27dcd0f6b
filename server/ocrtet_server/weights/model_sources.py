"""The published graphs behind --model, by role: the catalogue's, or the user's own exports."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path

from ocrtet.system.files import sha256_of
from ocrtet.weights.registry import HubFile
from ocrtet_client import SetupError
from ocrtet_ocr.networks.profiles import V6_TINY
from ocrtet_ocr.networks.sources import OcrSource
from ocrtet_server.config import WeightsConfig
from ocrtet_server.weights.catalogue import EXPORTS, MODELS, QUICK, OcrModel, model_named
from ocrtet_server.weights.locating import file_in
from ocrtet_server.weights.paddle import by_role, exports_in
from ocrtet_server.weights.published import published


def ocr_sources(config: WeightsConfig) -> dict[str, OcrSource]:
    """A fine-tuned export replaces the stock network of its role."""
    model, folder = model_named(config.model), config.weights_dir
    stock, sources = _exports(folder, model) if folder else ({}, {})
    wanted = {role: file for role, file in model.files.items() if role not in sources}
    if folder and not (sources or stock):
        _check_folder(folder, config.model)
    try:
        absent = [file for file in wanted.values() if file not in stock]
        found = stock | dict(zip(absent, published(absent, config), strict=True))
    except SetupError as error:
        # The Makefile knows of one more remedy, which only a checkout has.
        raise SetupError(f"{error}\n{os.environ.get('OCRTET_NO_HUB_HINT', '')}".strip()) from None
    for role, file in wanted.items():
        profile = V6_TINY if role == QUICK else model.profile
        sources[role] = replace(found[file], model=config.model, profile=profile)
    return sources


def _exports(
    folder: Path, model: OcrModel
) -> tuple[dict[HubFile, OcrSource], dict[str, OcrSource]]:
    """Those that stand for one of the catalogue's files, and those that replace a role.

    The tiny exports are the former for a model that has them, and wherever a folder holds all of
    ppocr-v6-fast beside the model's own files. So one folder can serve every model.
    """
    exports, files = exports_in(folder), {x.graph.sha256: file for file, x in EXPORTS.items()}
    stock = {files[digest]: x for _, x in exports if (digest := sha256_of(x.path)) in files}
    needed = {*model.files.values(), *MODELS["ppocr-v6-fast"].files.values()}
    if not (model.detector in EXPORTS or all(x in stock or file_in(folder, x) for x in needed)):
        return {}, by_role(exports)
    return stock, by_role((role, x) for role, x in exports if sha256_of(x.path) not in files)


def _check_folder(folder: Path, name: str) -> None:
    if absent := [file for file in MODELS[name].files.values() if not file_in(folder, file)]:
        others = [x for x, model in MODELS.items() if file_in(folder, model.recognizer)]
        hint = f" It has the files of --model {others[0]}." if set(others) - {name} else ""
        names = (
            Path(EXPORTS[x].graph.name).parent.name if x in EXPORTS else x.name for x in absent
        )
        raise SetupError(
            f"{folder} lacks {' and '.join(names)} for {name}, and has no inference.onnx + "
            f"inference.yml folder.{hint} `ocrtet models` has the addresses."
        )
