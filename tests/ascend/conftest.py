import sys

import pytest

from support.npu import npu_environment
from support.places import ocrtet


@pytest.fixture(scope="package")
def converted(tmp_path_factory):
    """In a folder whose path ais_bench would refuse."""
    out = tmp_path_factory.mktemp("om") / "昇腾 models"
    done = ocrtet("convert", "--out", out, env=npu_environment())
    assert done.returncode == 0, done.stderr
    return out


@pytest.fixture
def npu(monkeypatch):
    """The fake NPU, in this process."""
    environment = npu_environment()
    monkeypatch.setenv("PATH", environment["PATH"])
    monkeypatch.setattr(sys, "path", environment["PYTHONPATH"].split(":") + sys.path)
    yield
    for name in [name for name in sys.modules if name.startswith(("aclruntime", "ais_bench"))]:
        del sys.modules[name]
