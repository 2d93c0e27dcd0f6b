"""ais_bench's five modes for input shapes. `ocrtet convert` and the runtime choose alike."""

from __future__ import annotations

from collections.abc import Sequence

from ocrtet.network import Shape

MODES = ("static", "dymbatch", "dymhw", "dymdims", "dymshape")


def geared_axes(gears: Sequence[Shape]) -> list[int]:
    """The axes whose size differs between the gears."""
    return [axis for axis, sizes in enumerate(zip(*gears, strict=True)) if len(set(sizes)) > 1]


def mode_for(gears: Sequence[Shape]) -> str:
    """The simplest of ais_bench's modes that covers these gears."""
    axes = geared_axes(gears)
    if not axes:
        return "static"
    if axes == [0]:
        return "dymbatch"
    return "dymhw" if axes == [2, 3] and len(gears[0]) == 4 else "dymdims"


def shapes_for_gear(declared: Sequence[Sequence[int]], gear: Shape) -> list[Shape]:
    """Every input's shape at this gear. A dynamic axis (-1) takes the gear's size on that axis."""
    return [
        tuple(gear[axis] if size < 0 else size for axis, size in enumerate(shape))
        for shape in declared
    ]
