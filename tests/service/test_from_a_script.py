"""`ocrtet.read`, from a script with no main guard and no server."""

import subprocess
import sys

import psutil
import pytest

import ocrtet
from ocrtet_client import SetupError
from running import wait_for
from support.drawing import document

SCRIPT = """
import asyncio, sys
import ocrtet

async def as_in_a_notebook():
    return ocrtet.read("scan.pdf", pages="2", quality="best").text

print(ocrtet.read("scan.pdf").text.split("\\f"))
print(asyncio.run(as_in_a_notebook()))
try:
    ocrtet.read(b"no picture")
except ocrtet.BadInput as error:
    print(error.code, flush=True)
sys.stdin.read()
"""


@pytest.mark.parametrize(
    "killed", [pytest.param(False, id="ends"), pytest.param(True, id="is killed", marks=pytest.mark.slow)]
)  # fmt: skip
def test_one_server_serves_every_call_and_stops_when_the_script(tmp_path, killed):
    (tmp_path / "scan.pdf").write_bytes(document(["first page", "second page"]))
    (tmp_path / "script.py").write_text(SCRIPT)
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with psutil.Popen([sys.executable, "script.py"], cwd=tmp_path, text=True, **pipes) as script:
        printed = [script.stdout.readline().strip() for _ in range(3)]
        assert printed == ["['first page', 'second page']", "second page", "unsupported_format"]
        family = script.children(recursive=True)
        assert [process.name() for process in family].count("tritonserver") == 1
        if killed:
            script.kill()
        assert script.communicate(timeout=60) == ("", "")
    wait_for(lambda: all(not p.is_running() or p.status() == "zombie" for p in family), 20)


def test_mistakes_are_raised_with_their_remedy(tmp_path):
    with pytest.raises(FileNotFoundError):
        ocrtet.read(tmp_path / "absent.png")
    with pytest.raises(SetupError, match="choose from ppocr-v4"):
        ocrtet.read(b"x", model="v9")
    with pytest.raises(SetupError, match=r"weights_dir=.*directory"):
        ocrtet.read(b"x", weights_dir=tmp_path / "absent")
