"""What can be told about this machine's NVIDIA GPUs without loading ONNX Runtime."""

from __future__ import annotations

import ctypes
import importlib.util
import os
from functools import cache
from pathlib import Path

from ocrtet_client.errors import SetupError

VISIBLE = "CUDA_VISIBLE_DEVICES"
INSTALL = (
    'pip uninstall -y onnxruntime onnxruntime-gpu && pip install "onnxruntime-gpu[cuda,cudnn]"'
)
_NO_DEVICE = 100  # CUDA_ERROR_NO_DEVICE


def device_names() -> list[str]:
    """Of the GPUs that this process sees, in the driver's order."""
    driver, count, names = _driver(), ctypes.c_int(), []
    driver.cuDeviceGetCount(ctypes.byref(count))
    for number in range(count.value):
        device, name = ctypes.c_int(), ctypes.create_string_buffer(256)
        driver.cuDeviceGet(ctypes.byref(device), number)
        driver.cuDeviceGetName(name, len(name), device)
        names.append(name.value.decode(errors="replace"))
    return names


def cuda_version() -> str:
    """The newest CUDA that the driver can run."""
    version = ctypes.c_int()
    _driver().cuDriverGetVersion(ctypes.byref(version))
    return f"{version.value // 1000}.{version.value % 1000 // 10}"


def provider_library() -> Path:
    spec = importlib.util.find_spec("onnxruntime")
    library = Path((spec and spec.origin) or "/").parent / "capi/libonnxruntime_providers_cuda.so"
    if not library.is_file():
        raise SetupError(f"ONNX Runtime's build for CUDA is not installed: {INSTALL}")
    return library


def missing_for_cuda() -> list[str]:
    """What stands between this machine and the `cuda` runtime, each with its remedy."""
    missing = []
    for check in (device_names, provider_library):
        try:
            check()
        except SetupError as error:
            missing.append(str(error))
    return missing


@cache
def _driver() -> ctypes.CDLL:
    """It knows of MIG and of every form that CUDA_VISIBLE_DEVICES can take."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        raise SetupError(
            "NVIDIA's driver (libcuda.so.1) is not installed: install it, or start the container "
            "with --gpus all"
        ) from None
    if (status := driver.cuInit(0)) == _NO_DEVICE:
        chosen = f", and {VISIBLE}={os.environ[VISIBLE]!r}" if VISIBLE in os.environ else ""
        raise SetupError(f"NVIDIA's driver sees no GPU: check nvidia-smi{chosen}")
    if status:
        words = ctypes.c_char_p()
        driver.cuGetErrorString(status, ctypes.byref(words))
        cause = (words.value or b"unknown").decode(errors="replace")
        raise SetupError(f"NVIDIA's driver does not start ({cause}, {status}): check nvidia-smi")
    return driver
