"""Find a network's published files: in --weights-dir, in the cache, or on a hub."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path

from ocrtet.registry import HubFile, NetworkSpec, Source
from ocrtet_client import SetupError
from ocrtet_ocr.language.tags import Language
from ocrtet_ocr.networks.profiles import profile_for_script
from ocrtet_ocr.networks.sources import OcrSource
from ocrtet_server.config import WeightsConfig
from ocrtet_server.weights.catalogue import LAYOUT, MODELS, RECOGNIZERS, model_named
from ocrtet_server.weights.download import cached
from ocrtet_server.weights.networks import EXTRA_RECOGNIZER, OCR_NETWORKS
from ocrtet_server.weights.paddle import find_exports
from ocrtet_server.weights.requested import own_network, requested_in


def source_of(spec: NetworkSpec, config: WeightsConfig) -> Source:
    if spec.role.startswith(EXTRA_RECOGNIZER):
        return _extra_recognizer(spec.role, config)
    if spec.role:
        return ocr_sources(config)[spec.role]
    first, *more = _locate(list(spec.files), config)
    return Source(first, spec.name, tuple(more))


def default_networks(config: WeightsConfig) -> list[str]:
    """OCR's own, and the layout network if its file needs no download."""
    at_hand = any(_in(folder, LAYOUT) for folder in (config.weights_dir, config.cache / "weights"))
    return [*OCR_NETWORKS, *["layout"] * at_hand]


def ocr_sources(config: WeightsConfig) -> dict[str, OcrSource]:
    """The detector and the recogniser. A fine-tuned export replaces the stock one of its role."""
    model, folder = model_named(config.model), config.weights_dir
    sources = find_exports(folder) if folder else {}
    stock = {"detector": model.detector, "recognizer": model.recognizer}
    wanted = {role: file for role, file in stock.items() if role not in sources}
    if folder and not sources and (absent := [f for f in wanted.values() if not _in(folder, f)]):
        others = [name for name, other in MODELS.items() if _in(folder, other.recognizer)]
        hint = f" It has the files of --model {others[0]}." if set(others) - {config.model} else ""
        raise SetupError(
            f"{folder} lacks {' and '.join(file.name for file in absent)} for {config.model}, and "
            f"has no inference.onnx + inference.yml folder.{hint} "
            "`ocrtet models` has the addresses."
        )
    try:
        paths = _locate(list(wanted.values()), config)
    except SetupError as error:
        # The Makefile knows of one more remedy, which only a checkout has.
        raise SetupError(f"{error}\n{os.environ.get('OCRTET_NO_HUB_HINT', '')}".strip()) from None
    for role, path in zip(wanted, paths, strict=True):
        sources[role] = OcrSource(path, config.model, profile=model.profile)
    return sources


def _extra_recognizer(name: str, config: WeightsConfig) -> OcrSource:
    for language, path in requested_in(config).own.items():
        if name == own_network(language):
            return _own_recognizer(language, path)
    if name not in RECOGNIZERS:
        raise SetupError(
            f"Unknown network {name!r}; choose from {', '.join(RECOGNIZERS)}, or give your own "
            "with --languages TAG=PATH."
        )
    extra = RECOGNIZERS[name]
    return OcrSource(_locate([extra.file], config)[0], extra.model, profile=extra.profile)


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


def _locate(files: list[HubFile], config: WeightsConfig) -> list[Path]:
    local = {file: _in(config.weights_dir, file) for file in files}
    absent = [file for file in files if not local[file]]
    fetched = iter(cached(absent, config.cache / "weights") if absent else [])
    return [local[file] or next(fetched) for file in files]


def _in(folder: Path | None, file: HubFile) -> Path | None:
    paths = [folder / name for name in file.names] if folder else []
    return next((path for path in paths if path.is_file()), None)
