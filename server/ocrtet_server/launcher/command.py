"""The command line that starts tritonserver."""

from __future__ import annotations

from ocrtet_server.config import EngineConfig
from ocrtet_server.launcher.endpoints import Endpoints
from ocrtet_server.launcher.environment import backend_directory
from ocrtet_server.launcher.machine import bundled_triton, check_stub
from ocrtet_server.launcher.run_folder import RunFolder


def triton_command(config: EngineConfig, endpoints: Endpoints, run: RunFolder) -> list[str]:
    """All but the arguments that hold keys."""
    if config.triton_binary:
        binary = config.triton_binary.resolve()
        backends = binary.parents[1] / "backends"
        options = [f"--backend-directory={run.alias(backends)}"] if backends.is_dir() else []
        check_stub(backends, config.triton_arg)
    else:
        binary = bundled_triton() / "bin/tritonserver"
        options = [
            f"--backend-directory={backend_directory(run)}",
            f"--cache-directory={run.alias(bundled_triton() / 'caches')}",
            "--pinned-memory-pool-byte-size=0",
            "--allow-gpu-metrics=false",
            # Steps open their own GPUs. Triton would allocate a memory pool on each one.
            "--min-supported-compute-capability=99",
        ]
    # To auto-complete a config, Triton starts each step's Python twice. Ours are complete.
    if not config.repository and config.runtime != "triton":
        options.append("--disable-auto-complete-config")
    return [
        str(binary),
        f"--model-repository={run.repository}",
        "--model-control-mode=explicit",
        "--load-model=*",
        # Otherwise one failed reload would leave the server unready for good.
        "--strict-readiness=false",
        "--log-info=false",
        # Otherwise it keeps eight requests for reuse, each as large as the largest it has held.
        "--grpc-infer-allocation-pool-size=0",
        f"--backend-config=python,shm-region-prefix-name={run.region_prefix}",
        *options,
        *endpoints.arguments(),
        *config.triton_arg,
    ]
