"""Say what this machine has and lacks, each with its remedy."""

from __future__ import annotations

import importlib
import os
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from ocrtet.runtimes import choose_runtime
from ocrtet.runtimes.devices import ascend, nvidia
from ocrtet_client import SetupError
from ocrtet_server.ascend.atc import SOURCE_CANN, find_soc
from ocrtet_server.config import RuntimeConfig
from ocrtet_server.launcher.machine import bundled_triton, libpython, shared_memory_fault
from ocrtet_server.repository.devices import chosen_devices
from ocrtet_server.weights.prepare import converted_in

_DRIVER_VERSION = Path("/usr/local/Ascend/driver/version.info")

_Check = tuple[str, Callable[[], object], bool]
"""A name, a function that describes the thing or raises `SetupError`, and whether it is needed."""


def check_machine(config: RuntimeConfig) -> bool:
    """Print each check, and return whether the machine has what the chosen runtime needs."""
    checks: list[_Check] = [
        *(_nvidia_checks(config) if config.runtime == "cuda" else _ascend_checks(config)),
        ("Triton", bundled_triton, True),
        ("libpython", libpython, True),
        ("NumPy", lambda: np.__version__, True),  # NumPy 2 is refused before any command runs
        ("/dev/shm", _shared_memory, True),
        ("runtime", lambda: choose_runtime(config.runtime), True),
    ]
    return all([_report(*check) for check in checks])  # noqa: C419 - every check must print


def _nvidia_checks(config: RuntimeConfig) -> list[_Check]:
    devices = [] if nvidia.missing_for_cuda() else chosen_devices(config)
    return [
        ("driver", _gpus, True),
        ("provider", nvidia.check_provider, True),
        ("cuDNN", nvidia.check_cudnn, True),
        *[("kernels", partial(nvidia.check_gpu, device), True) for device in devices],
    ]


def _ascend_checks(config: RuntimeConfig) -> list[_Check]:
    on_npu = config.runtime == "om" or (config.runtime == "auto" and ascend.device_count() > 0)
    socs = converted_in(config).socs
    return [
        # With --weights-dir the networks are run afterwards, which is a better test of the driver.
        ("driver", _driver, on_npu and not config.weights_dir),
        *[("access", _access, on_npu)] * bool(ascend.device_count()),
        ("CANN", _cann, False),  # only converting needs atc, and ais_bench checks the libraries
        ("ais_bench", _ais_bench, on_npu),
        ("chip", lambda: _chip(socs), False),
    ]


def _report(name: str, check: Callable[[], object], needed: bool) -> bool:
    try:
        print(f"ok       {name:<10} {check()}")
    except SetupError as error:
        print(f"{'MISSING' if needed else 'absent':<8} {name:<10} {error}")
        return not needed
    return True


def _driver() -> str:
    if not (count := ascend.device_count()):
        raise SetupError(
            "No /dev/davinciN. Install the driver, or pass the device to the container."
        )
    version = _DRIVER_VERSION.read_text().split("\n")[0] if _DRIVER_VERSION.is_file() else ""
    return f"{count} NPUs {version}".strip()


def _access() -> str:
    if fault := ascend.access_fault():
        raise SetupError(fault)
    return "this user may open the devices"


def _gpus() -> str:
    return f"CUDA {nvidia.cuda_version()}: {', '.join(nvidia.device_names())}"


def _cann() -> str:
    if not (atc := shutil.which("atc")):
        raise SetupError(
            f"No atc on PATH. Install the toolkit and its kernels, then: {SOURCE_CANN}"
        )
    return str(Path(os.environ.get("ASCEND_HOME_PATH", atc)).resolve())  # the path has the version


def _ais_bench() -> str:
    try:
        return str(importlib.import_module("ais_bench.infer.interface").__file__)
    except ImportError as error:
        raise SetupError(
            f"{error}. Install its two wheels (docs/ascend.md), and: {SOURCE_CANN}"
        ) from None


def _chip(converted_for: set[str]) -> str:
    soc = find_soc()
    if others := converted_for - {soc}:
        raise SetupError(f"This is {soc}, and the OM files are for {min(others)}; convert again.")
    return soc


def _shared_memory() -> str:
    if fault := shared_memory_fault():
        raise SetupError(fault)
    return "has room"
