"""`--runtime cuda` in real Triton, over a stand-in driver. The CPU provider runs its graphs."""

import ctypes.util
import json
import re
import shutil
import struct
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

from ocrtet.runtimes.cuda_weights import without_weights
from ocrtet.runtimes.devices import nvidia
from ocrtet.runtimes.devices.cuda_kernels import targets_in
from ocrtet.runtimes.onnxruntime import onnxruntime
from ocrtet_server.config import RuntimeConfig
from ocrtet_server.doctor.machine import check_machine
from ocrtet_server.repository.add_model import ModelRequest, write_model
from running import Running
from support.drawing import png, sentences, texts_of
from support.graphs import channel_means
from support.in_process import run_ocrtet
from support.places import FAKES, ROOT, ocrtet, python_path
from support.scoring import served_f1
from support.triton import infer

SAMPLE = ROOT / "gateway/ocrtet_gateway/web/sample.png"


# From the real packages: the CUDA version, and each kernel's architecture, kind and flags.
BUILDS = {
    "1.32": ("13.0", [(75, 2, 0x8011), (80, 2, 0x8011), (86, 2, 0x8011), (89, 2, 0x8011), (90, 2, 0x108011), (120, 2, 0x1108011)]),
    "1.26": ("12.8", [(90, 1, 0x2011), (60, 2, 0x2011), (70, 2, 0x2011), (75, 2, 0x2011), (80, 2, 0x2011), (86, 2, 0x2011), (90, 2, 0x102011)]),
}  # fmt: skip


def machine(folder, driver, cuda, kernels, cudnn=True):
    """The environment of a machine with two GPUs, and with that build of onnxruntime-gpu."""
    capi = folder / "onnxruntime/capi"
    capi.mkdir(parents=True)
    shutil.copy(FAKES / "gpu/onnxruntime_gpu.py", capi.with_name("__init__.py"))
    (capi / "build_and_package_info.py").write_text(f"cuda_version = '{cuda}'\n")
    entries = b"".join(struct.pack("<H2xIQ12xI8xQ24x", kind, 64, 8, sm, flags) for sm, kind, flags in kernels)  # fmt: skip
    fat_binary = struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entries)) + entries
    (capi / "libonnxruntime_providers_cuda.so").write_bytes(b"\x7fELF" + fat_binary)
    if cudnn:
        (folder / "nvidia/cudnn/lib").mkdir(parents=True)
        shutil.copy(driver, folder / "nvidia/cudnn/lib/libcudnn.so.9")
    return {"LD_LIBRARY_PATH": driver.parent, "PYTHONPATH": python_path(folder)}


@pytest.fixture(scope="module")
def gpu(tmp_path_factory, driver):
    return machine(tmp_path_factory.mktemp("gpu"), driver, "10.2", BUILDS["1.32"][1])


@pytest.fixture
def install(tmp_path, driver, load_driver, monkeypatch):
    """Such a machine in this process. That is enough for the checks, but runs no network."""

    def install(build, cudnn=True, **variables):
        machine(tmp_path, driver, *BUILDS[build], cudnn)
        load_driver(driver)
        monkeypatch.setattr(nvidia, "_package", lambda: tmp_path / "onnxruntime")
        for name, value in variables.items():
            monkeypatch.setenv(name, str(value))

    return install


@pytest.mark.slow
def test_every_network_runs_on_both_gpus_with_the_accelerators_head_and_batches(gpu, tmp_path):
    write_model(ModelRequest(channel_means(tmp_path / "own.onnx")), tmp_path / "models")
    flags = ["--runtime=cuda", "--instances-per-device=1", "--repository", tmp_path / "models"]
    with Running("serve", *flags, env=gpu | {"FAKE_GPU_LOG": tmp_path / "log"}) as server:
        lines = sentences(12, words=1)
        with ThreadPoolExecutor(6) as pool:
            assert [texts_of(x)[0] for x in pool.map(lambda x: server.post(png(x)), lines)] == lines
        statement = (ROOT / "docs/statement.png").read_bytes()
        assert "\nCard sales,,642.25," in server.post(statement, format="csv").text
        assert texts_of(server.post(png(*["4821"] * 14))) == ["\n".join(["4821"] * 14)]
        infer(server, "own", {"x": np.ones((1, 3, 32, 32), np.float32)})
    on_cuda = re.findall(r"ocr_(?:detect|recognize): (\S+) on cuda", server.log)
    assert sorted(on_cuda) == ["ppocr-v4", "ppocr-v4", "ppocr-v6-small"]
    runs = [json.loads(row) for row in (tmp_path / "log").read_text().splitlines()]
    for shape in ([1, 3, 32, 32], [1, 800, 608, 3]):  # the user's network, and the layout network
        assert shape in [run["shape"] for run in runs]
    of_lines = [run for run in runs if run["shape"][1] == 48]
    assert {run["device"] for run in of_lines} == {0, 1}
    assert {run["shape"][0] for run in of_lines} == {1, 4, 16}
    assert all(run["plain_head"] for run in of_lines)
    sessions = {str(run["session"]) for run in runs}
    assert len({str([run["session"], run["shape"]]) for run in runs}) == len(sessions)
    # A process has one copy of each recogniser's weights, and its sessions have none.
    assert max(run["graph_size"] for run in of_lines) < 500_000
    assert len({(run["session"][0], run["weights"]) for run in of_lines}) == 2 * 2


