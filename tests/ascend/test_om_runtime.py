"""Huawei's real ais_bench over the fake driver, with OM files from the fake atc."""

import os
import tempfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from ocrtet import Placement, open_network, run_in_gears
from ocrtet.runtimes import choose_runtime
from ocrtet.runtimes.devices import ascend
from ocrtet_client import SetupError
from ocrtet_server.ascend.atc import atc_command, compile_om, find_soc
from ocrtet_server.config import RuntimeConfig
from ocrtet_server.doctor.machine import check_machine
from ocrtet_server.repository.devices import chosen_devices
from ocrtet_server.repository.signatures import TensorSpec, read_signature
from support.graphs import save_graph

pytestmark = pytest.mark.usefixtures("npu")
GEARS = {
    "static": [(2, 3, 4, 6)],
    "dymbatch": [(1, 3, 4, 6), (4, 3, 4, 6)],
    "dymhw": [(2, 3, 4, 6), (2, 3, 8, 2)],
    "dymdims": [(1, 3, 4, 6), (4, 3, 4, 6), (4, 3, 4, 9)],
    "dymshape": [],
}
BATCH = np.arange(5 * 3 * 4 * 6, dtype=np.float32).reshape(5, 3, 4, 6)


def build(folder, mode):
    graph = save_graph(
        folder / "g.onnx", "g (float[n, 3, h, w] x) => (float[n, 3, h, w] y) { y = Neg(x) }"
    )
    command = atc_command(
        [TensorSpec("x", "FP32", (-1, 3, -1, -1))],
        GEARS[mode] or GEARS["static"],
        "Ascend910B4-1",
        "fp16",
    )
    if mode == "dymshape":
        command = [part.replace("x:2,3,4,6", "x:-1,3,-1,-1") for part in command]
    compile_om(command, graph, folder / "real.om", mode)
    (folder / "real.om").chmod(0o666)
    (folder / "链 接.om").symlink_to(folder / "real.om")
    return folder / "链 接.om"


@pytest.mark.parametrize("mode", GEARS)
def test_every_mode_takes_any_batch_from_any_path(tmp_path, mode):
    network = open_network(build(tmp_path, mode), Placement(device=1), GEARS[mode])
    mirrored = BATCH[..., ::-1]  # not contiguous
    assert network._mode == mode
    assert (run_in_gears(network, mirrored)[0] == -mirrored).all()


def test_wrong_input_never_reaches_the_device_and_timings_do_not_pile_up(tmp_path):
    import aclruntime

    network = open_network(build(tmp_path, "dymbatch"), gears=GEARS["dymbatch"])
    for wrong in (BATCH[:1].astype(np.int32), BATCH[:1].reshape(1, 3, 6, 4), BATCH[:3]):
        with pytest.raises(ValueError, match=r"must be float32|none of the gears"):
            network.run(wrong)
    for _ in range(450):
        network.run(BATCH[:1])
    assert len(aclruntime.copy_times) == len(network._session.session.timings) == 50


def test_dims_are_set_only_when_the_gear_changes_or_a_call_has_failed(tmp_path, monkeypatch):
    import aclruntime

    network = open_network(build(tmp_path, "dymdims"), gears=GEARS["dymdims"])
    aclruntime.leaked.clear()
    for start, end in [(0, 1), (1, 2), (2, 3), (0, 4), (1, 5), (4, 5)]:
        assert (network.run(BATCH[start:end])[0] == -BATCH[start:end]).all()
    assert aclruntime.leaked == ["x:1,3,4,6", "x:4,3,4,6", "x:1,3,4,6"]
    with monkeypatch.context() as patch, pytest.raises(RuntimeError):
        patch.setattr(network._session.session, "_graph", None)
        network.run(BATCH[:4])
    assert (network.run(BATCH[:1])[0] == -BATCH[:1]).all()


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file to another group")
def test_devices_of_another_group_are_named_and_the_chip_is_not_blamed(monkeypatch, capsys):
    monkeypatch.setenv("FAKE_NPU_BUSY", "1")
    with tempfile.TemporaryDirectory() as name:
        (folder := Path(name)).chmod(0o755)
        monkeypatch.setattr(ascend, "DEVICE_FOLDER", folder)
        for device in ("davinci0", "davinci1", "davinci_manager"):
            (folder / device).touch()
            (folder / device).chmod(0o660)
            os.chown(folder / device, 0, 4321)
        assert ascend.access_fault() is None
        allowed = os.access

        def as_nobody(*arguments, **keywords):
            os.seteuid(65534)
            try:
                return allowed(*arguments, **keywords)
            finally:
                os.seteuid(0)

        monkeypatch.setattr(ascend, "os", SimpleNamespace(**vars(os) | {"access": as_nobody}))
        for attempt in (find_soc, lambda: choose_runtime("auto")):
            with pytest.raises(SetupError, match=r"ASCEND_GROUP=4321.*supplementalGroups: \[4321"):
                attempt()
        assert not check_machine(RuntimeConfig())
        assert "MISSING  access" in capsys.readouterr().out
        for device in ("davinci1", "davinci_manager"):  # one card is enough
            (folder / device).chmod(0o666)
        assert ascend.access_fault() is None


def test_a_gear_that_the_file_lacks_is_refused_at_load(tmp_path):
    path = build(tmp_path, "dymbatch")
    with pytest.raises(SetupError, match=r"not built for the gear \[8, 3, 4, 6\]"):
        open_network(path, gears=[*GEARS["dymbatch"], (8, 3, 4, 6)])
    signature = read_signature(path, [], [])
    assert signature.inputs + signature.outputs == [
        TensorSpec(name, "FP32", (-1, 3, 4, 6)) for name in "xy"
    ]


@pytest.mark.parametrize("chip", ["310P3", "910B4-1", "910B2C"])
def test_the_chip_is_read_from_npu_smi(monkeypatch, chip):
    monkeypatch.setenv("FAKE_CHIP", chip)
    assert find_soc() == f"Ascend{chip}"


def test_auto_means_om_on_an_npu_and_visible_devices_count_from_zero(tmp_path, monkeypatch):
    for name in ("davinci_manager", *(f"davinci{n}" for n in range(12))):
        (tmp_path / name).touch()
    monkeypatch.setattr(ascend, "DEVICE_FOLDER", tmp_path)
    assert (choose_runtime("auto"), len(chosen_devices(RuntimeConfig()))) == ("om", 12)
    monkeypatch.setenv("ASCEND_RT_VISIBLE_DEVICES", "4,11")
    assert chosen_devices(RuntimeConfig()) == [0, 1]
    with pytest.raises(SetupError, match="sees 2 NPUs"):
        chosen_devices(RuntimeConfig(devices="4"))
