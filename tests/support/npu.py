"""The environment in which the fake NPU stands in for a real one."""

import os
import sys
from pathlib import Path

from support.places import FAKES, python_path, tool


def npu_environment():
    folders = [FAKES / "npu/bin", Path(sys.executable).parent, os.environ["PATH"]]
    return {
        "PYTHONPATH": python_path(FAKES / "npu", tool("ms-ait") / "components/benchmark"),
        "PATH": ":".join(map(str, folders)),
    }
