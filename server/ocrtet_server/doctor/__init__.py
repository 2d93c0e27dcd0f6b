"""`ocrtet doctor`: check what this machine has, and how well each network runs on it."""

from __future__ import annotations

from ocrtet import Placement
from ocrtet.runtimes import choose_runtime
from ocrtet_client import SetupError
from ocrtet_server.config import RuntimeConfig
from ocrtet_server.doctor.agreement import AgreementResult, compare_gears
from ocrtet_server.doctor.machine import check_machine
from ocrtet_server.repository.devices import chosen_devices
from ocrtet_server.weights.languages import every_network
from ocrtet_server.weights.prepare import converted_in, folder_for, is_compiled

_REMEDIES = {
    "om": "convert again with --precision cube_fp16in_fp32out, or else mixed_float16",
    "cuda": "try another version of onnxruntime-gpu",
}


def examine(config: RuntimeConfig) -> bool:
    """Print the report, and return whether all is well."""
    if not check_machine(config):
        return False
    runtime = choose_runtime(config.runtime)
    if not (config.weights_dir or runtime == "cuda"):
        print("Pass --weights-dir to also run every gear beside ONNX Runtime.")
        return True
    if runtime in ("torch", "triton"):
        raise SetupError("doctor compares om, cuda, openvino and onnxruntime; choose one of those.")
    converted = converted_in(config).networks
    results: list[AgreementResult] = []
    for name in converted or every_network(config):
        if runtime == "om" and not is_compiled(name, config):
            raise SetupError(
                f"{config.weights_dir} has no OM files; make them with ocrtet convert."
            )
        for device in chosen_devices(config, runtime) if runtime in ("om", "cuda") else [None]:
            settings = {"precision": config.cpu_precision}
            placement = Placement(runtime, device=device, settings=settings)
            results.append(compare_gears(name, folder_for(name, config), placement))
    print(f"\n{'All gears':<40}{'least agreement':>16}")
    for result in results:
        print(f"{result.title:<40}{result.agreement:>16.1%}{result.rate:>10.1f} {result.unit}")
    agreed = all(result.agrees for result in results)
    remedy = _REMEDIES.get(runtime, "try --precision f32")
    print("Every gear agrees." if agreed else f"Some gears disagree; {remedy}.")
    return agreed
