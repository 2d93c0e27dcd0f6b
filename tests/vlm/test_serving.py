"""--vlm with the real granite-docling: in Triton, and behind a real OpenAI-compatible server."""

import json
import re
import subprocess
import sys
from contextlib import contextmanager

import httpx
import pytest

from ocrtet_client import SetupError
from ocrtet_server.config import EngineConfig
from ocrtet_server.repository.structure import models_to_serve
from running import Running, free_port, wait_for
from support.pdfs import pdf, table, text
from support.places import ROOT, WEIGHTS, need, need_package

GRANITE = WEIGHTS / "granite-docling-258M"
MASKING = ROOT / "tests/release/stored/examples/mask_contacts"
PROSE = "Putting the two results together, we find that this relation holds:"
PAGE = pdf(
    text(PROSE, font="T") + text("y =", 250, 655, font="T") + text("x + 1", 275, 664, font="T") + "273 659 m 303 659 l S\n"
    + text("2k", 282, 646, font="T") + text("(4)", 440, 655, font="T") + text(PROSE, y=615, font="T")
)  # fmt: skip
URL = "http://127.0.0.1:1"


@pytest.fixture
def granite():
    need_package("transformers")
    need(GRANITE.exists(), "granite-docling: run `make extras`")
    return GRANITE


def assert_reads_the_formula(server):
    reply = server.post(PAGE, format="markdown")
    without_styles = re.sub(r"\\math(?:bf|rm)| ", "", reply.text)  # the letters are upright
    assert r"$$y=\frac{x+1}{2k}\tag{4}$$" in without_styles, server.log
    assert "X-OCR-Warnings" not in reply.headers


@pytest.mark.slow
def test_granite_in_triton(granite):
    with Running("serve", "--vlm", granite) as server:
        assert_reads_the_formula(server)
        assert "latex" not in server.post(PAGE, pipeline="ocr_structure", vlm_reads="none").text
        rows = pdf(table([["Item", "Due"], ["Tea", "4.50"], ["Buns", "2.25"], ["Jam", "3.10"]]))
        assert "Buns,2.25" in server.post(rows, format="csv", vlm_reads="tables").text


@contextmanager
def chat_server(folder):
    """It serves a copy of the model whose settings suit two cores: one tile, and a cache."""
    folder.mkdir()
    changes = {"generation_config.json": {"use_cache": True}, "preprocessor_config.json": {"do_image_splitting": False}}  # fmt: skip
    for file in filter(lambda path: path.is_file(), GRANITE.iterdir()):
        if file.name in changes:
            (folder / file.name).write_text(json.dumps(json.loads(file.read_text()) | changes[file.name]))  # fmt: skip
        else:
            (folder / file.name).symlink_to(file)
    url = f"http://127.0.0.1:{(port := free_port())}"
    command = [sys.executable, "-m", "transformers.cli.transformers", "serve", "--host=127.0.0.1", f"--port={port}", "--dtype=float32"]  # fmt: skip

    def is_up():
        assert process.poll() is None
        try:
            return httpx.get(f"{url}/health", trust_env=False).is_success
        except httpx.TransportError:
            return False

    with subprocess.Popen(command) as process:
        try:
            wait_for(is_up)
            yield url, process
        finally:
            process.kill()


@pytest.mark.slow
def test_granite_behind_a_chat_server_and_then_without_it(granite, tmp_path):
    with (
        chat_server(model := tmp_path / "granite-docling") as (url, process),
        Running("serve", "--vlm", model, "--vlm-url", url, "--vlm-key", "s3cret") as server,
    ):
        assert_reads_the_formula(server)
        assert "s3cret" not in httpx.get(f"http://{server.http}/v2/models/ocr_vlm/config", trust_env=False).raise_for_status().text  # fmt: skip
        process.kill()
        process.wait()
        reply = server.post(PAGE, format="markdown")
        assert PROSE in reply.text and reply.headers["X-OCR-Warnings"] == "formula_unread"


def test_the_option_needs_the_flag(server):
    assert "--vlm MODEL" in server.post(PAGE, vlm_reads="tables").json()["detail"]


def served(**settings):
    return models_to_serve(EngineConfig(weights_dir=WEIGHTS, cache_dir=WEIGHTS / "cache", **settings))  # fmt: skip


def test_the_model_comes_last_and_only_with_the_flag(weights):
    assert "ocr_vlm" not in served()
    models = served(vlm="m", vlm_url=URL, repository=[MASKING])
    assert [x.model_name for x in models["ocr_structure"].steps][-2:] == ["ocr_tables", "ocr_vlm"]
    with pytest.raises(SetupError, match="add --vlm MODEL"):
        served(vlm_url=URL)


def test_a_mask_that_would_come_after_the_model_is_refused(weights, tmp_path):
    (tmp_path / "mask_contacts").symlink_to(MASKING / "mask_contacts")
    (tmp_path / "late").mkdir()
    (tmp_path / "late/config.pbtxt").write_text("""
        platform: "ensemble" max_batch_size: 1
        input { name: "IMAGE" data_type: TYPE_STRING dims: [1] }
        output { name: "RESULT" data_type: TYPE_STRING dims: [1] }
        ensemble_scheduling {
          step { model_name: "ocr_structure" model_version: -1 input_map { key: "IMAGE" value: "IMAGE" } output_map { key: "RESULT" value: "READ" } }
          step { model_name: "mask_contacts" model_version: -1 input_map { key: "RESULT" value: "READ" } output_map { key: "NEW_RESULT" value: "RESULT" } }
        }""")
    assert "late" in served(repository=[tmp_path])
    with pytest.raises(SetupError, match="Move that step into the ensemble ocr"):
        served(vlm="m", vlm_url=URL, repository=[tmp_path])
