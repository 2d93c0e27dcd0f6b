"""Prepare each network once, into a cache folder that is named after its cache key."""

from __future__ import annotations

import logging
import pkgutil
import shutil
import tempfile
from pathlib import Path

from filelock import FileLock

from ocrtet.system.files import naming_full_disk, sha256_of
from ocrtet.weights.manifest import FILE_NAME, Entry, Manifest
from ocrtet.weights.registry import NetworkSpec, Source
from ocrtet_client import SetupError
from ocrtet_server.config import WeightsConfig
from ocrtet_server.isolated import call_isolated
from ocrtet_server.weights.cache_key import cache_key
from ocrtet_server.weights.networks import network_named
from ocrtet_server.weights.sources import source_of

log = logging.getLogger("ocrtet")

_CHECKSUMS = "SHA256SUMS"


def folder_for(name: str, config: WeightsConfig) -> Path:
    """Return the folder whose manifest lists the network: a converted one, or one in the cache."""
    if config.weights_dir and name in converted_in(config).networks:
        return config.weights_dir.absolute()
    return prepared(name, config)


def converted_in(config: WeightsConfig) -> Manifest:
    folder = config.weights_dir
    return Manifest.read(folder) if folder and (folder / FILE_NAME).exists() else Manifest()


def is_compiled(name: str, config: WeightsConfig) -> bool:
    """Whether --weights-dir has the network as an OM file."""
    entry = converted_in(config).networks.get(name)
    return entry is not None and entry.soc is not None


def can_run(name: str, runtime: str, config: WeightsConfig) -> bool:
    """Whether the network needs no `ocrtet convert` for this runtime, or has had it."""
    if runtime == "triton":
        return name in converted_in(config).networks
    return runtime != "om" or is_compiled(name, config)


def prepared(name: str, config: WeightsConfig) -> Path:
    spec = network_named(name)
    source = source_of(spec, config)
    key = cache_key(spec, source)
    folder = config.cache / "prepared" / f"{name}-{key[:16]}"
    if _is_complete(folder):
        return folder
    with (
        naming_full_disk(config.cache, "--cache-dir"),
        FileLock(folder.parent / ".lock"),  # makes the folder
        tempfile.TemporaryDirectory(dir=folder.parent) as scratch,
    ):
        for other in folder.parent.glob("tmp*"):
            if not other.samefile(scratch):  # a process was killed while it prepared a network
                shutil.rmtree(other, ignore_errors=True)
        if not _is_complete(folder):
            if (folder / _CHECKSUMS).exists():
                log.warning("The prepared %s in %s is damaged.", name, folder)
            log.info("Preparing the %s, once.", name)
            # In another process, so that onnx and the weights do not stay in the server's memory.
            call_isolated(f"{__name__}:_build", spec, source, Path(scratch, name), key)
            shutil.rmtree(folder, ignore_errors=True)
            Path(scratch, name).rename(folder)
    return folder


def _build(spec: NetworkSpec, source: Source, folder: Path, key: str) -> None:
    folder.mkdir()
    build = pkgutil.resolve_name(spec.build)
    try:
        entry: Entry = build(source, folder)
    except OSError:
        raise
    except SetupError as error:
        raise SetupError(f"Cannot use {source.path} as the {spec.name}: {error}.") from None
    except Exception as error:
        raise SetupError(
            f"{source.path} is damaged, or is not a {spec.name} ({error}); "
            "fetch or export it again."
        ) from None
    entry.gears = entry.gears or [tuple(gear) for gear in spec.gears]
    entry.model, entry.source_sha256, entry.recipe = source.model, sha256_of(source.path), key
    Manifest(networks={spec.name: entry}).write(folder)
    (folder / _CHECKSUMS).write_text(_checksums(folder))


def _is_complete(folder: Path) -> bool:
    """Verify the checksums, since a crash or a full disk can truncate a file after its rename."""
    try:
        return (folder / _CHECKSUMS).read_bytes() == _checksums(folder).encode()
    except OSError:
        return False


def _checksums(folder: Path) -> str:
    files = sorted(x for x in folder.rglob("*") if x.is_file() and x.name != _CHECKSUMS)
    return "".join(f"{sha256_of(x)}  {x.relative_to(folder)}\n" for x in files)
