"""Find and check this machine's NVIDIA GPUs, without loading ONNX Runtime."""

from __future__ import annotations

import ctypes
import importlib.util
import os
import re
from contextlib import suppress
from functools import cache
from pathlib import Path

from ocrtet.runtimes.devices.cuda_kernels import Capability, Target, targets_in
from ocrtet_client.errors import SetupError

VISIBLE = "CUDA_VISIBLE_DEVICES"
INSTALL = (
    'pip uninstall -y onnxruntime onnxruntime-gpu && pip install "onnxruntime-gpu[cuda,cudnn]"'
)
# From 1.27 on, onnxruntime-gpu is built for CUDA 13. The two cuDNN packages share their files.
INSTALL_FOR_CUDA_12 = (
    "pip uninstall -y onnxruntime onnxruntime-gpu nvidia-cudnn-cu13 && "
    'pip install "onnxruntime-gpu[cuda,cudnn]<1.27" "nvidia-cudnn-cu12<9.11"'
)
_NO_DEVICE = 100  # CUDA_ERROR_NO_DEVICE
_CAPABILITY_ATTRIBUTES = (75, 76)  # CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR and _MINOR
_OLDEST_GPU = (6, 0)  # the lowest capability that onnxruntime-gpu 1.26 has kernels for
_TURING = (7, 5)
_CUDNN_9_11 = 91100  # the first to need a GPU of at least Turing's capability


def device_names() -> list[str]:
    """The names of the GPUs that this process sees, in the driver's order."""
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
    library = _package() / "capi/libonnxruntime_providers_cuda.so"
    if not library.is_file():
        raise SetupError(f"ONNX Runtime's build for CUDA is not installed: {install_command()}")
    return library


def install_command() -> str:
    """The pip command to advise: that for CUDA 12 if the driver or the present build has 12."""
    with suppress(SetupError):
        if 12 in (_major(cuda_version()), _major(_built_for())):
            return INSTALL_FOR_CUDA_12
    return INSTALL


def check_provider() -> str:
    """Describe the installed build, or raise a `SetupError` if the driver is too old for it."""
    library, needed = provider_library(), _major(_built_for())
    try:
        offered = cuda_version()
    except SetupError:  # `device_names` reports that
        return str(library)
    if needed > _major(offered):
        other_build = f", or run: {INSTALL_FOR_CUDA_12}" if _major(offered) == 12 else ""
        raise SetupError(
            f"This onnxruntime-gpu needs CUDA {needed}, and the driver runs CUDA up to {offered}: "
            f"update the driver{other_build}"
        )
    return str(library)


def check_cudnn() -> str:
    """Name the cuDNN library. Without one, newer builds fail only at the first convolution."""
    return str(_cudnn()._name)


def check_gpu(number: int) -> str:
    """Describe that GPU, or raise a `SetupError` if the installed libraries cannot run on it."""
    capability, targets = _capability(number), _provider_targets()
    gpu = f"GPU {number} ({device_names()[number]}) has compute capability {_dotted(capability)}"
    if targets and not any(target.runs_on(capability) for target in targets):
        offered = ", ".join(map(_dotted, sorted({target.capability for target in targets})))
        can_change = _major(_built_for()) > 12 and capability >= _OLDEST_GPU
        raise SetupError(
            f"{gpu}, and this onnxruntime-gpu has kernels only for {offered}: choose another GPU "
            "with --devices" + f", or run: {INSTALL_FOR_CUDA_12}" * can_change
        )
    if capability < _TURING and _cudnn().cudnnGetVersion() >= _CUDNN_9_11:
        raise SetupError(
            f"{gpu}, which cuDNN no longer supports from 9.11 on; run: {INSTALL_FOR_CUDA_12}"
        )
    return gpu


def missing_for_cuda() -> list[str]:
    """What this machine lacks for the `cuda` runtime, each with its remedy.

    This leaves out `check_gpu`, since only the GPUs that are used must pass it.
    """
    missing = []
    for check in (device_names, lambda: check_provider() and check_cudnn()):
        try:
            check()
        except SetupError as error:
            missing.append(str(error))
    return missing


def _package() -> Path:
    spec = importlib.util.find_spec("onnxruntime")
    return Path((spec and spec.origin) or "/").parent


def _built_for() -> str:
    """The version of CUDA that ONNX Runtime was built with, or 0 if it does not say."""
    facts = _package() / "capi/build_and_package_info.py"
    found = facts.is_file() and re.search(r"cuda_version = .(\d+\.\d+)", facts.read_text())
    return found[1] if found else "0"


def _major(version: str) -> int:
    """A driver runs every release of CUDA within the major version that it names."""
    return int(version.partition(".")[0])


def _dotted(capability: Capability) -> str:
    return ".".join(map(str, capability))


def _capability(number: int) -> Capability:
    device, major, minor = ctypes.c_int(), ctypes.c_int(), ctypes.c_int()
    if _driver().cuDeviceGet(ctypes.byref(device), number):
        raise SetupError(f"NVIDIA's driver sees no GPU {number}: check nvidia-smi, and --devices")
    for value, attribute in zip((major, minor), _CAPABILITY_ATTRIBUTES, strict=True):
        _driver().cuDeviceGetAttribute(ctypes.byref(value), attribute, device)
    return major.value, minor.value


@cache
def _provider_targets() -> set[Target]:
    return targets_in(provider_library())


@cache
def _cudnn() -> ctypes.CDLL:
    """Load the same cuDNN as ONNX Runtime does: from NVIDIA's wheel, or else the loader's path."""
    in_wheel = _package().parent / "nvidia/cudnn/lib/libcudnn.so.9"
    for library in (str(in_wheel), in_wheel.name, "libcudnn.so"):
        with suppress(OSError):
            return ctypes.CDLL(library)
    raise SetupError(f"cuDNN (libcudnn.so.9) is not installed: {install_command()}")


@cache
def _driver() -> ctypes.CDLL:
    """Only the driver accounts for MIG and for every form that CUDA_VISIBLE_DEVICES can take."""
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
        message = ctypes.c_char_p()
        driver.cuGetErrorString(status, ctypes.byref(message))
        cause = (message.value or b"unknown").decode(errors="replace")
        raise SetupError(f"NVIDIA's driver does not start ({cause}, {status}): check nvidia-smi")
    return driver
