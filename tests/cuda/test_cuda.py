"""`--runtime cuda` in real Triton, over a stand-in driver. The CPU provider runs its graphs."""

import json
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from ocrtet import nvidia
from ocrtet_server.repository.add_model import ModelRequest, write_model
from running import Running
from support.drawing import png, sentences, texts_of
from support.graphs import channel_means
from support.places import FAKES, ROOT, need, ocrtet
from support.triton import infer

SAMPLE = ROOT / "gateway/ocrtet_gateway/web/sample.png"


@pytest.fixture(scope="module")
def gpu(tmp_path_factory):
    """The environment in which it has two GPUs."""
    folder = tmp_path_factory.mktemp("gpu")
    compiler = [need(shutil.which("cc"), "a C compiler"), "-shared", "-fPIC"]
    subprocess.run([*compiler, FAKES / "gpu/libcuda.c", "-o", folder / "libcuda.so.1"], check=True)
    (folder / "onnxruntime/capi").mkdir(parents=True)
    (folder / "onnxruntime/capi/libonnxruntime_providers_cuda.so").touch()
    shutil.copy(FAKES / "gpu/onnxruntime_gpu.py", folder / "onnxruntime/__init__.py")
    return {"LD_LIBRARY_PATH": folder, "PYTHONPATH": folder}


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
    assert len(re.findall(r"ocr_(detect|recognize|layout): \S+ on cuda", server.log)) == 3
    runs = [json.loads(row) for row in (tmp_path / "log").read_text().splitlines()]
    assert [1, 3, 32, 32] in [run["shape"] for run in runs]
    of_lines = [run for run in runs if run["shape"][1] == 48]
    assert {run["device"] for run in of_lines} == {0, 1}
    assert {run["shape"][0] for run in of_lines} == {1, 4, 16}
    assert all(run["plain_head"] for run in of_lines)
    sessions = {str(run["session"]) for run in runs}
    assert len({str([run["session"], run["shape"]]) for run in runs}) == len(sessions)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (
            {"CUDA_VISIBLE_DEVICES": ""},
            "sees no GPU: check nvidia-smi, and CUDA_VISIBLE_DEVICES=''",
        ),
        ({"FAKE_NO_CUDNN": 1}, "would run on the CPU. The driver runs CUDA up to 10.2"),
        ({"OCRTET_DEVICES": "0,2"}, "names GPU 2, and this process sees 2 GPUs"),
    ],
    ids=["no GPU", "no cuDNN", "no such GPU"],
)
def test_it_says_what_is_missing_and_never_takes_the_cpu(gpu, change, words):
    done = ocrtet("read", SAMPLE, "--runtime=cuda", "--instances-per-device=1", env=gpu | change)
    assert done.returncode == 1 and words in done.stderr and not done.stdout, done.stderr


@pytest.mark.skipif(len(nvidia.missing_for_cuda()) < 2, reason="needs a machine without CUDA")
@pytest.mark.parametrize("command", [["read", SAMPLE], ["doctor"]], ids=["read", "doctor"])
def test_a_plain_machine_is_told_of_the_driver_and_the_package(command):
    done = ocrtet(*command, "--runtime=cuda")
    said = done.stdout + done.stderr
    assert done.returncode == 1 and "libcuda.so.1" in said and nvidia.INSTALL in said


def test_doctor_names_the_gpus_and_reports_every_network(gpu, tmp_path):
    flags = ["--model=ppocr-v6-fast"]
    assert ocrtet("convert", "--backend=npu_ge", "--out", tmp_path, *flags).returncode == 0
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
        ("layout", "images"),
    ]
