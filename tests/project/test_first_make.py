"""`make` and `pip install` in a fresh clone, also on a machine whose only Python is too new."""

import os
import shutil
import subprocess

import pytest
from packaging.requirements import Requirement

from ocrtet_document.source import in_memory_file
from support.places import ROOT, need


@pytest.fixture
def make(tmp_path):
    """Runs it in an empty checkout. PATH has a few of the shell's tools, and those named."""
    checkout, path = tmp_path / "check out", tmp_path / "bin"
    shutil.copytree(ROOT / "scripts", checkout / "scripts")
    shutil.copy(ROOT / "Makefile", checkout)
    path.mkdir()
    (path / "python3").write_text("#!/bin/sh\nexit 1\n")  # it fails the check, and has no pip
    (path / "python3").chmod(0o755)

    def run(*tools):
        for tool in ("make", "sh", "rm", "touch", *tools):
            (path / tool).symlink_to(need(shutil.which(tool), tool))
        env = {k: v for k, v in os.environ.items() if not k.startswith(("MAKE", "PYTHON"))}
        command, env["PATH"] = ["make", ".venv/.made"], str(path)
        return subprocess.run(command, cwd=checkout, env=env, capture_output=True, text=True)

    return checkout, run


@pytest.mark.slow
def test_it_gets_a_python_that_tritons_steps_can_embed(make):
    checkout, run = make
    done = run("micromamba")
    assert done.returncode == 0, done.stderr
    facts = "import pip, sys; print(sys.version_info[:2], sys.base_prefix)"
    found = subprocess.check_output([checkout / ".venv/bin/python", "-c", facts], text=True)
    assert found == f"(3, 12) {checkout}/.tools/python\n"
    assert (checkout / ".tools/python/lib/libpython3.12.so.1.0").exists()


def test_with_no_way_to_get_one_it_says_what_to_install(make):
    checkout, run = make
    done = run()
    assert done.returncode and "Install uv, micromamba or Python 3.12" in done.stderr
    assert not (checkout / ".venv").exists()


@pytest.mark.slow
def test_an_older_pip_on_python_3_13_stops_before_it_turns_to_the_dependencies(tmp_path):
    create = [need(shutil.which("micromamba"), "micromamba"), "create", "-qy", "-c", "conda-forge"]
    subprocess.run([*create, "-p", tmp_path / "python", "python=3.13", "pip=24.3.1"], check=True)
    install = [tmp_path / "python/bin/python", "-m", "pip", "install", "--dry-run", ROOT]
    done = subprocess.run([*install, "--only-binary=numpy"], capture_output=True, text=True)
    assert done.returncode and "needs Python 3.10, 3.11 or 3.12, and this is 3.13" in done.stderr
    assert "Collecting" not in done.stdout


@pytest.mark.parametrize("lock", ["requirements.txt", "requirements-dev.txt"])
def test_python_3_10_on_arm_gets_a_gevent_that_has_a_wheel(lock):
    machine = {"python_version": "3.10", "python_full_version": "3.10.12", "platform_machine": "aarch64"}  # fmt: skip
    pins = map(Requirement, (ROOT / lock).read_text().splitlines())
    (gevent,) = (pin for pin in pins if pin.name == "gevent" and pin.marker.evaluate(machine))
    assert gevent.specifier.contains("25.9.1")  # the last with one


def test_the_arguments_for_pytest_do_not_reach_a_make_that_a_test_runs(tmp_path):
    shutil.copy(ROOT / "Makefile", tmp_path)
    made = ["--old-file=.venv/.runtime", "--old-file=.venv/.dev"]
    python = tmp_path / ".venv/bin/python"
    python.parent.mkdir(parents=True)
    python.write_text(f'#!/bin/sh\n[ "$2" != pytest ] || make --dry-run {made[0]} serve\n')
    python.chmod(0o755)
    command = [need(shutil.which("make"), "make"), *made, "test", "ARGS=-x tests/ocr"]
    said = subprocess.check_output(command, cwd=tmp_path, text=True)
    assert 'pytest -m "not slow" -x tests/ocr' in said and "ocrtet serve \n" in said


def test_uploads_need_nothing_that_conda_forges_python_lacks(monkeypatch):
    monkeypatch.delattr(os, "memfd_create", raising=False)
    with in_memory_file() as path:
        path.write_bytes(b"a scan")
        assert subprocess.check_output(["cat", path]) == b"a scan"
        assert not os.get_inheritable(int(path.name))
