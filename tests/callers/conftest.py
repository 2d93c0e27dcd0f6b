"""Other projects' real clients. Their pins differ from ours, so each runs in a process apart."""

import json
import os
import subprocess
import sys
from textwrap import dedent

import pytest

from running import Running
from support.drawing import document
from support.invoices import INVOICE
from support.places import ROOT, python_path, tool


@pytest.fixture(scope="package")
def keyed(server):
    with Running("gateway", "--triton", server.grpc, env={"OCRTET_API_KEY": "one two"}) as running:
        running.client.headers["Authorization"] = "Bearer one"
        yield running


@pytest.fixture
def call(keyed, tmp_path):
    """Run Python with `URL` set, and return what it passes to `report`."""
    (tmp_path / "scan.pdf").write_bytes(document(["first page", "second page"]))
    (tmp_path / "invoice.pdf").write_bytes(INVOICE)
    (tmp_path / "statement.png").symlink_to(ROOT / "docs/statement.png")
    env = {"PYTHONPATH": python_path(tool("callers")), "OCRTET_URL": keyed.url, "OCRTET_API_KEY": "one"}  # fmt: skip

    def run(code):
        head = f"import json\nURL = {keyed.url!r}\ndef report(*x): print(json.dumps(x))\n"
        command = [sys.executable, "-c", head + dedent(code)]
        done = subprocess.run(command, cwd=tmp_path, env=os.environ | env, capture_output=True, text=True)  # fmt: skip
        assert done.returncode == 0, done.stderr[-3000:]
        return json.loads(done.stdout.splitlines()[-1])

    return run
