"""Decide which files a network is made from, given --model, --languages and --weights-dir."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path

from ocrtet.system.files import sha256_of
from ocrtet.weights.registry import HubFile, NetworkSpec, Source
from ocrtet_client import SetupError
from ocrtet_document.text.languages import Language
from ocrtet_ocr.networks.profiles import V6_TINY, profile_for_script
from ocrtet_ocr.networks.sources import OcrSource
from ocrtet_server.config import WeightsConfig
from ocrtet_server.weights.catalogue import (
    EXPORTS,
    MODELS,
    QUICK,
    RECOGNIZERS,
    OcrModel,
    model_named,
)
from ocrtet_server.weights.locating import file_in, locate, locate_ocr
from ocrtet_server.weights.networks import EXTRA_RECOGNIZER, own_network, requested_languages
from ocrtet_server.weights.paddle import by_role, exports_in, find_exports


def source_of(spec: NetworkSpec, config: WeightsConfig) -> Source:
    if spec.role.startswith(EXTRA_RECOGNIZER):
        return _extra_recognizer(spec.role, config)
    if spec.role == QUICK and QUICK not in ocr_networks(config):
        raise SetupError(f"--model {config.model} has no {QUICK}; ppocr-v6-fast has one.")
    if spec.role:
        return ocr_sources(config)[spec.role]
    first, *more = locate(spec.files, config)
    return Source(first, spec.name, tuple(more))


def ocr_networks(config: WeightsConfig) -> list[str]:
    return list(model_named(config.model).files)


def ocr_sources(config: WeightsConfig) -> dict[str, OcrSource]:
    """Return the sources of --model by role. A user's export replaces the network of its role."""
    model, folder = model_named(config.model), config.weights_dir
    stock, sources = _stock_and_own_exports(folder, model) if folder else ({}, {})
    wanted = {role: file for role, file in model.files.items() if role not in sources}
    if folder and not (sources or stock):
        _check_has_model(folder, config.model)
    try:
        stock |= locate_ocr([file for file in wanted.values() if file not in stock], config)
    except SetupError as error:
        # The Makefile sets this variable to name a remedy that works only in a checkout.
        raise SetupError(f"{error}\n{os.environ.get('OCRTET_NO_HUB_HINT', '')}".strip()) from None
    for role, file in wanted.items():
        profile = V6_TINY if role == QUICK else model.profile
        sources[role] = replace(stock[file], model=config.model, profile=profile)
    return sources


def _stock_and_own_exports(
    folder: Path, model: OcrModel
) -> tuple[dict[HubFile, OcrSource], dict[str, OcrSource]]:
    """Split a folder's exports into the catalogue's, by file, and the user's own, by role.

    The published tiny exports count as the catalogue's if the model uses them, or if the folder
    holds all the files of both the model and ppocr-v6-fast. That lets one folder serve every
    model. Otherwise the user has put them there to replace the model's networks.
    """
    exports, files = exports_in(folder), {x.graph.sha256: file for file, x in EXPORTS.items()}
    stock = {files[digest]: x for _, x in exports if (digest := sha256_of(x.path)) in files}
    needed = {*model.files.values(), *MODELS["ppocr-v6-fast"].files.values()}
    if not (model.detector in EXPORTS or all(x in stock or file_in(folder, x) for x in needed)):
        return {}, by_role(exports)
    return stock, by_role((role, x) for role, x in exports if sha256_of(x.path) not in files)


def _check_has_model(folder: Path, name: str) -> None:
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


def _extra_recognizer(name: str, config: WeightsConfig) -> OcrSource:
    for language, path in requested_languages(config).own.items():
        if name == own_network(language):
            return _own_recognizer(language, path)
    if name not in RECOGNIZERS:
        raise SetupError(
            f"Unknown network {name!r}; choose from {', '.join(RECOGNIZERS)}, or give your own "
            "with --languages TAG=PATH."
        )
    extra = RECOGNIZERS[name]
    source = locate_ocr([extra.file], config)[extra.file]
    return replace(source, model=extra.model, profile=extra.profile)


def _own_recognizer(language: Language, path: Path) -> OcrSource:
    folder = path.parent if path.name in ("inference.onnx", "inference.yml") else path
    source = find_exports(folder).get("recognizer") if folder.is_dir() else None
    if not source and not path.is_file():
        raise SetupError(
            f"--languages {language.tag}={path}: no recogniser is there. Give a folder with "
            "inference.onnx and inference.yml, or an ONNX file that carries its alphabet."
        )
    return replace(
        source or OcrSource(path, path.stem), profile=profile_for_script(language.script)
    )
