"""Fill in what a config leaves open: weights, runtime, instances, threads and limits.

What a config states is kept, except that --precision overrides its `precision`.
"""

from __future__ import annotations

import logging
import shlex
import shutil
from collections.abc import Callable
from pathlib import Path

from tritonclient.grpc.model_config_pb2 import ModelInstanceGroup

from ocrtet.runtimes import CPU_RUNTIMES, ONNX_RUNTIMES, choose_runtime
from ocrtet.runtimes.precision import settle_precision
from ocrtet.system.cores import usable_cores
from ocrtet.weights.manifest import Manifest
from ocrtet_client import SetupError
from ocrtet_server.config import EngineConfig
from ocrtet_server.repository.devices import chosen_devices
from ocrtet_server.repository.models import Model
from ocrtet_server.repository.recognizers import recognizer_parameters
from ocrtet_server.weights.catalogue import QUICK, SECOND, TABLE_NETWORKS
from ocrtet_server.weights.networks import (
    EXTRA_RECOGNIZER,
    OCR_NETWORKS,
    load_definitions,
)
from ocrtet_server.weights.on_demand import digest_of
from ocrtet_server.weights.prepare import can_run, folder_for, is_compiled, prepared

log = logging.getLogger("ocrtet")

_CORES_PER_INSTANCE = 4
"""More threads than this gain little on one page, so more cores get more instances."""


def _optional_networks(model: Model) -> list[str]:
    """The table networks, if the model is `ocr_tables` or a copy of it."""
    names = (model.parameter("networks") or "").replace(",", " ").split()
    return names if set(names) <= set(TABLE_NETWORKS) else []


class Tuner:
    """`alias` returns an ASCII path to a folder, since a step can open no other."""

    def __init__(self, config: EngineConfig, alias: Callable[[Path], Path]) -> None:
        self._config, self._alias = config, alias
        self._runtime = choose_runtime(config.runtime)
        chosen_devices(config)  # a wrong --devices is refused before any download

    def tune(self, model: Model) -> None:
        if model.config.backend != "python":
            return
        config, network = self._config, model.parameter("network")
        optional = _optional_networks(model)
        any_network = network or next(iter(optional), None)
        runtime = model.parameter("runtime") or self._runtime_for(model, any_network)
        if optional:
            optional = self._keep_runnable(model, optional, runtime)
            any_network = network or next(iter(optional), None)
        on_cpu = runtime in (*CPU_RUNTIMES, "triton") or (
            runtime == "torch" and config.torch_on_cpu
        )
        devices = [] if on_cpu else chosen_devices(config, runtime)
        instances = self._set_instances(model, len(devices) if any_network else 0)
        defaults: dict[str, object] = {
            "runtime": runtime,
            # With a device the CPU only crops lines, and ais_bench holds the GIL, so one is enough.
            "threads": 1 if devices and any_network else max(1, usable_cores() // instances),
            "devices": ",".join(map(str, devices)),
            "step_timeout": config.step_timeout,
            "run_folder": ".",  # the launcher starts Triton in it
            "max_pixels": config.max_pixels,
            "max_image_bytes": config.max_upload_bytes,
            "shared_memory_bytes": shutil.disk_usage("/dev/shm").total,
            "max_lines": config.max_lines,
            "image_folder": config.image_folder and self._alias(config.image_folder),
        }
        if any_network and runtime == "openvino":
            defaults["compiled_dir"] = self._alias(config.cache) / "compiled"
        if config.cpu_precision != "auto" and model.parameter("precision"):
            model.config.parameters["precision"].string_value = config.cpu_precision
        if network and model.built_in and model.parameter("on_demand"):
            defaults["weights_sha256"] = digest_of(network, config)
        elif network and not (model.parameter("weights") or model.parameter("model_dir")):
            defaults["weights"] = self._alias(self._weights(model, network, runtime))
        if optional:
            defaults["networks_sha256"] = ",".join(digest_of(name, config) for name in optional)
        if network == "recognizer":
            given = {name: x.string_value for name, x in model.config.parameters.items()}
            defaults |= recognizer_parameters(
                given, config, runtime, lambda x: self._alias(self._weights(model, x, runtime))
            )
        for name, value in defaults.items():
            if value and name not in model.config.parameters:
                model.config.parameters[name].string_value = str(value)
        if config.torch_on_cpu and runtime == "torch":
            model.config.parameters["torch_mode"].string_value = "cpu"

    def _keep_runnable(self, model: Model, networks: list[str], runtime: str) -> list[str]:
        """Leave out those that an NPU would need converted, as in a folder of an older release."""
        kept = [name for name in networks if can_run(name, runtime, self._config)]
        if lacking := [name for name in networks if name not in kept]:
            log.warning(
                "%s goes without %s, so tables are less exact. Run `ocrtet convert` again.",
                model.name,
                ", ".join(lacking),
            )
        model.config.parameters["networks"].string_value = ",".join(kept)
        return kept

    def _runtime_for(self, model: Model, network: str | None) -> str:
        if network is None:  # a user's file: --runtime applies only if it is ONNX
            is_onnx = (model.parameter("file") or ".onnx").endswith(".onnx")
            return self._runtime if is_onnx and self._config.runtime in ONNX_RUNTIMES else "auto"
        if self._runtime == "torch" and network != "resnet50":
            return choose_runtime("auto")  # PP-OCR has no torch form
        if self._runtime == "cuda" and network == "paddlex_recognizer":
            return "onnxruntime"  # PaddleX runs it, on the CPU
        return self._runtime

    def _set_instances(self, model: Model, devices: int) -> int:
        """Add an instance group unless the config has its own, and return the instance count."""
        groups = model.config.instance_group
        if devices and model.built_in:
            del groups[:]
        if not groups:
            on_cpu = usable_cores() // _CORES_PER_INSTANCE if model.built_in else 1
            count = devices * self._config.instances_per_device or max(1, on_cpu)
            groups.add(count=count, kind=ModelInstanceGroup.KIND_CPU)
        return sum(max(1, group.count) for group in groups)

    def _weights(self, model: Model, network: str, runtime: str) -> Path:
        """The folder of the prepared or converted network. This may download and prepare it."""
        choose_runtime(runtime)  # refuses one that this machine cannot run
        config = self._config
        load_definitions([model.folder])
        if runtime == "om" and not is_compiled(network, config):
            more = "" if network in (*OCR_NETWORKS, QUICK, SECOND) else f" --network {network}"
            if network.startswith(EXTRA_RECOGNIZER) and config.languages:
                more = f" --languages {shlex.quote(','.join(config.languages))}"
            raise SetupError(
                f"{model.name} needs the {network} as an OM file. Run `ocrtet convert{more} --out "
                "DIR` and pass --weights-dir DIR, or choose a CPU runtime with --runtime."
            )
        folder = prepared(network, config) if runtime == "torch" else folder_for(network, config)
        entry = Manifest.read(folder).networks[network]
        if runtime == "openvino":
            precision = settle_precision(model.parameter("precision"), bool(entry.int8_file))
            runtime += f", in {precision}"
        log.info("%s: %s on %s.", model.name, entry.model + " (tiny)" * (network == QUICK), runtime)
        return folder
