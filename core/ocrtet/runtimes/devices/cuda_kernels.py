"""Which GPUs a CUDA library has kernels for, read from the fat binaries that nvcc put into it.

NVIDIA does not document their layout. This one is that of onnxruntime-gpu 1.23 to 1.32.
"""

from __future__ import annotations

import mmap
import struct
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

Capability = tuple[int, int]
"""A GPU's compute capability, such as (7, 0) for a V100."""

_START = struct.pack("<IHH", 0xBA55ED50, 1, 16)  # the magic number, a version, the header's size
_FAT_BINARY = struct.Struct("<8xQ")  # the size of the entries that follow
_ENTRY = struct.Struct("<H2xIQ12xI8xQ")  # kind, header's size, code's size, architecture, flags
_PTX, _MACHINE_CODE = 1, 2
_EXCLUSIVE = 0x100000


class Target(NamedTuple):
    capability: Capability
    is_ptx: bool
    """The driver compiles PTX for any later GPU. Machine code needs the same major version."""
    is_exclusive: bool
    """As in sm_90a: for this capability and no later one."""

    def runs_on(self, gpu: Capability) -> bool:
        if self.is_exclusive:
            return gpu == self.capability
        return gpu >= self.capability and (self.is_ptx or gpu[0] == self.capability[0])


def targets_in(library: Path) -> set[Target]:
    """The GPUs that the library has kernels for. It is empty if the library cannot be parsed."""
    with (
        suppress(OSError, ValueError, struct.error),
        library.open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
    ):
        return set(_targets(data))
    return set()


def _targets(data: mmap.mmap) -> Iterator[Target]:
    place = 0
    while (start := data.find(_START, place)) >= 0:
        place = start + _FAT_BINARY.size
        end = place + _FAT_BINARY.unpack_from(data, start)[0]
        while place < end:
            kind, header_size, code_size, architecture, flags = _ENTRY.unpack_from(data, place)
            if header_size < _ENTRY.size:
                raise ValueError("not an entry of a fat binary")
            if kind in (_PTX, _MACHINE_CODE):
                yield Target(divmod(architecture, 10), kind == _PTX, bool(flags & _EXCLUSIVE))
            place += header_size + code_size
