"""Prepare each network once, into a cache folder named for everything that went into it."""

from __future__ import annotations

import hashlib
import importlib.util
import logging
import multiprocessing
import shutil
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from filelock import FileLock

from ocrtet.files import sha256_of
from ocrtet.manifest import FILE_NAME, Manifest
from ocrtet_cli.config import WeightsConfig
from ocrtet_cli.weights.catalogue import NETWORKS
from ocrtet_cli.weights.paddle import Source
from ocrtet_cli.weights.sources import ocr_sources, resnet_sources
from ocrtet_client import SetupError

log = logging.getLogger("ocrtet")

# A change to any of these makes new graphs, with no version number for anyone to forget.
_RECIPE_MODULES = (
    "ocrtet.graph_editor",
    "ocrtet_classify.graph",
    "ocrtet_classify.resnet",
    "ocrtet_cli.weights.builders",
    "ocrtet_ocr.gears",
    "ocrtet_ocr.graphs.folding",
    "ocrtet_ocr.graphs.recipes",
)


def folder_for(name: str, config: WeightsConfig) -> Path:
    """A folder whose manifest lists the network: the user's converted one, or one in the cache."""
    if name not in NETWORKS:
        raise SetupError(f"Unknown network {name!r}; choose from {', '.join(NETWORKS)}.")
    if config.weights_dir and name in converted_in(config).networks:
        return config.weights_dir.absolute()
    return prepared(name, config)


def converted_in(config: WeightsConfig) -> Manifest:
    folder = config.weights_dir
    return Manifest.read(folder) if folder and (folder / FILE_NAME).exists() else Manifest()


def prepared(name: str, config: WeightsConfig) -> Path:
    if name == "resnet50":
        weights, labels = resnet_sources(config)
        source, extra = Source(weights, name), labels
    else:
        source, extra = ocr_sources(config)[name.removeprefix("paddlex_")], None
    recipe = _digest(source, extra)
    folder = config.cache / "prepared" / f"{name}-{recipe[:16]}"
    if _is_complete(folder, name):
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with (
        FileLock(folder.parent / ".lock"),
        tempfile.TemporaryDirectory(dir=folder.parent) as scratch,
    ):
        if not _is_complete(folder, name):
            log.info("Preparing the %s, once.", name)
            # Another process, or onnx and a copy of the weights would stay in the server's memory.
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                pool.submit(_build, name, source, extra, Path(scratch, name), recipe).result()
            shutil.rmtree(folder, ignore_errors=True)
            Path(scratch, name).rename(folder)
    return folder


def _build(name: str, source: Source, extra: Path | None, folder: Path, recipe: str) -> None:
    from ocrtet_cli.weights.builders import build

    entry = build(name, source, extra, folder)
    entry.model, entry.source_sha256, entry.recipe = source.model, sha256_of(source.path), recipe
    Manifest(networks={name: entry}).write(folder)


def _is_complete(folder: Path, name: str) -> bool:
    try:
        return (folder / Manifest.read(folder).networks[name].file).is_file()
    except (SetupError, KeyError):
        return False


def _digest(source: Source, extra: Path | None) -> str:
    specs = map(importlib.util.find_spec, _RECIPE_MODULES)
    files = [source.path, extra, *(Path(spec.origin) for spec in specs if spec and spec.origin)]
    facts = [
        source.model,
        source.normalization,
        source.alphabet,
        *(sha256_of(f) for f in files if f),
    ]
    return hashlib.sha256(repr(facts).encode()).hexdigest()