def test_it_reads_real_pages_as_the_cpu_does(gpu, few_pages, default_f1):
    flags = ["--runtime=cuda", "--devices=1", "--instances-per-device=2"]
    with Running("serve", *flags, env=gpu) as server:
        assert served_f1(few_pages, server) == pytest.approx(default_f1, abs=0.5)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        pytest.param({"CUDA_VISIBLE_DEVICES": ""}, "sees no GPU: check nvidia-smi, and CUDA_VISIBLE_DEVICES=''", id="no GPU"),
        pytest.param({"OCRTET_DEVICES": "0,2"}, "names GPU 2, and this process sees 2 GPUs", id="no such GPU"),
        # These two show only when Triton loads a step.
        pytest.param({"FAKE_NO_CUBLAS": 1}, "cannot load CUDA's libraries, and would run on the CPU", id="no libraries", marks=pytest.mark.slow),
        pytest.param({"FAKE_SM": 100}, "GPU 0 (Stand-in 0) has compute capability 10.0, and", id="no kernels", marks=pytest.mark.slow),
    ],
)  # fmt: skip
def test_it_says_what_is_missing_and_never_falls_back_to_the_cpu(gpu, change, words):
    done = ocrtet("read", SAMPLE, "--runtime=cuda", "--instances-per-device=1", env=gpu | change)
    assert done.returncode == 1 and words in done.stderr and not done.stdout, done.stderr


@pytest.mark.parametrize(
    ("build", "cuda", "sm", "cudnn", "words"),
    [
        ("1.32", 13000, 87, 91400, None),
        ("1.32", 13020, 120, 91400, None),
        ("1.26", 12020, 70, 91002, None),
        ("1.26", 13000, 100, 91400, None),  # from PTX
        ("1.32", 12080, 80, 91400, f"needs CUDA 13, and the driver runs CUDA up to 12.8: update the driver, or run: {nvidia.INSTALL_FOR_CUDA_12}\n"),
        ("1.26", 11080, 80, 91400, "needs CUDA 12, and the driver runs CUDA up to 11.8: update the driver\n"),
        ("1.32", 13000, 70, 91400, f"kernels only for 7.5, 8.0, 8.6, 8.9, 9.0, 12.0: choose another GPU with --devices, or run: {nvidia.INSTALL_FOR_CUDA_12}\n"),
        ("1.32", 13000, 100, 91400, "<1.27"),
        ("1.32", 13000, 121, 91400, "<1.27"),
        ("1.32", 13000, 52, 91400, "choose another GPU with --devices\n"),
        ("1.26", 13000, 70, 91100, "which cuDNN no longer supports from 9.11 on"),
    ],
)  # fmt: skip
def test_doctor_checks_that_driver_card_and_build_fit(install, capsys, build, cuda, sm, cudnn, words):  # fmt: skip
    install(build, FAKE_CUDA=cuda, FAKE_SM=sm, FAKE_CUDNN=cudnn)
    assert check_machine(RuntimeConfig(runtime="cuda")) == (words is None)
    assert (words or "ok       kernels") in capsys.readouterr().out


def test_an_old_card_that_is_not_used_does_no_harm(install):
    install("1.32", FAKE_CUDA=13000, FAKE_SM=70)
    assert check_machine(RuntimeConfig(runtime="cuda", devices="1"))


@pytest.mark.skipif(bool(ctypes.util.find_library("cudnn")), reason="needs a machine without cuDNN")
def test_without_cudnn_nothing_starts_though_a_session_would_open(install):
    install("1.32", cudnn=False, FAKE_CUDA=13000)
    done = run_ocrtet("read", SAMPLE, "--runtime=cuda")
    assert done.exit_code == 1 and f"(libcudnn.so.9) is not installed: {nvidia.INSTALL}" in done.stderr  # fmt: skip


