"""`make` on a machine whose only Python is too new."""

import os
import shutil
import subprocess

import pytest

from ocrtet_gateway.documents.source import in_memory_file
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


def test_uploads_need_nothing_that_conda_forges_python_lacks(monkeypatch):
    monkeypatch.delattr(os, "memfd_create", raising=False)
    with in_memory_file() as path:
        path.write_bytes(b"a scan")
        assert subprocess.check_output(["cat", path]) == b"a scan"
        assert not os.get_inheritable(int(path.name))
