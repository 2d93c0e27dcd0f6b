"""What can be told about this machine's Ascend NPUs without loading CANN."""

from __future__ import annotations

import importlib.util
import os
import re
from pathlib import Path

from ocrtet_client.errors import SetupError

VISIBLE = "ASCEND_RT_VISIBLE_DEVICES"
DEVICE_FOLDER = Path("/dev")


def device_count() -> int:
    """How many NPUs this process sees. The driver numbers them from 0, whatever their ids."""
    present = sum(bool(re.fullmatch(r"davinci\d+", path.name)) for path in DEVICE_FOLDER.iterdir())
    visible = os.environ.get(VISIBLE)
    if visible is None or not present:
        return present
    ids = [int(part) for part in visible.split(",")] if re.fullmatch(r"\d+(,\d+)*", visible) else []
    if visible and (not ids or ids != sorted(set(ids))):
        raise SetupError(f"{VISIBLE}={visible!r} must be ascending ids without spaces, as in 0,1.")
    return min(len(ids), present)


def missing_for_om() -> list[str]:
    """What stands between this machine and the `om` runtime, each with its remedy."""
    missing = []
    if not device_count():
        missing.append(
            "no NPU (/dev/davinci0) is visible: install the Ascend driver, or pass the device "
            "into the container"
        )
    if not all(map(importlib.util.find_spec, ("aclruntime", "ais_bench"))):
        missing.append(
            "aclruntime and ais_bench are not installed: install Huawei's two wheels "
            "(docs/ascend.md) and source CANN's set_env.sh"
        )
    return missing
