import os
import re
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ocrtet import BadInput, Step, StepContext, bytes_tensor, read_bytes, run_in_gears
from ocrtet.adapter import answer_each, instance_number
from ocrtet.system.cores import usable_cores
from support.places import ROOT


class Doubler:
    gears = ((1, 2), (4, 2), (8, 2))

    def __init__(self):
        self.batches = []

    def run(self, batch):
        assert batch.shape in self.gears
        self.batches.append(len(batch))
        return [batch * 2]


@given(st.integers(1, 40))
def test_a_batch_is_split_and_padded_and_never_run_row_by_row(rows):
    network, batch = Doubler(), np.arange(2 * rows).reshape(rows, 2)
    assert (run_in_gears(network, batch)[0] == batch * 2).all()
    assert len(network.batches) == -(-rows // 8)


def test_a_batch_that_raises_is_retried_so_that_only_the_faulty_request_fails():
    class Together(Step):
        def run_batch(self, batch):
            if any(inputs["X"] < 0 for inputs in batch):
                raise BadInput("negative")
            return batch

    first, second, third = answer_each(Together(), [{"X": 1}, {"X": -1}, {"X": 2}])
    assert (first, type(second), third) == ({"X": 1}, BadInput, {"X": 2})


def test_bytes_keep_their_trailing_zeros():
    assert read_bytes(bytes_tensor(b"a\0\0")) == b"a\0\0"


def test_instances_spread_evenly_over_devices_past_ten_and_across_groups():
    groups = [{"name": "m_0", "count": 11}, {"name": "m_1", "count": 1}]
    numbers = [
        instance_number(name, groups) for name in [*(f"m_0_{n}" for n in range(11)), "m_1_0"]
    ]
    devices = [StepContext({"devices": "4,5,6"}, instance=n).placement.device for n in numbers]
    assert devices == [4, 5, 6] * 4


@pytest.mark.parametrize(
    ("group", "files", "cores"),
    [
        ("0::/", {"cpu.max": "max 100000"}, 64),
        ("0::/", {"cpu.max": "150000 100000"}, 2),
        ("0::/a/b", {"a/cpu.max": "300000 100000", "a/b/cpu.max": "max 100000"}, 3),
        (
            "3:cpu,cpuacct:/x",
            {"cpu/cpu.cfs_quota_us": "50000", "cpu/cpu.cfs_period_us": "100000"},
            1,
        ),
        ("3:cpu,cpuacct:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 64),
    ],
)
def test_cores_follow_the_cgroup(tmp_path, monkeypatch, group, files, cores):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(64)))
    contents = {"proc/self/cgroup": group} | {f"sys/fs/cgroup/{k}": v for k, v in files.items()}
    for name, text in contents.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert usable_cores(tmp_path) == cores


STEP_MODULES = {
    module
    for script in ROOT.glob("model_repo*/*/1/model.py")
    for module in re.findall(r"^from (\S+)", script.read_text(), re.MULTILINE)
}
STAGES = ["ocrtet_ocr.detect", "ocrtet_ocr.recognize", "ocrtet_ocr.page", "ocrtet_document.images.decoding"]  # fmt: skip
RUNTIMES = [f"ocrtet.runtimes.{name}" for name in ("onnxruntime", "om", "triton")]


@pytest.mark.parametrize(
    ("imports", "banned"),
    [
        (
            ", ".join([*STEP_MODULES, *STAGES, *RUNTIMES, "ocrtet_classify", "ocrtet.model_step"]),
            ["google.protobuf", "onnx", "tritonclient", "grpc", "ocrtet_server"],
        ),
        ("ocrtet_gateway.server", ["ocrtet_ocr", "ocrtet_classify", "ocrtet_server", "cv2"]),
        ("ocrtet.runtimes.openvino", ["openvino_telemetry"]),
    ],
    ids=["steps", "gateway", "telemetry"],
)
def test_imports_stay_where_they_belong(imports, banned):
    code = f"import sys, {imports}; print(*[name for name in {banned} if sys.modules.get(name)])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
