"""Say what this machine has and lacks, each with its remedy."""

from __future__ import annotations

import importlib
import os
import shutil
from collections.abc import Callable
from pathlib import Path

import numpy as np

from ocrtet import Placement, ascend
from ocrtet.runtimes import choose_runtime
from ocrtet_client import SetupError
from ocrtet_server.ascend.agreement import COMPARABLE, compare_gears
from ocrtet_server.ascend.atc import SOURCE_CANN, find_soc
from ocrtet_server.config import RuntimeConfig
from ocrtet_server.launcher.machine import bundled_triton, libpython, shared_memory_fault
from ocrtet_server.repository.tuning import chosen_devices, is_compiled
from ocrtet_server.weights.languages import extra_recognizers
from ocrtet_server.weights.networks import EXTRA_RECOGNIZER
from ocrtet_server.weights.prepare import converted_in, folder_for
from ocrtet_server.weights.sources import default_networks

_DRIVER_VERSION = Path("/usr/local/Ascend/driver/version.info")


def examine(config: RuntimeConfig) -> bool:
    """Whether the chosen runtime can serve here. A CPU needs nothing of Ascend's."""
    converted = converted_in(config).networks
    on_npu = config.runtime == "om" or (config.runtime == "auto" and ascend.device_count() > 0)
    socs = {entry.soc for entry in converted.values() if entry.soc}
    checks: list[tuple[str, Callable[[], object], bool]] = [
        ("driver", _driver, on_npu and not config.weights_dir),  # running the gears proves more
        ("CANN", _cann, False),  # only converting needs atc; ais_bench shows if the rest loads
        ("ais_bench", _ais_bench, on_npu),
        ("chip", lambda: _chip(socs), False),
        ("Triton", bundled_triton, True),
        ("libpython", libpython, True),
        ("NumPy", lambda: np.__version__, True),  # NumPy 2 is refused before any command runs
        ("/dev/shm", _shared_memory, True),
        ("runtime", lambda: choose_runtime(config.runtime), True),
    ]
    if not all([_report(*check) for check in checks]):  # noqa: C419 - every check must print
        return False
    if not config.weights_dir:
        print("Pass --weights-dir to also run every gear beside ONNX Runtime.")
        return True
    runtime, agreed = choose_runtime(config.runtime), []
    if runtime in ("torch", "triton"):
        raise SetupError("doctor compares the om, openvino and onnxruntime runtimes; choose one.")
    for name in converted or [*default_networks(config), *extra_recognizers(config)]:
        if name not in COMPARABLE and not name.startswith(EXTRA_RECOGNIZER):
            print(f"\n{name} is not compared: there is no sample input for it.")
            continue
        if runtime == "om" and not is_compiled(name, config):
            raise SetupError(
                f"{config.weights_dir} has no OM files; make them with ocrtet convert."
            )
        for device in chosen_devices(config) if runtime == "om" else [None]:
            placement = Placement(
                runtime, device=device, settings={"precision": config.cpu_precision}
            )
            agreed.append(compare_gears(name, folder_for(name, config), placement))
    print("Every gear agrees." if all(agreed) else "Some gears disagree; try another --precision.")
    return all(agreed)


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


def _cann() -> str:
    if not (atc := shutil.which("atc")):
        raise SetupError(
            f"No atc on PATH. Install the toolkit and its kernels, then: {SOURCE_CANN}"
        )
    return str(Path(os.environ.get("ASCEND_HOME_PATH", atc)).resolve())  # it names the version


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
