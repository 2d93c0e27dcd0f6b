"""A stand-in for the NPU driver under Huawei's real ais_bench.

It runs the ONNX graph that the fake `atc` packed, and refuses what the real one refuses: a shape
that is no gear, a wrong byte count, a missing device, and the paths that ais_bench's newer
releases reject. FAKE_NPU_LOG names a file that gets a line for each load, run and release.
"""

import ctypes
import enum
import json
import math
import os
import re
import stat
import zipfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

dtype = enum.IntEnum(
    "dtype", {"float32": 0, "float16": 1, "int8": 2, "int32": 3, "uint8": 4, "int64": 9}
)
INVALID, FAILURE = "[1][ACL: invalid parameter] ", "[-1][ACL: general failure] "
copy_times = []
leaked = []  # the real one never frees what it is given with each set of dims


def session_options():
    return SimpleNamespace(log_level=2, loop=1, acl_json_path="")


def MemorySummary():
    return SimpleNamespace(reset=copy_times.clear, H2D_time_list=copy_times, D2H_time_list=[])


class BaseTensor:
    def __init__(self, pointer, size):
        self.data = ctypes.string_at(pointer, size)


class Tensor:
    def __init__(self, array):
        self._array, self.shape, self._on_host = array, list(array.shape), False

    def to_host(self):
        self._on_host = True

    def __array__(self, *_, **__):
        assert self._on_host, "the tensor is still on the device"
        return self._array


def _check_path(text):
    path = Path(text)
    status = path.lstat()
    if path.suffix != ".om" or not re.fullmatch(r"[A-Za-z0-9_./-]+", str(path.absolute())):
        raise ValueError(f"{text} is not a legal OM path")
    if stat.S_ISLNK(status.st_mode) or status.st_mode & 0o022 or status.st_uid != os.getuid():
        raise ValueError(f"{text} is a link, writable by others, or not ours")


def _describe(tensor):
    kind = dtype[tensor["dtype"]]
    return SimpleNamespace(name=tensor["name"], shape=tensor["shape"], datatype=kind)


class InferenceSession:
    def __init__(self, path, device, options):
        import onnxruntime

        _check_path(path)
        visible = os.environ.get("ASCEND_RT_VISIBLE_DEVICES")
        count = len(visible.split(",")) if visible else int(os.environ.get("FAKE_NPUS", 2))
        if type(device) is not int or not 0 <= device < count or not zipfile.is_zipfile(path):
            raise RuntimeError(INVALID)
        with zipfile.ZipFile(path) as package:
            self._facts = json.loads(package.read("facts.json"))
            settings = onnxruntime.SessionOptions()
            settings.add_session_config_entry("session.intra_op.allow_spinning", "0")
            self._graph = onnxruntime.InferenceSession(package.read("model.onnx"), settings)
        self._device, self._shapes, self._room = device, None, None
        self.timings = []
        self._note("load")

    def _note(self, event, **more):
        if path := os.environ.get("FAKE_NPU_LOG"):
            row = {"event": event, "device": self._device, "pid": os.getpid(), **more}
            with Path(path).open("a") as log:
                print(json.dumps(row | {"inputs": len(self._facts["inputs"])}), file=log)

    def get_inputs(self):
        return [_describe(tensor) for tensor in self._facts["inputs"]]

    def get_outputs(self):
        return [_describe(tensor) for tensor in self._facts["outputs"]]

    def _choose(self, mode, error, fits):
        gears = self._facts["gears"] if self._facts["mode"] == mode else []
        self._shapes = next((gear for gear in gears if fits(gear)), None)
        if self._shapes is None:
            raise RuntimeError(error)

    def set_staticbatch(self):
        self._choose("static", FAILURE, lambda gear: True)

    def set_dynamic_batchsize(self, size):
        self._choose("dymbatch", INVALID, lambda gear: gear[0][0] == size)

    def set_dynamic_hw(self, height, width):
        self._choose("dymhw", INVALID, lambda gear: gear[0][2:] == [height, width])

    def set_dynamic_dims(self, text):
        leaked.append(text)
        self._choose("dymdims", FAILURE, lambda gear: gear == self._parse(text))

    def set_dynamic_shape(self, text):
        if self._facts["mode"] != "dymshape":
            raise RuntimeError(FAILURE)
        self._shapes = self._parse(text)

    def set_custom_outsize(self, sizes):
        if not all(type(size) is int and 0 < size <= 16 << 30 for size in sizes):
            raise ValueError("custom_sizes must be Python integers")
        self._room = sizes

    def _parse(self, text):
        parts = [re.fullmatch(r"([\w./-]+):([\d,]+)", part) for part in text.split(";")]
        if not all(parts) or [p[1] for p in parts] != [t["name"] for t in self._facts["inputs"]]:
            raise RuntimeError(FAILURE)
        return [list(map(int, part[2].split(","))) for part in parts]

    def run(self, names, tensors):
        if self._shapes is None or self._graph is None or len(tensors) != len(self._shapes):
            raise RuntimeError(FAILURE)
        feeds = {}
        for tensor, shape, facts in zip(tensors, self._shapes, self._facts["inputs"], strict=True):
            if len(tensor.data) != math.prod(shape) * np.dtype(facts["dtype"]).itemsize:
                raise RuntimeError(FAILURE)
            feeds[facts["name"]] = np.frombuffer(tensor.data, facts["dtype"]).reshape(shape)
        outputs = self._graph.run(None, feeds)
        if self._room and any(o.nbytes > n for o, n in zip(outputs, self._room, strict=True)):
            raise RuntimeError(FAILURE)
        self.timings.append(1.0)
        copy_times.append(1.0)
        self._note("run", shape=self._shapes[0])
        return [Tensor(output) for output in outputs]

    def reset_sumaryinfo(self):
        self.timings.clear()

    def free_resource(self):
        self._graph = None
        self._note("free")
