"""How many cores this process may really use."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator
from pathlib import Path


def usable_cores(root: Path = Path("/")) -> int:
    """The affinity mask, capped by the tightest cgroup CPU quota (a container's `--cpus`)."""
    return max(1, min([len(os.sched_getaffinity(0)), *map(math.ceil, _quotas(root))]))


def _quotas(root: Path) -> Iterator[float]:
    mount = root / "sys/fs/cgroup"
    for row in _read(root / "proc/self/cgroup").splitlines():
        _, controllers, path = row.split(":", 2)
        group = Path(path.lstrip("/"))
        # The parents' quotas apply too, and in a container the own group is mounted as the root.
        for level in (group, *group.parents):
            if not controllers:
                values = _read(mount / level / "cpu.max").split()
            elif "cpu" in controllers.split(","):
                names = ("cpu.cfs_quota_us", "cpu.cfs_period_us")
                values = [_read(mount / "cpu" / level / name) for name in names]
            else:
                continue
            if len(values) == 2 and all(value.isdecimal() for value in values):
                yield int(values[0]) / int(values[1])


def _read(path: Path) -> str:
    try:
        return path.read_text(errors="replace").strip()
    except OSError:
        return ""
