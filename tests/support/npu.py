"""The environment in which the fake NPU stands in for a real one."""

import os
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from support.places import FAKES, python_path, tool


def npu_environment():
    folders = [FAKES / "npu/bin", Path(sys.executable).parent, os.environ["PATH"]]
    return {
        "PYTHONPATH": python_path(FAKES / "npu", tool("ms-ait") / "components/benchmark"),
        "PATH": ":".join(map(str, folders)),
    }


@contextmanager
def fake_npu():
    """The same, for the test's own process."""
    environment = npu_environment()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", environment["PATH"])
        patch.setattr(sys, "path", environment["PYTHONPATH"].split(":") + sys.path)
        try:
            yield
        finally:
            for name in [x for x in sys.modules if x.startswith(("aclruntime", "ais_bench"))]:
                del sys.modules[name]
