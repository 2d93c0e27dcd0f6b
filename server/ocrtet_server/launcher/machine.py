"""Find and check what Triton needs: its binary, libpython and shared memory."""

from __future__ import annotations

import importlib.util
import re
import shutil
import sys
import sysconfig
from collections.abc import Sequence
from pathlib import Path

from ocrtet_client import SetupError
from ocrtet_server.launcher.run_folder import SHARED_MEMORY

PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"
_WANTED_SHARED_MEMORY = 512 << 20
_USUAL_BACKENDS = Path("/opt/tritonserver/backends")


def bundled_triton() -> Path:
    """The folder in NVIDIA's wheel that holds bin/, backends/ and the stubs."""
    spec = importlib.util.find_spec("pytriton")
    if not (spec and spec.origin):
        raise SetupError(
            "tritonserver is missing; run: pip install nvidia-pytriton==0.7.0. It needs glibc "
            "2.35, as in Ubuntu 22.04 or Debian 12; on an older system use docker-compose.yml."
        )
    return Path(spec.origin).with_name("tritonserver")


def libpython() -> Path:
    """Searched for by name, since conda's Python has the file though its sysconfig says not."""
    name = f"libpython{PYTHON}.so.1.0"
    library = Path(sysconfig.get_config_var("LIBDIR") or "/usr/lib")
    multiarch = sysconfig.get_config_var("MULTIARCH") or ""
    for folder in (library, library / multiarch, Path(sys.base_prefix, "lib")):
        if (folder / name).exists():
            return folder / name
    raise SetupError(
        f"Triton's steps need {name}, which this Python lacks. On Debian or Ubuntu run: "
        f"apt install libpython{PYTHON}. Otherwise use a Python built with --enable-shared."
    )


def check_stub(backends: Path, arguments: Sequence[str]) -> None:
    """The steps of --triton-binary import our packages, so its stub must embed our Python."""
    named = re.findall(r"--backend-directory[=\0]([^\0]+)", "\0".join(arguments))
    folder = Path(named[-1]) if named else backends if backends.is_dir() else _USUAL_BACKENDS
    stub = folder / "python/triton_python_backend_stub"
    found = stub.is_file() and re.search(rb"libpython(3\.\d+)", stub.read_bytes())
    if found and (theirs := found[1].decode()) != PYTHON:
        raise SetupError(
            f"The Triton of --triton-binary runs its steps in Python {theirs} ({stub}), and ocrtet "
            f"is installed in Python {PYTHON}. Install ocrtet with python{theirs}, or put a stub "
            f"for {PYTHON} there."
        )


def shared_memory_fault() -> str | None:
    free = shutil.disk_usage(SHARED_MEMORY).free
    if free >= _WANTED_SHARED_MEMORY:
        return None
    return (
        f"{SHARED_MEMORY} has {free >> 20} MB free, and pages pass through it, so large "
        "ones will be refused. Give it 2 GB: --shm-size=2g in Docker, or a memory-backed "
        "emptyDir in Kubernetes."
    )
