"""The environment in which the fake NPU stands in for a real one."""

import os
import sys
from pathlib import Path

from support.places import FAKES, tool


def npu_environment():
    folders = [FAKES / "npu/bin", Path(sys.executable).parent, os.environ["PATH"]]
    return {
        "PYTHONPATH": f"{FAKES / 'npu'}:{tool('ms-ait') / 'components/benchmark'}",
        "PATH": ":".join(map(str, folders)),
    }
