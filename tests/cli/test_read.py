"""`ocrtet read` against a real server."""

import json
import os

import numpy as np
import pytest
from PIL import Image

from ocrtet_cli.reading.report import REPORT
from support.drawing import document, draw, encoded, png, sentences
from support.in_process import run_ocrtet
from support.places import ocrtet


def test_a_folder_is_mirrored_and_one_bad_file_stops_nothing(server, tmp_path):
    files = {
        "a.png": png("from png"),
        "a.jpg": encoded(draw(["from jpeg"]), "JPEG"),
        "子 目录/a.pdf": document(["page one", "page two"]),
        "no suffix": png("by content"),
        "bad.png": b"oops",
        "notes.txt": b"not a picture",
    }
    scans, out = tmp_path / "scans", tmp_path / "scans/out"
    for name, data in files.items():
        (scans / name).parent.mkdir(parents=True, exist_ok=True)
        (scans / name).write_bytes(data)

    def run():
        done = run_ocrtet("read", scans, "--out", out, "--url", server.url)
        results = [p for p in out.rglob("*") if p.is_file() and p != out / REPORT]
        return done, {str(p.relative_to(out)): p.read_text() for p in results}

    done, written = run()
    assert (done.exit_code, done.stdout) == (1, "") and "bad.png: The file is not" in done.stderr
    assert written == {
        "a.png.txt": "from png\n",
        "a.jpg.txt": "from jpeg\n",
        "子 目录/a.pdf.txt": "page one\fpage two\n",
        "no suffix.txt": "by content\n",
    }
    (scans / "bad.png").unlink()
    (out / "a.png.txt").write_text("kept")
    os.utime(out / "a.jpg.txt", (0, 0))
    done, written = run()
    assert (done.exit_code, written["a.png.txt"]) == (0, "kept") and "Skipping 3" in done.stderr


def test_files_of_one_name_get_their_own_outputs(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("left", "right"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "x.png").write_bytes(png(name))
    run_ocrtet("read", "left/x.png", "right", "--out=out", "--url", server.url)
    assert [(tmp_path / f"out/{n}/x.png.txt").read_text() for n in ("left", "right")] == [
        "left\n",
        "right\n",
    ]


def test_no_private_server_is_started_if_nothing_is_left_to_do(server, tmp_path, monkeypatch):
    """The fingerprint is computed without Triton, and must equal that of a running server."""
    (image := tmp_path / "a.png").write_bytes(png("some words"))
    command = "read", image, "--out", tmp_path / "out"
    assert run_ocrtet(*command, "--url", server.url).exit_code == 0
    monkeypatch.delattr("ocrtet_server.launcher.service.with_private_server")
    done = run_ocrtet(*command, *(x for x in server.process.cmdline() if x.startswith("--load=")))
    assert done.exit_code == 0 and "Skipping 1" in done.stderr


@pytest.mark.slow
def test_a_private_server_reads_what_a_running_one_does(server, tmp_path):
    (image := tmp_path / "页 1.png").write_bytes(png(*sentences(3)))
    done = ocrtet("read", image, "--format", "json")
    assert (json.loads(done.stdout), done.stderr) == (server.post(image.read_bytes()).json(), "")


def test_standard_input_and_drawing(server, tmp_path):
    done = ocrtet(
        "read", "-", "--url", server.url, "--draw", tmp_path, input=png("piped in"), text=False
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, b"piped in\n", b"")
    drawing = np.asarray(Image.open(tmp_path / "-.1.png")).astype(int)
    assert (drawing[..., 0] - drawing[..., 1] > 100).sum() > 200  # the red box
