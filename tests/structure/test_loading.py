"""`ocr_structure` beside a user's own ensembles, and without its weights."""

import io
import runpy
import zipfile
from functools import partial

import pytest

from ocrtet import StepContext, json_tensor, read_bytes
from ocrtet_client import UnknownPipeline
from ocrtet_client.formats import FORMATS
from ocrtet_document.export.registry import ExportOptions, export_stored
from ocrtet_document.source import Source
from ocrtet_ocr.redaction.step import FindRedactions
from ocrtet_server.config import EngineConfig
from ocrtet_server.repository.structure import models_to_serve
from ocrtet_server.weights.catalogue import LAYOUT
from ocrtet_structure.steps import Layout
from running import Running
from support.pdf_writing import everything_in, look_of
from support.pdfs import pdf, table
from support.places import ROOT, WEIGHTS

pytestmark = pytest.mark.usefixtures("weights")

MASKING = ROOT / "tests/release/stored/examples/mask_contacts"
ROWS = [
    ["Name", "Address", "Due"],
    ["Ada", "ada@example.org", "12.50"],
    ["Bo", "bo@example.org", "7.25"],
    ["Cy", "cy@example.org", "3.10"],
]
CONTACTS = pdf(table(ROWS))


def assert_masked_in_every_format(write):
    """`write` takes a format to the file's bytes."""
    for format in FORMATS:
        found = content_of(format, write(format))
        assert "12.50" in found and "example.org" not in found, format
    assert b"Ada,***************,12.50" in write("csv")
    before, after = (look_of(x)[181:235, 222:305] for x in (CONTACTS, write("pdf")))
    for top in (2, 22, 42):  # where each address is printed
        assert before[top : top + 10].max() == 255 and after[top : top + 10].max() == 0


def content_of(format, data):
    if format == "pdf":
        return everything_in(data).decode(errors="replace")
    if format == "xlsx":
        with zipfile.ZipFile(io.BytesIO(data)) as book:
            return b"".join(map(book.read, book.namelist())).decode().replace("12.5<", "12.50<")
    return data.decode()


def test_a_users_mask_applies_to_embedded_text_in_every_format(server, tmp_path):
    """The user's step and ours run in process here, on the result of the shared server."""
    (page,) = server.post(CONTACTS, pipeline="ocr_structure").json()["pages"]
    step = runpy.run_path(str(MASKING / "mask_contacts/1/model.py"))["MaskContacts"]()
    masked = step.run({"RESULT": json_tensor(page)})["NEW_RESULT"]
    result = FindRedactions().run({"RESULT": masked, "RESULT_BEFORE": json_tensor(page)})
    (stored := tmp_path / "result").write_bytes(read_bytes(result["NEW_RESULT"]))
    (file := tmp_path / "file").write_bytes(CONTACTS)
    source = Source(file, None, 10**7)
    assert_masked_in_every_format(lambda x: export_stored(stored, source, ExportOptions(format=x), 1)[0])  # fmt: skip


@pytest.mark.slow
def test_a_users_mask_applies_in_every_format_when_triton_runs_it():
    with Running("serve", "--repository", MASKING) as server:
        post = partial(server.post, CONTACTS, pipeline="ocr_structure")
        assert_masked_in_every_format(lambda x: post(format=x).raise_for_status().content)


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


@pytest.mark.parametrize(("load", "on_demand"), [([], "true"), (["ocr_structure"], None)])
def test_it_is_always_served_and_loads_at_the_start_only_if_asked(tmp_path, load, on_demand):
    models = models_to_serve(EngineConfig(weights_dir=tmp_path, cache_dir=tmp_path, load=load))
    assert "ocr_structure" in models and models["ocr_layout"].parameter("on_demand") == on_demand


def test_damaged_weights_stop_only_the_pages_that_need_them(tmp_path, monkeypatch, caplog):
    (tmp_path / LAYOUT.name).write_bytes(b"not a graph")
    for name in ("OCRTET_WEIGHTS_DIR", "OCRTET_CACHE_DIR"):
        monkeypatch.setenv(name, str(tmp_path))
    step = Layout(StepContext({"network": "layout", "on_demand": "true"}))
    step.warm_up()
    with pytest.raises(UnknownPipeline, match=f"could not be prepared from {LAYOUT.name}"):
        step.run({})
    assert f"{tmp_path / LAYOUT.name} is damaged" in caplog.text
