"""Which NPUs or GPUs the steps are to use."""

from __future__ import annotations

from ocrtet.runtimes.devices import ascend, nvidia
from ocrtet_client import SetupError
from ocrtet_server.config import RuntimeConfig


def chosen_devices(config: RuntimeConfig, runtime: str | None = None) -> list[int]:
    """The GPUs' numbers if `runtime` is cuda, or else the NPUs'. It defaults to --runtime."""
    on_gpu = (runtime or config.runtime) == "cuda"
    count = len(nvidia.device_names()) if on_gpu else ascend.device_count()
    # --devices is about --runtime's kind of device. A config that names the other kind gets all.
    if config.devices is None or on_gpu != (config.runtime == "cuda"):
        return list(range(count or (1 if config.runtime == "om" else 0)))
    # Some containers reach their cards without the usual device files; ais_bench then decides.
    count = count or (ascend.visible_limit() if config.runtime in ("om", "torch") else 0)
    devices = list(dict.fromkeys(map(int, config.devices.split(","))))
    if max(devices) >= count:
        kind, variable = ("GPU", nvidia.VISIBLE) if on_gpu else ("NPU", ascend.VISIBLE)
        raise SetupError(
            f"--devices names {kind} {max(devices)}, and this process sees {count} {kind}s. They "
            f"count from 0, after {variable} has chosen among the cards."
            + ("" if count else " For NVIDIA GPUs, add --runtime cuda.")
        )
    return devices
