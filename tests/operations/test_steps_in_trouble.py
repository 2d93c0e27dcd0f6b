"""Steps that leak memory or log GPU errors, and steps under another Triton binary."""

import shutil
from types import SimpleNamespace

import psutil
import pytest

from ocrtet_server.launcher import stubs
from ocrtet_server.launcher.machine import PYTHON, bundled_triton
from running import Running, wait_for
from support.drawing import png, texts_of
from support.places import ROOT, ocrtet

LEAKY = """
import sys
from ocrtet import triton_model
from ocrtet_ocr.steps import Postprocess

kept = []

class Leaky(Postprocess):
    def run(self, inputs):
        if b"x_leak" in inputs["SETTINGS"].item():
            kept.append(b"x" * (400 << 20))
            print("CUDA failure 2: out of memory", file=sys.stderr)
        return super().run(inputs)

TritonPythonModel = triton_model(Leaky)
"""


@pytest.mark.slow
def test_a_step_over_its_memory_limit_is_replaced_and_no_page_is_lost(weights, tmp_path):
    step = shutil.copytree(ROOT / "model_repository/ocr_postprocess", tmp_path / "ocr_postprocess")
    (step / "1/model.py").write_text(LEAKY)
    with Running("serve", "--repository", tmp_path, "--max-step-memory", 400 << 20) as server:
        former, other = server.stub("ocr_postprocess"), server.stub("ocr_preprocess")
        with pytest.raises(psutil.TimeoutExpired):
            former.wait(4)
        assert texts_of(server.post(png("a leak"), x_leak=1)) == ["a leak"]
        wait_for(lambda: "ocr_postprocess holds" in server.log)
        while former.is_running():
            assert texts_of(server.post(png("meanwhile"))) == ["meanwhile"]
        assert server.stub("ocr_postprocess").memory_info().rss < 400 << 20 and other.is_running()
    assert [row[-29:] for row in server.log.splitlines() if "cuda" in row.lower()] == [
        "CUDA failure 2: out of memory"
    ]
    assert "restarting" not in server.log and "loading it again" not in server.log


def test_a_step_that_simply_needs_more_is_not_replaced_again_and_again():
    def holding(model, size):
        return SimpleNamespace(model=model, memory=lambda: size)

    ceilings = stubs._MemoryLimits(100)
    assert [ceilings.is_over(holding("large", n)) for n in (300, 500, 700)] == [False, False, True]
    assert [ceilings.is_over(holding("lazy", n)) for n in (10, 300)] == [False, True]
    assert [ceilings.enforce(holding("lazy", 300)) for _ in range(2)] == [True, False]
    assert [ceilings.is_over(holding("lazy", n)) for n in (500, 700)] == [False, True]


@pytest.mark.slow
def test_another_triton_must_have_a_stub_for_our_python(weights, tmp_path):
    theirs = "3.10" if PYTHON != "3.10" else "3.11"
    (backend := tmp_path / "backends/python").mkdir(parents=True)
    (binary := tmp_path / "bin/tritonserver").parent.mkdir()
    binary.write_text(f'#!/bin/sh\nexec "{bundled_triton()}/bin/tritonserver" "$@"\n')
    binary.chmod(0o755)
    for file in (bundled_triton() / "backends/python").glob("*.*"):
        (backend / file.name).symlink_to(file)
    (tmp_path / "page.png").write_bytes(png("another Triton"))

    def read_with(python):
        stub = backend / "triton_python_backend_stub"
        stub.unlink(missing_ok=True)
        stub.symlink_to(bundled_triton() / "python_backend_stubs" / python / stub.name)
        return ocrtet("read", tmp_path / "page.png", "--triton-binary", binary)

    assert f"Install ocrtet with python{theirs}" in read_with(theirs).stderr
    assert read_with(PYTHON).stdout.strip() == "another Triton"
