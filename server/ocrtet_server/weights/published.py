"""The catalogue's OCR files, each from whichever of its two publishers can supply it."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ocrtet.weights.registry import HubFile
from ocrtet_client import SetupError
from ocrtet_ocr.networks.sources import OcrSource
from ocrtet_server.config import WeightsConfig
from ocrtet_server.weights.catalogue import EXPORTS, SPARE_EXPORTS
from ocrtet_server.weights.download import Missing, advice, fill_cache
from ocrtet_server.weights.locating import file_in
from ocrtet_server.weights.paddle import find_exports


def published(files: Sequence[HubFile], config: WeightsConfig) -> list[OcrSource]:
    """Their `model` and `profile` are the caller's to fill in."""
    cache, sources = config.cache / "weights", []
    missing: Missing = {}
    alternatives: Missing = {}
    for file in files:
        if path := file_in(config.weights_dir, file):
            sources.append(OcrSource(path, ""))
            continue
        failures = []
        for form in _forms_of(file, cache):
            if not (failure := fill_cache(form, cache)):
                sources.append(_source_at(cache / form[0].name))
                break
            failures.append(failure)
        else:
            missing |= failures[0]
            alternatives |= failures[1] if failures[1:] else {}
    if missing:
        raise SetupError(advice(missing, alternatives))
    return sources


def _forms_of(file: HubFile, cache: Path) -> list[Sequence[HubFile]]:
    """The file itself and PaddlePaddle's export, best first. One in the cache is the best."""
    forms = [EXPORTS.get(file), (file,), SPARE_EXPORTS.get(file)]
    present = [form for form in forms if form and all((cache / x.name).is_file() for x in form)]
    return list(dict.fromkeys([*sorted(present, key=len), *filter(None, forms)]))


def _source_at(graph: Path) -> OcrSource:
    if graph.name != "inference.onnx":
        return OcrSource(graph, "")
    (source,) = find_exports(graph.parent).values()
    return source
