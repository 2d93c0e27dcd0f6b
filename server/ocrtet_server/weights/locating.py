"""Where a published file lies: in --weights-dir, or in the cache, downloaded if need be."""

from __future__ import annotations

from pathlib import Path

from ocrtet.weights.registry import HubFile
from ocrtet_server.config import WeightsConfig
from ocrtet_server.weights.download import cached


def locate(files: list[HubFile], config: WeightsConfig) -> list[Path]:
    local = {file: file_in(config.weights_dir, file) for file in files}
    absent = [file for file in files if not local[file]]
    fetched = iter(cached(absent, config.cache / "weights") if absent else [])
    return [local[file] or next(fetched) for file in files]


def file_in(folder: Path | None, file: HubFile) -> Path | None:
    paths = [folder / name for name in file.names] if folder else []
    return next((path for path in paths if path.is_file()), None)
