"""`ocr_structure` beside users' own ensembles, and without its weights."""

import shutil

import pytest

from ocrtet_server.config import EngineConfig
from ocrtet_server.repository.structure import models_to_serve
from ocrtet_server.weights.catalogue import LAYOUT
from running import Running
from support.pdfs import pdf, text
from support.places import ROOT, WEIGHTS

pytestmark = pytest.mark.usefixtures("weights")


def test_a_users_mask_applies_to_a_pdfs_own_text_in_every_format():
    rows = [
        ["Name", "Address", "Due"],
        ["Ada", "ada@example.org", "12.50"],
        ["Bo", "bo@example.org", "7.25"],
        ["Cy", "cy@example.org", "3.10"],
    ]
    data = pdf(
        "".join(
            text(cell, 72 + 150 * n, 600 - 20 * row)
            for row, cells in enumerate(rows)
            for n, cell in enumerate(cells)
        )
    )
    with Running(
        "serve", "--repository", ROOT / "tests/release/stored/examples/mask_contacts"
    ) as server:
        for format in ("json", "markdown", "html", "csv", "hocr", "alto"):
            reply = (
                server.post(data, format=format, pipeline="ocr_structure").raise_for_status().text
            )
            assert "12.50" in reply and "example.org" not in reply, format
        assert "Ada,***************,12.50" in server.post(data, format="csv").text


def test_a_users_further_outputs_pass_through():
    models = models_to_serve(
        EngineConfig(
            weights_dir=WEIGHTS,
            cache_dir=WEIGHTS / "cache",
            repository=[ROOT / "examples/barcodes"],
        )
    )
    inner, outer = (
        [tensor.name for tensor in models[name].config.output] for name in ("ocr", "ocr_structure")
    )
    assert outer == inner and len(inner) == 2


def test_without_the_weights_it_starts_and_names_the_remedy(tmp_path):
    for file in WEIGHTS.glob("ch_*.onnx"):
        shutil.copy(file, tmp_path)
    with Running("serve", "--weights-dir", tmp_path) as server:
        data = pdf(text("Jasmine tea"))
        assert server.post(data, format="text").text == "Jasmine tea"
        assert "--load ocr_structure" in server.post(data, format="markdown").json()["detail"]


def test_damaged_weights_that_nobody_asked_for_stop_nothing(tmp_path, caplog):
    (tmp_path / LAYOUT.name).write_bytes(b"not a graph")
    assert "ocr_structure" not in models_to_serve(
        EngineConfig(weights_dir=tmp_path, cache_dir=tmp_path)
    )
    assert LAYOUT.name in caplog.text
