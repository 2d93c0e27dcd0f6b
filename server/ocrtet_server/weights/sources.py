"""Find a network's published files: in --weights-dir, in the cache, or on a hub."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from ocrtet.weights.registry import NetworkSpec, Source
from ocrtet_client import SetupError
from ocrtet_ocr.language.tags import Language
from ocrtet_ocr.networks.profiles import profile_for_script
from ocrtet_ocr.networks.sources import OcrSource
from ocrtet_server.config import WeightsConfig
from ocrtet_server.weights.catalogue import LAYOUT, QUICK, RECOGNIZERS, model_named
from ocrtet_server.weights.locating import file_in, locate
from ocrtet_server.weights.model_sources import ocr_sources
from ocrtet_server.weights.networks import EXTRA_RECOGNIZER
from ocrtet_server.weights.paddle import find_exports
from ocrtet_server.weights.published import published
from ocrtet_server.weights.requested import own_network, requested_in


def source_of(spec: NetworkSpec, config: WeightsConfig) -> Source:
    if spec.role.startswith(EXTRA_RECOGNIZER):
        return _extra_recognizer(spec.role, config)
    if spec.role == QUICK and QUICK not in ocr_networks(config):
        raise SetupError(f"--model {config.model} has no {QUICK}; ppocr-v6-fast has one.")
    if spec.role:
        return ocr_sources(config)[spec.role]
    first, *more = locate(list(spec.files), config)
    return Source(first, spec.name, tuple(more))


def ocr_networks(config: WeightsConfig) -> list[str]:
    return list(model_named(config.model).files)


def default_networks(config: WeightsConfig) -> list[str]:
    """OCR's own, and the layout network if its file needs no download."""
    at_hand = any(
        file_in(folder, LAYOUT) for folder in (config.weights_dir, config.cache / "weights")
    )
    return [*ocr_networks(config), *["layout"] * at_hand]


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
    return replace(published([extra.file], config)[0], model=extra.model, profile=extra.profile)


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
