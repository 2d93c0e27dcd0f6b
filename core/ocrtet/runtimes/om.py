"""OM files on an Ascend NPU, through ais_bench. Not yet run on a real card."""

from __future__ import annotations

import shutil
import tempfile
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ocrtet.network import Placement, Shape
from ocrtet.runtimes.devices.ascend import NO_DEVICE, access_fault, device_count
from ocrtet.runtimes.gear_modes import MODES, mode_for, shapes_for_gear
from ocrtet.system.files import plain_temporary_root
from ocrtet.tensors import Array
from ocrtet_client.errors import SetupError

DTYPES = {
    0: "float32", 1: "float16", 2: "int8", 3: "int32", 4: "uint8", 6: "int16", 7: "uint16",
    8: "uint32", 9: "int64", 10: "uint64", 11: "float64", 12: "bool",
}  # fmt: skip
"""aclruntime.dtype to NumPy's names."""

_OUTPUT_BYTES = 64 << 20  # reserved for each output in the mode dymshape, unless a setting says
_CALLS_BETWEEN_TIMING_RESETS = 100


class OmNetwork:
    def __init__(self, path: Path, placement: Placement, gears: Sequence[Shape]) -> None:
        self._session = open_session(path, placement.device or 0)
        self._inputs = self._session.get_inputs()
        self._ranks = [len(output.shape) for output in self._session.get_outputs()]
        declared = tuple(self._inputs[0].shape)
        fixed = all(size >= 0 for tensor in self._inputs for size in tensor.shape)
        mode = "static" if fixed else mode_for(gears) if gears else "dymshape"
        self._mode = placement.settings.get("om_mode", mode)
        self.gears = gears or ([declared] if fixed else [])
        self._output_bytes = int(placement.settings.get("om_output_bytes", _OUTPUT_BYTES))
        # Setting a gear and running are two calls on shared state.
        self._lock = threading.Lock()
        self._calls = 0
        self._shapes_set: list[Shape] = []
        try:
            self._check_gears(path, fixed)
        except SetupError:
            self.close()
            raise

    def run(self, *inputs: Array) -> list[Array]:
        self._check_inputs(inputs)
        feeds = [np.ascontiguousarray(array) for array in inputs]
        with self._lock:
            outputs = self._infer(feeds)
            self._calls += 1
            if self._calls % _CALLS_BETWEEN_TIMING_RESETS == 0:
                self._forget_timings()
        # When ACL cannot tell an output's shape, ais_bench silently returns it flattened.
        if any(out.ndim < rank for out, rank in zip(outputs, self._ranks, strict=True)):
            raise RuntimeError(f"ais_bench lost the outputs' shapes: {[o.shape for o in outputs]}")
        return list(outputs)

    def close(self) -> None:
        # Not `finalize`, which would shut ACL down for every other session of this process.
        self._session.free_resource()

    def _infer(self, feeds: list[Array]) -> Any:
        """Set the shapes only if they have changed.

        aclruntime leaks host memory whenever they are set, and `infer` sets them on every call.
        """
        shapes, former, self._shapes_set = [x.shape for x in feeds], self._shapes_set, []
        if shapes == former:
            outputs = self._session.run(feeds, out_array=True)
        else:
            outputs = self._session.infer(feeds, mode=self._mode, custom_sizes=self._output_bytes)
        self._shapes_set = shapes  # not earlier: after a failure, the session's state is unknown
        return outputs

    def _check_inputs(self, inputs: Sequence[Array]) -> None:
        """ACL checks only the byte count, and a call that it refuses leaks device memory."""
        if len(inputs) != len(self._inputs):
            raise ValueError(f"The model takes {len(self._inputs)} inputs, not {len(inputs)}.")
        for array, tensor in zip(inputs, self._inputs, strict=True):
            dtype = DTYPES[int(tensor.datatype)]
            if array.dtype != dtype or not _fits(array.shape, tensor.shape):
                raise ValueError(
                    f"{tensor.name} must be {dtype} {list(tensor.shape)}, "
                    f"not {array.dtype} {list(array.shape)}."
                )
            if self._mode == "dymbatch" and tensor.shape[0] < 0 and len(array) != len(inputs[0]):
                raise ValueError(f"{tensor.name} has another batch size than the first input.")
        if self.gears and inputs[0].shape not in self.gears:
            raise ValueError(f"{inputs[0].shape} is none of the gears {list(self.gears)}.")

    def _check_gears(self, path: Path, fixed: bool) -> None:
        """Try to set each gear. An OM file cannot list its gears, but refuses one that it lacks."""
        if self._mode not in MODES or (self._mode == "static") != fixed:
            raise SetupError(
                f"{path.name} takes {list(self._inputs[0].shape)}, which does not go with the mode "
                f"{self._mode}; list all its gears, or set om_mode to one of {', '.join(MODES)}."
            )
        for gear in self.gears:
            try:
                self._set_gear(gear)
            except (RuntimeError, ValueError) as error:
                raise SetupError(
                    f"{path.name} was not built for the gear {list(gear)} as {self._mode} "
                    f"({str(error).strip()}); convert it again, or correct its list of gears."
                ) from None

    def _set_gear(self, gear: Shape) -> None:
        if not _fits(gear, self._inputs[0].shape):
            raise ValueError(f"its input is {list(self._inputs[0].shape)}")
        if self._mode == "dymbatch":
            self._session.set_dynamic_batchsize(gear[0])
        elif self._mode == "dymhw":
            self._session.set_dynamic_hw(gear[2], gear[3])  # height first, despite the names
        elif self._mode == "dymdims":
            shapes = shapes_for_gear([tensor.shape for tensor in self._inputs], gear)
            pairs = zip(self._inputs, shapes, strict=True)
            self._session.set_dynamic_dims(
                ";".join(f"{tensor.name}:{','.join(map(str, shape))}" for tensor, shape in pairs)
            )

    def _forget_timings(self) -> None:
        """ais_bench keeps the timings of all calls for its benchmark report, which leaks memory."""
        from ais_bench.infer.interface import MemorySummary

        reset = getattr(self._session, "reset_summaryinfo", None) or self._session.reset_sumaryinfo
        reset()
        MemorySummary.reset()


def open_session(path: Path, device: int) -> Any:
    """Load a private copy: ais_bench refuses links, shared or foreign files and unusual paths."""
    try:
        from ais_bench.infer.interface import InferSession
    except ImportError as error:
        raise SetupError(f"ais_bench does not load ({error}); source CANN's set_env.sh.") from None
    with tempfile.TemporaryDirectory(dir=plain_temporary_root()) as folder:
        copy = Path(folder, "model.om")
        shutil.copyfile(path, copy)
        copy.chmod(0o600)
        try:
            return InferSession(device, str(copy))
        except RuntimeError as error:
            remedy = (
                "convert it for this chip, with a CANN no newer than this one, and see that no "
                "other container holds the card"
            )
            remedy = access_fault() or (remedy if device_count() else NO_DEVICE)
            raise SetupError(
                f"NPU {device} cannot load {path.name} ({str(error).strip()}); "
                f"{remedy}. `ocrtet doctor` shows more."
            ) from None


def _fits(shape: Sequence[int], declared: Sequence[int]) -> bool:
    return len(shape) == len(declared) and all(
        wanted < 0 or size == wanted for size, wanted in zip(shape, declared, strict=True)
    )


load = OmNetwork
