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
from ocrtet_ocr.networks.offers import OFFERS, Offer
from ocrtet_ocr.networks.profiles import profile_of
from ocrtet_server.config import EngineConfig, RuntimeConfig
from ocrtet_server.repository.devices import chosen_devices
from ocrtet_server.repository.models import Model
from ocrtet_server.weights.catalogue import QUICK, RECOGNIZERS, SECOND
from ocrtet_server.weights.download import impatiently
from ocrtet_server.weights.languages import (
    extra_recognizers,
    has_second_reader,
    on_demand_recognizers,
)
from ocrtet_server.weights.networks import (
    EXTRA_RECOGNIZER,
    OCR_NETWORKS,
    load_definitions,
    requested_languages,
)
from ocrtet_server.weights.on_demand import digest_of
from ocrtet_server.weights.prepare import converted_in, folder_for, prepared
from ocrtet_server.weights.sources import ocr_networks

log = logging.getLogger("ocrtet")

_CORES_PER_INSTANCE = 4
"""More threads than this gain little on one page, so more cores get more instances."""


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
        runtime = model.parameter("runtime") or self._runtime_for(model, network)
        on_cpu = runtime in (*CPU_RUNTIMES, "triton") or (
            runtime == "torch" and config.torch_on_cpu
        )
        devices = [] if on_cpu else chosen_devices(config, runtime)
        instances = self._set_instances(model, len(devices) if network else 0)
        defaults: dict[str, object] = {
            "runtime": runtime,
            # With a device the CPU only crops lines, and ais_bench holds the GIL, so one is enough.
            "threads": 1 if devices and network else max(1, usable_cores() // instances),
            "devices": ",".join(map(str, devices)),
            "step_timeout": config.step_timeout,
            "run_folder": ".",  # the launcher starts Triton in it
            "max_pixels": config.max_pixels,
            "max_image_bytes": config.max_upload_bytes,
            "shared_memory_bytes": shutil.disk_usage("/dev/shm").total,
            "max_lines": config.max_lines,
            "image_folder": config.image_folder and self._alias(config.image_folder),
        }
        if network and runtime == "openvino":
            defaults["compiled_dir"] = self._alias(config.cache) / "compiled"
        if config.cpu_precision != "auto" and model.parameter("precision"):
            model.config.parameters["precision"].string_value = config.cpu_precision
        if network and model.built_in and model.parameter("on_demand"):
            defaults["weights_sha256"] = digest_of(network, config)
        elif network and not (model.parameter("weights") or model.parameter("model_dir")):
            defaults["weights"] = self._alias(self._weights(model, network, runtime))
        if network == "recognizer":
            defaults |= self._more_recognizers(model, runtime)
        for name, value in defaults.items():
            if value and name not in model.config.parameters:
                model.config.parameters[name].string_value = str(value)
        if config.torch_on_cpu and runtime == "torch":
            model.config.parameters["torch_mode"].string_value = "cpu"

    def _more_recognizers(self, model: Model, runtime: str) -> dict[str, object]:
        """The parameters for v4's second reader, --languages, and ppocr-v6-fast's tiny one."""
        config, converted = self._config, converted_in(self._config).networks
        own = converted if "recognizer" in converted else ocr_networks(config)
        quick = [QUICK] * (QUICK in own)
        # A config that names its own recognisers gets only those that --languages lists.
        is_open = not any(map(model.parameter, ("weights", "quick_network", "more_recognizers")))
        second = self._second_reader(model, runtime) if is_open else {}
        names = [
            name
            for name in extra_recognizers(config)
            if not (second and name == SECOND)
            if can_run(name, runtime, config) or not requested_languages(config).everything
        ]
        later = on_demand_recognizers(config, names + [SECOND] * bool(second)) if is_open else []
        offers = {name: self._offer(name, runtime) for name in later}
        return {
            "more_recognizers": ",".join(names),
            "on_demand_recognizers": offers and OFFERS.dump_json(offers).decode(),
            "quick_network": "".join(quick),
            **{
                f"{x}_weights": self._alias(self._weights(model, x, runtime)) for x in names + quick
            },
            **second,
        }

    def _second_reader(self, model: Model, runtime: str) -> dict[str, object]:
        """Its parameters. If it cannot be had, v4 reads alone."""
        if not has_second_reader(self._config):
            return {}
        try:
            if not can_run(SECOND, runtime, self._config):
                raise SetupError(_not_converted(SECOND))
            with impatiently():
                folder = self._alias(self._weights(model, SECOND, runtime))
        except (SetupError, OSError) as error:
            log.warning(
                "PP-OCRv4 reads alone, without PP-OCRv6 to check it, so accents and currency "
                "signs may be lost. Restart the server once this is mended: %s",
                error,
            )
            return {}
        return {"second_network": SECOND, f"{SECOND}_weights": folder}

    def _offer(self, name: str, runtime: str) -> Offer:
        extra, entry = RECOGNIZERS[name], converted_in(self._config).networks.get(name)
        return Offer(
            model=extra.model,
            profile=profile_of(entry) if entry else extra.profile,
            sha256=digest_of(name, self._config),
            problem="" if can_run(name, runtime, self._config) else _not_converted(name),
        )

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


def is_compiled(network: str, config: RuntimeConfig) -> bool:
    """Whether --weights-dir has the network as an OM file."""
    entry = converted_in(config).networks.get(network)
    return entry is not None and entry.soc is not None


def can_run(network: str, runtime: str, config: RuntimeConfig) -> bool:
    """Whether it needs no `ocrtet convert` for this runtime, or has had it."""
    if runtime == "triton":
        return network in converted_in(config).networks
    return runtime != "om" or is_compiled(network, config)


def _not_converted(recognizer: str) -> str:
    return (
        f"The recogniser {RECOGNIZERS[recognizer].model} has not been converted for the NPU. "
        "Run `ocrtet convert` again for the server's --weights-dir, and restart the server."
    )
