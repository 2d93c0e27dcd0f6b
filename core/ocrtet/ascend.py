"""What can be told about this machine's Ascend NPUs without loading CANN."""

from __future__ import annotations

import importlib.util
import os
import re
from pathlib import Path

from ocrtet_client.errors import SetupError

VISIBLE = "ASCEND_RT_VISIBLE_DEVICES"
DEVICE_FOLDER = Path("/dev")
NO_DEVICE = (
    "no NPU (/dev/davinci0) is visible: install the Ascend driver, or pass the device into the "
    "container"
)
_MOST_DEVICES = 256


def device_count() -> int:
    """How many NPUs this process sees. The driver numbers them from 0, whatever their ids."""
    present = sum(bool(re.fullmatch(r"davinci\d+", path.name)) for path in DEVICE_FOLDER.iterdir())
    return min(present, visible_limit()) if present else 0


def visible_limit() -> int:
    """How many NPUs the environment leaves visible, at most."""
    visible = os.environ.get(VISIBLE)
    if not visible:
        return _MOST_DEVICES if visible is None else 0
    ids = [int(part) for part in visible.split(",")] if re.fullmatch(r"\d+(,\d+)*", visible) else []
    if not ids or ids != sorted(set(ids)):
        raise SetupError(f"{VISIBLE}={visible!r} must be ascending ids without spaces, as in 0,1.")
    return len(ids)


def missing_for_om() -> list[str]:
    """What stands between this machine and the `om` runtime, each with its remedy.

    Where ais_bench is installed, it has the last word on whether there is a device.
    """
    if all(map(importlib.util.find_spec, ("aclruntime", "ais_bench"))):
        return []
    libraries = (
        "aclruntime and ais_bench are not installed: install Huawei's two wheels "
        "(docs/ascend.md) and source CANN's set_env.sh"
    )
    return [libraries] if device_count() else [NO_DEVICE, libraries]
