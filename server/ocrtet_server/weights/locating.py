"""Find a published file on this machine: in --weights-dir, or else in the download cache."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ocrtet.weights.registry import HubFile
from ocrtet_ocr.networks.sources import OcrSource
from ocrtet_server.config import WeightsConfig
from ocrtet_server.weights.catalogue import EXPORTS, SPARE_EXPORTS
from ocrtet_server.weights.download import Failures, cached, download_error, fill_cache
from ocrtet_server.weights.paddle import find_exports


def file_in(folder: Path | None, file: HubFile) -> Path | None:
    paths = [folder / name for name in file.names] if folder else []
    return next((path for path in paths if path.is_file()), None)


def locate(files: Sequence[HubFile], config: WeightsConfig) -> list[Path]:
    """Return each file's path, downloading those that --weights-dir lacks."""
    local = {file: file_in(config.weights_dir, file) for file in files}
    absent = [file for file in files if not local[file]]
    fetched = iter(cached(absent, config.cache / "weights") if absent else [])
    return [local[file] or next(fetched) for file in files]


def locate_ocr(files: Sequence[HubFile], config: WeightsConfig) -> dict[HubFile, OcrSource]:
    """Like `locate`, but PaddlePaddle's export of a network may be downloaded in its place.

    The caller fills in each source's `model` and `profile`.
    """
    cache, sources = config.cache / "weights", {}
    first_choices: Failures = {}
    second_choices: Failures = {}
    for file in files:
        if path := file_in(config.weights_dir, file):
            sources[file] = OcrSource(path, "")
            continue
        failures = []
        for choice in _choices(file, cache):
            if not (failure := fill_cache(choice, cache)):
                sources[file] = _source_at(cache / choice[0].name)
                break
            failures.append(failure)
        else:
            first_choices |= failures[0]
            second_choices |= failures[1] if failures[1:] else {}
    if first_choices:
        raise download_error(first_choices, second_choices)
    return sources


def _choices(file: HubFile, cache: Path) -> list[Sequence[HubFile]]:
    """List the downloads that give this network, best first. One that is cached is the best."""
    choices = list(filter(None, [EXPORTS.get(file), (file,), SPARE_EXPORTS.get(file)]))
    present = [choice for choice in choices if all((cache / x.name).is_file() for x in choice)]
    return list(dict.fromkeys([*sorted(present, key=len), *choices]))


def _source_at(graph: Path) -> OcrSource:
    if graph.name != "inference.onnx":
        return OcrSource(graph, "")
    (source,) = find_exports(graph.parent).values()
    return source
