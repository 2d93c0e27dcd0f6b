"""ONNX Runtime on an NVIDIA GPU. It fails rather than fall back to the CPU."""

from __future__ import annotations

import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from ocrtet.network import Placement, Shape
from ocrtet.runtimes.cuda_weights import without_weights
from ocrtet.runtimes.devices import nvidia
from ocrtet.runtimes.onnxruntime import onnxruntime
from ocrtet.tensors import Array
from ocrtet_client.errors import SetupError

_PROVIDER = "CUDAExecutionProvider"
_OUT_OF_MEMORY = re.compile("out of memory|failed to allocate|alloc_failed", re.IGNORECASE)


class CudaNetwork:
    """Each gear gets a session of its own, when it is first used.

    A session plans its convolutions again whenever the shape changes, which takes far longer than
    running them. The sessions share one copy of the weights.
    """

    def __init__(self, path: Path, placement: Placement, gears: Sequence[Shape]) -> None:
        self.gears = gears
        self._path, self._graph, self._device = path, path.read_bytes(), placement.device or 0
        nvidia.check_gpu(self._device)
        weights: dict[str, Array] = {}
        if len(gears) > 1:
            with self._explaining_failure():
                self._graph, weights = without_weights(self._graph)
        self._lock, first = threading.Lock(), self._open()
        self._sessions = {gears[0] if gears else None: first}
        self._names = [tensor.name for tensor in first.get_inputs() if tensor.name not in weights]
        with self._explaining_failure():
            self._weights = {
                name: onnxruntime.OrtValue.ortvalue_from_numpy(values, "cuda", self._device)
                for name, values in weights.items()
            }

    def run(self, *inputs: Array) -> list[Array]:
        gear = inputs[0].shape if inputs[0].shape in self.gears else None
        with self._lock:
            if gear not in self._sessions:
                self._sessions[gear] = self._open()
            feeds = dict(zip(self._names, inputs, strict=True)) | self._weights
            return list(self._sessions[gear].run(None, feeds))

    def close(self) -> None:
        self._sessions.clear()
        self._weights.clear()

    def _open(self) -> Any:
        _load_cuda(self._device)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        options.enable_mem_pattern = False
        options.add_session_config_entry("session.use_env_allocators", "1")
        settings = {
            "device_id": self._device,
            "cudnn_conv_algo_search": "HEURISTIC",
            "cudnn_conv_use_max_workspace": 0,
            "arena_extend_strategy": "kSameAsRequested",
            "use_tf32": 0,  # so that the results are those of float32 on a CPU
        }
        with self._explaining_failure():
            session = onnxruntime.InferenceSession(
                self._graph, options, providers=[(_PROVIDER, settings)], enable_fallback=False
            )
        if _PROVIDER not in session.get_providers():
            raise SetupError(
                f"ONNX Runtime {onnxruntime.__version__} cannot load CUDA's libraries, and would "
                f"run on the CPU. To install them: {nvidia.install_command()}"
            )
        session.disable_fallback()
        return session

    @contextmanager
    def _explaining_failure(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            cause = str(error).strip()
            remedy = (
                "free some of its memory, or lower --instances-per-device"
                if _OUT_OF_MEMORY.search(cause)
                else "`ocrtet doctor --runtime cuda` checks the driver, the GPU and the libraries"
            )
            raise SetupError(
                f"GPU {self._device} cannot load {self._path.name} ({cause}); {remedy}."
            ) from None


@cache
def _load_cuda(device: int) -> None:
    """Load CUDA, and give this process one arena on the GPU for all its sessions to share."""
    # The libraries in NVIDIA's wheels are not on the loader's search path.
    onnxruntime.preload_dlls()
    kind, place = onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, onnxruntime.OrtMemType.DEFAULT
    memory = onnxruntime.OrtMemoryInfo("Cuda", kind, device, place)
    arena = onnxruntime.OrtArenaCfg({"arena_extend_strategy": 1})  # grow as needed, not by doubling
    with suppress(Exception):  # if CUDA does not load, opening a session says so
        onnxruntime.create_and_register_allocator_v2(_PROVIDER, memory, {}, arena)


load = CudaNetwork
