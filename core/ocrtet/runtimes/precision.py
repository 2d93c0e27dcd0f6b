"""Choose the precision in which OpenVINO runs a network."""

from __future__ import annotations

from functools import cache
from pathlib import Path

PRECISIONS = ("auto", "int8", "bf16", "f32")


def settle_precision(wanted: str | None, has_int8: bool) -> str:
    """`int8`, `bf16` or `f32`: what was asked for, if this CPU and this network support it."""
    flags = cpu_flags()
    # With AMX, `auto` prefers bf16: it runs on the matrix unit as int8 does, and it also speeds up
    # the layers that the int8 graph leaves in float.
    if has_int8 and (wanted == "int8" or (wanted == "auto" and "amx_bf16" not in flags)):
        return "int8"
    has_bf16 = not flags.isdisjoint({"avx512_bf16", "amx_bf16"})
    return "bf16" if has_bf16 and wanted in ("auto", "bf16") else "f32"


@cache
def cpu_flags() -> frozenset[str]:
    with Path("/proc/cpuinfo").open() as rows:
        return frozenset(next((row for row in rows if row.startswith("flags")), "").split())
