"""What a user's step masks is gone from every output."""

import base64
import io
import json
import subprocess

import numpy as np
import pypdfium2 as pdfium
import pytest
from PIL import Image

from ocrtet_client import GrpcClient, SetupError
from ocrtet_client.formats import FORMATS
from ocrtet_server.config import RepositoryConfig
from ocrtet_server.repository.check import checked_models
from ocrtet_server.repository.models import EXTRA
from ocrtet_server.repository.new_step import write_step
from support import pdfs
from support.drawing import encoded
from support.in_process import run_ocrtet
from support.places import ROOT

ROWS = ["Invoice for March", "Write to ann.lee@example.org today", "Total 571.04"]
SECRET = "example"
BORN_DIGITAL = pdfs.pdf("".join(pdfs.text(x, y=700 - 40 * n, size=18) for n, x in enumerate(ROWS)))
STATEMENT = ROOT / "docs/statement.png"
FAILING_WIDTH = 1300  # the step in `on_page` raises on a page this wide
MASKING = ROOT / "examples/mask_contacts"


def rendered(pdf):
    return pdfium.PdfDocument(pdf)[0].render(scale=2).to_pil()


SCAN = encoded(rendered(BORN_DIGITAL), "JPEG", quality=90, dpi=(144, 144))


def assert_redacted(picture):
    """Black where the address was, and the last row as it was."""
    grey = np.asarray(picture.convert("L").resize((612, 792)))
    assert grey[120:135, 143:312].max() < 60
    assert grey[158:174, 100:160].min() < 130 < grey[158:174, 100:160].mean()


def assert_pdf_redacted(pdf):
    text = pdfium.PdfDocument(pdf)[0].get_textpage().get_text_range()
    assert SECRET not in text and "571.04" in text
    assert_redacted(rendered(pdf))


def picture_in(data):
    return Image.open(io.BytesIO(base64.b64decode(data.rpartition(",")[2])))


@pytest.mark.parametrize(
    "file", [BORN_DIGITAL, pytest.param(SCAN, marks=pytest.mark.slow)], ids=["pdf", "scan"]
)
@pytest.mark.parametrize(
    "pipeline",
    ["ocr", "ocr_structure", "ocr_classify", "on_image", "on_page", "on_quads", "on_lines", "corrected"],
)  # fmt: skip
def test_every_kind_of_step_redacts_text_and_pictures(request, extended, pipeline, file):
    if pipeline == "ocr_classify":
        request.getfixturevalue("resnet")
    reply = extended.post(file, pipeline=pipeline, preview=1000)
    (page,) = reply.json()["pages"]
    assert len(page["redactions"]) == 1 and SECRET not in reply.text and not page["warnings"]
    assert_redacted(picture_in(page["extras"]["preview"]))
    assert_redacted(
        Image.open(io.BytesIO(extended.post(file, "/picture", pipeline=pipeline).content))
    )
    assert_pdf_redacted(extended.post(file, pipeline=pipeline, format="pdf").content)
    files = {"result": reply.content, "file": file}
    assert_pdf_redacted(extended.client.post("/export?format=pdf", files=files).content)


@pytest.mark.parametrize("format", sorted(FORMATS.keys() - {"pdf", "xlsx", "csv"}))
def test_no_format_holds_the_text(extended, format):
    text = extended.post(BORN_DIGITAL, format=format).text
    assert "571.04" in text and SECRET not in text


def test_paddlex_pictures_and_direct_callers(extended, resnet):
    file = base64.b64encode(SCAN).decode()
    reply = extended.client.post("/compat/paddlex/ocr", json={"file": file}).json()
    assert_redacted(picture_in(reply["result"]["ocrResults"][0]["inputImage"]))
    reply = extended.client.post("/compat/paddlex/image-classification", json={"image": file})
    assert_redacted(picture_in(reply.json()["result"]["image"]))
    with GrpcClient(extended.grpc) as client:
        assert len(client.read(SCAN).redactions) == 1


def test_a_step_after_the_structure_leaves_no_text_in_the_cells(extended):
    with GrpcClient(extended.grpc) as client:
        page = client.read(STATEMENT, pipeline="after_structure")
    cells = [cell.text for region in page.regions for cell in region.cells or []]
    assert "[NAME] tea" in cells and "Jasmine" not in page.model_dump_json()


