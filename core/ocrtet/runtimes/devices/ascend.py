"""Find and check this machine's Ascend NPUs, without loading CANN."""

from __future__ import annotations

import importlib.util
import os
import re
import stat
from pathlib import Path

from ocrtet_client.errors import SetupError

VISIBLE = "ASCEND_RT_VISIBLE_DEVICES"
DEVICE_FOLDER = Path("/dev")
NO_DEVICE = (
    "no NPU (/dev/davinci0) is visible: install the Ascend driver, or pass the device into the "
    "container"
)
_MAX_DEVICES = 256
_SHARED_DEVICES = ("davinci_manager", "devmm_svm", "hisi_hdc")


def device_count() -> int:
    """How many NPUs this process sees. The driver numbers them from 0, whatever their ids."""
    present = len(_cards())
    return min(present, visible_limit()) if present else 0


def _cards() -> list[Path]:
    return sorted(x for x in DEVICE_FOLDER.iterdir() if re.fullmatch(r"davinci\d+", x.name))


def access_fault() -> str | None:
    """Why this user cannot open the NPUs, with the remedy, or None if there is no such fault.

    One accessible card is enough, since the others may be meant for other users.
    """

    def is_denied(path: Path) -> bool:
        return path.exists() and not os.access(path, os.R_OK | os.W_OK, effective_ids=True)

    cards = _cards()
    needed = [DEVICE_FOLDER / name for name in _SHARED_DEVICES]
    if all(map(is_denied, cards)):
        needed = cards + needed
    if not (denied := next(filter(is_denied, needed), None)):
        return None
    status, cause = denied.stat(), f"user {os.geteuid()} may not open {denied}"
    group = status.st_gid
    if group in (os.getegid(), *os.getgroups()) or ~status.st_mode & 0o060:
        return f"{cause} ({stat.filemode(status.st_mode)}): let its group {group} read and write it"
    import grp  # not on Windows, where ocrtet must still start, to say that it needs Linux

    name = next((entry.gr_name for entry in grp.getgrall() if entry.gr_gid == group), None)
    return (
        f"{cause}, which belongs to the group {group}{f' ({name})' if name else ''}. Join that: "
        f"on the host, `sudo usermod -aG {name or group} $USER` and log in again; in Compose, "
        f"ASCEND_GROUP={group}; in Kubernetes, supplementalGroups: [{group}]"
    )


def visible_limit() -> int:
    """How many NPUs the environment leaves visible, at most."""
    visible = os.environ.get(VISIBLE)
    if not visible:
        return _MAX_DEVICES if visible is None else 0
    ids = [int(part) for part in visible.split(",")] if re.fullmatch(r"\d+(,\d+)*", visible) else []
    if not ids or ids != sorted(set(ids)):
        raise SetupError(f"{VISIBLE}={visible!r} must be ascending ids without spaces, as in 0,1.")
    return len(ids)


def missing_for_om() -> list[str]:
    """What this machine lacks for the `om` runtime, each with its remedy.

    If ais_bench is installed, a missing /dev/davinciN is not reported: some containers reach their
    cards without it, and ais_bench fails clearly if there is no device.
    """
    access = [fault] if (fault := access_fault()) else []
    if all(map(importlib.util.find_spec, ("aclruntime", "ais_bench"))):
        return access
    libraries = (
        "aclruntime and ais_bench are not installed: install Huawei's two wheels "
        "(docs/ascend.md) and source CANN's set_env.sh"
    )
    return [*access, libraries] if device_count() else [NO_DEVICE, libraries]
