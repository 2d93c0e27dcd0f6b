import ctypes
import shutil
import subprocess

import pytest

from ocrtet.runtimes.devices import nvidia
from support.places import FAKES, need


@pytest.fixture(scope="package")
def driver(tmp_path_factory):
    return compiled("libcuda.c", tmp_path_factory.mktemp("driver"))


@pytest.fixture(scope="package")
def broken_driver(tmp_path_factory):
    return compiled("broken_libcuda.c", tmp_path_factory.mktemp("broken_driver"))


def compiled(source, folder):
    compiler = [need(shutil.which("cc"), "a C compiler"), "-shared", "-fPIC"]
    subprocess.run([*compiler, FAKES / "gpu" / source, "-o", folder / "libcuda.so.1"], check=True)
    return folder / "libcuda.so.1"


@pytest.fixture
def load_driver(monkeypatch):
    """Make this process find a stand-in driver. It read LD_LIBRARY_PATH when it started."""
    real = ctypes.CDLL

    def forget():
        for cached in (nvidia._driver, nvidia._cudnn, nvidia._provider_targets):
            cached.cache_clear()

    def load(library):
        forget()
        monkeypatch.setattr(ctypes, "CDLL", lambda name, *more, **keywords: real(library if name == library.name else name, *more, **keywords))  # fmt: skip

    yield load
    forget()