def test_read_writes_redacted_files(extended, tmp_path):
    (tmp_path / "in.pdf").write_bytes(BORN_DIGITAL)
    flags = "--url", extended.url, "--format", "pdf", "--out", tmp_path / "out"
    assert run_ocrtet("read", tmp_path / "in.pdf", *flags).exit_code == 0
    (written,) = (tmp_path / "out").glob("*.pdf")
    assert_pdf_redacted(written.read_bytes())
    plain = subprocess.check_output(["pdftotext", written, "-"], text=True)
    assert "Invoice for March" in plain and SECRET not in plain


def test_a_page_that_failed_was_not_masked_and_so_is_not_shown(extended):
    query = {"pipeline": "on_page", "on_error": "skip"}
    narrow, wide = (rendered(BORN_DIGITAL).resize((width, 1584)) for width in (1224, FAILING_WIDTH))
    file = encoded(narrow, "TIFF", save_all=True, append_images=[wide])
    first, second = extended.post(file, preview=500, **query).json()["pages"]
    assert "preview" in first["extras"] and "preview" not in second["extras"]
    reply = extended.post(file, format="pdf", **query)
    assert len(pdfium.PdfDocument(reply.content)) == 1
    assert "page_left_out" in reply.headers["x-ocr-warnings"]


def test_a_file_with_nothing_to_mask_stays_as_it_is(extended):
    clean = pdfs.pdf(pdfs.text("Nothing to hide here", size=18))
    assert extended.post(clean).json()["pages"][0]["redactions"] == []
    assert extended.post(clean, format="pdf").content == clean


def test_without_such_steps_there_are_no_redactions(server):
    assert "redactions" not in json.loads(server.post(SCAN).text)["pages"][0]


def test_a_step_that_only_corrects_or_stands_beside_gets_no_comparison(tmp_path):
    write_step("beside", tmp_path, "beside", "ocr")
    write_step("correct", tmp_path, "result", "ocr")
    config, path = RepositoryConfig(repository=[tmp_path]), tmp_path / "correct/config.pbtxt"
    assert "ocr_redactions" in checked_models(config)
    path.write_text(path.read_text() + 'parameters { key: "redacts" value { string_value: "no" } }')
    with pytest.raises(SetupError, match='redacts must be "true" or "false"'):
        checked_models(config)
    path.write_text(path.read_text().replace('"no"', '"False"'))
    assert "ocr_redactions" not in checked_models(config)


def test_two_repositories_may_not_define_one_model():
    done = run_ocrtet("check", MASKING, ROOT / "examples/barcodes")
    assert done.exit_code == 1 and "both define the model ocr" in done.stderr
    assert "To combine" in done.stderr and "barcodes/ocr" in done.stderr
    assert run_ocrtet("check", MASKING, MASKING, EXTRA).exit_code == 0


def test_the_apis_of_azure_mistral_and_docling_are_masked(extended):
    replies = []
    for model in ("read", "layout", "invoice"):
        path = f"/documentintelligence/documentModels/prebuilt-{model}:analyze"
        location = extended.post(BORN_DIGITAL, path, output="pdf").headers["Operation-Location"]
        while (reply := extended.client.get(location)).json()["status"] == "running":
            pass
        assert_pdf_redacted(extended.client.get(location.replace("?", "/pdf?")).content)
        replies.append(reply)
    body = {"document": {"document_url": base64.b64encode(BORN_DIGITAL).decode()}, "include_blocks": True}  # fmt: skip
    replies.append(extended.client.post("/compat/mistral/v1/ocr", json=body))
    pixels = np.asarray(rendered(BORN_DIGITAL).convert("RGB"))[None]
    tensor = {"name": "image", "datatype": "UINT8", "shape": pixels.shape, "parameters": {"binary_data_size": pixels.size}}  # fmt: skip
    header = json.dumps({"inputs": [tensor]}).encode()
    length = {"Inference-Header-Content-Length": str(len(header))}
    replies.append(extended.client.post("/compat/docling/v2/models/ocr/infer", content=header + pixels.tobytes(), headers=length))  # fmt: skip
    assert [(SECRET in x.text, "571.04" in x.text) for x in replies] == [(False, True)] * 5
