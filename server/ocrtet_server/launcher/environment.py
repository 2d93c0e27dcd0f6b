"""Make Triton's steps run in the launcher's Python, with the launcher's packages and weights.

The Python backend starts Python isolated and with an ASCII locale: it ignores PYTHONPATH, which
CANN relies on, and fails on a non-ASCII path. It does follow the first `python3` on PATH, so we
give it a small virtual environment that holds only ASCII links to our own `sys.path`.
"""

from __future__ import annotations

import os
import shutil
import site
import sys
from contextlib import suppress
from pathlib import Path

from ocrtet.runtimes.devices import nvidia
from ocrtet_client import SetupError
from ocrtet_server.config import EngineConfig
from ocrtet_server.launcher.machine import PYTHON, bundled_triton, libpython
from ocrtet_server.launcher.run_folder import RunFolder

_DEFAULTS = {
    # A step's config sets its threads. These libraries would each add one thread per core.
    "OPENBLAS_NUM_THREADS": "1",
    "OPENCV_FOR_THREADS_NUM": "1",
    # glibc keeps freed pages in every thread's arena unless told to hand large blocks back.
    "MALLOC_ARENA_MAX": "2",
    "MALLOC_MMAP_THRESHOLD_": str(8 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(32 << 20),
    "ORT_DISABLE_TELEMETRY": "1",
}


def step_environment(run: RunFolder) -> dict[str, str]:
    """Build the virtual environment, and return Triton's variables, without our keys."""
    home = run.path / "python"
    packages = home / sys.platlibdir / f"python{PYTHON}" / "site-packages"
    packages.mkdir(parents=True)
    base = run.alias(Path(sys.base_prefix)) if not sys.base_prefix.isascii() else sys.base_prefix
    (home / "pyvenv.cfg").write_text(f"home = {base}/bin\ninclude-system-site-packages = false\n")
    (home / "bin").mkdir()
    (home / "bin/python3").symlink_to(f"{base}/bin/python{PYTHON}")
    folders = [Path(entry) for entry in sys.path[1:] if Path(entry).is_dir()]
    lines = [str(run.alias(folder)) for folder in folders] + _import_hooks()
    shutil.copyfile(Path(__file__).with_name("path_hook.py"), packages / "ocrtet_path_hook.py")
    (packages / "ocrtet.pth").write_text("\n".join([*lines, "import ocrtet_path_hook\n"]))

    libraries = run.path / "lib"
    libraries.mkdir()
    (libraries / libpython().name).symlink_to(libpython())
    inherited = {
        name: value
        for name, value in os.environ.items()
        if "_KEY" not in name or not name.startswith("OCRTET_")
    }
    return {
        **_DEFAULTS,
        **inherited,
        "PATH": _prepend(home / "bin", os.environ.get("PATH", "") + ":/usr/bin:/bin"),
        "LD_LIBRARY_PATH": _prepend(libraries, os.environ.get("LD_LIBRARY_PATH", "")),
    }


def hide_nvidia_driver(config: EngineConfig, run: RunFolder) -> None:
    """Triton exits if the driver is broken, even when it is to use no GPU, but runs without one.

    An empty library of the same name hides the driver. It does so from the steps too, so a working
    driver stays visible if any step may want it.
    """
    if config.runtime == "cuda" or config.repository or config.triton_binary:
        with suppress(SetupError):
            if nvidia.device_names():
                return
    (run.path / "lib/libcuda.so.1").touch()


def weights_environment(config: EngineConfig, run: RunFolder) -> dict[str, str]:
    """Where a step finds the networks that it asks for by name, and the key to a remote one."""
    with suppress(OSError):  # with a converted folder, a read-only machine needs no cache
        config.cache.mkdir(parents=True, exist_ok=True)
    return {
        "OCRTET_MODEL": config.model,
        "OCRTET_CACHE_DIR": str(run.alias(config.cache)),
        "OCRTET_WEIGHTS_DIR": str(run.alias(config.weights_dir)) if config.weights_dir else "",
        "OCRTET_VLM_KEY": config.vlm_key or "",  # any client of Triton can read a config
    }


def backend_directory(run: RunFolder) -> Path:
    """Link the backend and the stub for our Python into one folder, as Triton expects them."""
    triton, folder = bundled_triton(), run.path / "backends/python"
    folder.mkdir(parents=True)
    stub = triton / "python_backend_stubs" / PYTHON / "triton_python_backend_stub"
    for file in (*(triton / "backends/python").glob("*.*"), stub):
        (folder / file.name).symlink_to(file)  # a copy could not find its libraries
    return folder.parent


def _import_hooks() -> list[str]:
    """What .pth files run at start-up, such as the finders of editable installs."""
    files = [
        file for folder in site.getsitepackages() for file in sorted(Path(folder).glob("*.pth"))
    ]
    lines = [line for file in files for line in file.read_text(errors="replace").splitlines()]
    return [line for line in lines if line.startswith("import ") and line.isascii()]


def _prepend(folder: Path, others: str) -> str:
    return ":".join([str(folder), *filter(None, others.split(":"))])