@pytest.mark.parametrize(
    ("error", "remedy"),
    [
        ("CUDA failure 2: out of memory", "free some of its memory"),
        ("CUDA failure 999: unknown error", "`ocrtet doctor --runtime cuda` checks"),
    ],
)
def test_memory_is_blamed_only_when_it_has_run_out(gpu, error, remedy):
    done = ocrtet("doctor", "--runtime=cuda", env=gpu | {"FAKE_GPU_ERROR": error})
    assert done.returncode == 1 and f"({error}); {remedy}" in done.stderr


@pytest.mark.parametrize("kept_in", ["an initializer", "a Constant node", "an overridable input"])
def test_a_graph_computes_the_same_with_its_weights_as_inputs(kept_in):
    values = np.random.default_rng(0).normal(size=(64, 32)).astype(np.float32)
    x, w, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name, shape in (("x", [1, 64]), ("w", [64, 32]), ("y", [1, 32])))  # fmt: skip
    tensor, nodes = numpy_helper.from_array(values, "w"), [helper.make_node("MatMul", ["x", "w"], ["y"])]  # fmt: skip
    if kept_in == "a Constant node":
        graph = helper.make_graph([helper.make_node("Constant", [], ["w"], value=tensor), *nodes], "g", [x], [y])  # fmt: skip
    else:
        graph = helper.make_graph(nodes, "g", [x] if kept_in == "an initializer" else [x, w], [y], [tensor])  # fmt: skip
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 11)], ir_version=8)
    bare, weights = without_weights(model.SerializeToString())
    assert len(bare) < 200
    (sums,) = onnxruntime.InferenceSession(bare).run(None, {"x": np.ones((1, 64), np.float32), **weights})  # fmt: skip
    assert np.allclose(sums, values.sum(axis=0), atol=1e-4)


@pytest.mark.parametrize("content", [b"", b"no kernels", struct.pack("<IHHQ", 0xBA55ED50, 1, 16, 64) + bytes(64)])  # fmt: skip
def test_a_library_that_cannot_be_read_rules_out_no_gpu(tmp_path, content):
    (tmp_path / "library").write_bytes(content)
    assert targets_in(tmp_path / "library") == set()


@pytest.mark.skipif(len(nvidia.missing_for_cuda()) < 2, reason="needs a machine without CUDA")
@pytest.mark.parametrize("command", [["read", SAMPLE], ["doctor"]], ids=["read", "doctor"])
def test_a_plain_machine_is_told_of_the_driver_and_the_package(command):
    done = run_ocrtet(*command, "--runtime=cuda")
    said = done.stdout + done.stderr
    assert done.exit_code == 1 and "libcuda.so.1" in said and nvidia.INSTALL in said


@pytest.mark.slow
def test_doctor_names_the_gpus_and_reports_every_network(gpu, tmp_path):
    flags = ["--model=ppocr-v6-fast"]
    assert run_ocrtet("convert", "--backend=npu_ge", "--out", tmp_path, *flags).exit_code == 0
    manifest = json.loads((tmp_path / "manifest.json").read_text())
    for entry in manifest["networks"].values():
        entry["gears"] = entry["gears"][:2]
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    done = ocrtet("doctor", "--runtime=cuda", "--devices=1", "--weights-dir", tmp_path, env=gpu)
    assert done.returncode == 0 and "CUDA 10.2: Stand-in 0, Stand-in 1" in done.stdout
    assert re.findall(r"^(\w+) on GPU 1 +100.0% +[\d.]+ (\w+)/s$", done.stdout, re.MULTILINE) == [
        ("detector", "images"),
        ("recognizer", "lines"),
        ("quick_recognizer", "lines"),
        *((name, "images") for name in ("layout", "table_detector", "slanet", "table_structure")),
    ]


@pytest.mark.parametrize("cuda", ["12", "13", "11"])
def test_the_image_installs_the_build_that_its_argument_names(cuda):
    step = re.search(r"(?ms)^RUN (if .*?\bfi)$", (ROOT / "Dockerfile").read_text())[1]
    pip = 'pip() { [ "$1" = show ] && echo "Version: 1.32.0" || echo "$@"; };'
    env = {"RUNTIME": "cuda", "CUDA": cuda, "PATH": "/usr/bin:/bin"}
    done = subprocess.run(["sh", "-c", pip + step], env=env, capture_output=True, text=True)
    installed = re.findall(r"\S+[<=][\d.]+", done.stdout)
    advised = re.findall(r'"(.*?)"', nvidia.INSTALL_FOR_CUDA_12)
    assert installed == {"12": advised, "13": ["onnxruntime-gpu[cuda,cudnn]==1.32.0"]}.get(cuda, [])
    assert bool(done.returncode) == (cuda == "11")
