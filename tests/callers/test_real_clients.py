"""The calls that paperless-ngx, Open WebUI, Docling and others make, through their own packages."""

import io
import re

import pikepdf
import pytest
from PIL import Image

from support.drawing import draw, encoded, sentences
from support.pdf_writing import text_in
from support.pdfs import pixels_of
from support.places import ROOT

pytestmark = pytest.mark.slow
AZURE = """
        from azure.ai.documentintelligence import DocumentIntelligenceClient
        from azure.ai.documentintelligence.models import AnalyzeDocumentRequest, AnalyzeOutputOption
        from azure.core.credentials import AzureKeyCredential
        from azure.core.exceptions import HttpResponseError
        client = DocumentIntelligenceClient(URL, AzureKeyCredential("one"))
"""


def test_azure_as_paperless_calls_it(call, tmp_path):
    content, error = call(AZURE + """
        poller = client.begin_analyze_document(
            model_id="prebuilt-read", body=AnalyzeDocumentRequest(bytes_source=open("scan.pdf", "rb").read()),
            output_content_format="text", output=[AnalyzeOutputOption.PDF], content_type="application/json")
        poller.wait()
        id = poller.details["operation_id"]
        open("out.pdf", "wb").writelines(client.get_analyze_result_pdf(model_id="prebuilt-read", result_id=id))
        client.delete_analyze_result("prebuilt-read", id)
        try:
            list(client.get_analyze_result_pdf("prebuilt-read", id))
        except HttpResponseError as error:
            report(poller.result().content, type(error).__name__)
    """)  # fmt: skip
    assert (content, error) == ("first page\nsecond page", "ResourceNotFoundError")
    assert text_in((tmp_path / "out.pdf").read_bytes(), 1) == "second page"


def test_azure_as_open_webui_calls_it_through_langchain(call):
    [text] = call("""
        from langchain_community.document_loaders import AzureAIDocumentIntelligenceLoader as Loader
        report(Loader(file_path="statement.png", api_endpoint=URL, api_key="one").load()[0].page_content)
    """)
    assert text.startswith("# Harbour Tea House\n\n")
    assert "<tr><td>Jasmine tea</td><td>184.50</td><td></td><td>1,065.50</td></tr>" in text


def test_azures_invoices_receipts_and_errors(call):
    found = call(AZURE + """
        def fields(model, **more):
            return client.begin_analyze_document(model, open("invoice.pdf", "rb"), **more).result().documents[0].fields
        invoice, receipt = fields("prebuilt-invoice", locale="en-US"), fields("prebuilt-receipt")
        try:
            fields("prebuilt-layout", features=["styleFont"])
        except HttpResponseError as error:
            report(invoice["InvoiceTotal"].value_currency.amount, str(invoice["InvoiceDate"].value_date),
                invoice["Items"].value_array[1].value_object["Description"].value_string,
                receipt["MerchantName"].value_string, error.error.code, "styleFont" in error.message)
    """)  # fmt: skip
    assert found == [144, "2026-03-17", "Tea pot", "Harbour Tea Ltd", "InvalidRequest", True]


def test_mistral_with_an_upload_a_signed_url_and_a_figure(call, tmp_path):
    page = draw(sentences(6), canvas=(900, 1100))
    page.paste(Image.effect_mandelbrot((600, 450), (-2, -1, 1, 1), 60).convert("RGB"), (100, 450))
    page.save(tmp_path / "figure.png")
    texts, deleted, status, markdown, [[name, start]], table = call("""
        import base64
        from mistralai.client import Mistral, errors
        client = Mistral(api_key="one", server_url=URL + "/compat/mistral")
        def read(document, **more):
            return client.ocr.process(model="mistral-ocr-latest", document=document, **more).pages
        def image(name):
            return {"type": "image_url", "image_url": "data:image/png;base64," + base64.b64encode(open(name, "rb").read()).decode()}
        file = client.files.upload(file={"file_name": "scan.pdf", "content": open("scan.pdf", "rb")}, purpose="ocr")
        pages = read({"type": "document_url", "document_url": client.files.get_signed_url(file_id=file.id).url})
        pages += read({"type": "file", "file_id": file.id}, pages=[1])
        deleted = client.files.delete(file_id=file.id).deleted
        [figure] = read(image("figure.png"), include_image_base64=True)
        [table] = read(image("statement.png"), table_format="html")
        try:
            read({"type": "file", "file_id": file.id})
        except errors.MistralError as error:
            report([(x.index, x.markdown) for x in pages], deleted, error.status_code, figure.markdown,
                [(x.id, x.image_base64[:11]) for x in figure.images], [table.markdown, table.tables[0].content, table.blocks[0].type])
    """)
    assert [(n, text.strip("# ")) for n, text in texts] == [(0, "first page"), (1, "second page"), (1, "second page")]  # fmt: skip
    assert (deleted, status, start) == (
        True,
        404,
        "data:image/",
    ) and f"![{name}]({name})" in markdown
    assert table[0].endswith("[tbl-0.html](tbl-0.html)") and "<td>184.50</td>" in table[1]
    assert table[2] == "title"


def test_doclings_ocr_stage(call):
    cells, on_blank = call("""
        import numpy as np
        from PIL import Image
        from docling_core.types.doc import BoundingBox
        from docling.datamodel.accelerator_options import AcceleratorOptions
        from docling.datamodel.pipeline_options import KserveV2OcrOptions
        from docling.models.stages.ocr.kserve_v2_ocr_model import KserveV2OcrModel
        options = KserveV2OcrOptions(url=URL + "/compat/docling", transport="http", headers={"Authorization": "Bearer one"})
        model = KserveV2OcrModel(True, None, options, AcceleratorOptions(), enable_remote_services=True)
        def cells(image):
            found = model._kserve_client.infer(inputs={"lang_type": model._lang_input, "image": model._preprocess_image(image)}, output_names=["boxes", "txts", "scores"])
            return [x.text for x in model._create_text_cells(found["boxes"], found["txts"], found["scores"], BoundingBox(l=0, t=0, r=1, b=1))]
        report(cells(Image.open("statement.png")), cells(Image.new("RGB", (200, 100), "white")))
    """)
    assert cells[0] == "Harbour Tea House" and "184.50" in cells and on_blank == []


def test_ocrmypdf_reads_turns_and_straightens_without_tesseract(call, keyed, tmp_path):
    lines = sentences(8)
    page = draw(lines, canvas=(900, 700))
    pages = [page, page.rotate(90, expand=True), page.rotate(3, Image.BICUBIC, fillcolor="white")]
    (tmp_path / "in.pdf").write_bytes(encoded(pages[0], "PDF", save_all=True, append_images=pages[1:], resolution=150))  # fmt: skip
    (status, log), (refused, why) = call("""
        import os, subprocess, sys
        def run(*flags, **env):
            command = [sys.executable, "-m", "ocrmypdf", "--plugin", "ocrtet_client.ocrmypdf", "--output-type", "pdf", *flags]
            done = subprocess.run(command, env=os.environ | env, capture_output=True, text=True)
            return done.returncode, done.stderr
        report(run("-l", "deu", "--rotate-pages", "--deskew", "--sidecar", "out.txt", "in.pdf", "out.pdf"),
            run("in.pdf", "no.pdf", OCRTET_API_KEY="wrong"))
    """)
    assert status == 0, log
    assert refused and "key" in why and not (tmp_path / "no.pdf").exists()
    written = (tmp_path / "out.pdf").read_bytes()
    for index in range(3):
        assert text_in(written, index) == " ".join(lines)
        with pikepdf.open(io.BytesIO(written)) as one:
            del one.pages[index + 1 :], one.pages[:index]
            one.save(file := io.BytesIO())
        [seen] = keyed.post(encoded(Image.fromarray(pixels_of(file.getvalue(), 150)))).json()["pages"]  # fmt: skip
        (_, left), (_, right) = seen["lines"][0]["box"][:2]
        assert seen["angle"] == 0 and abs(left - right) < 6
    assert (tmp_path / "out.txt").read_text().count(lines[0]) == 3


@pytest.mark.parametrize("framework", ["langchain_core", "llama_index"])
def test_the_manuals_recipes(call, keyed, framework):
    blocks = re.findall(r"(?ms)^```python\n(.*?)^```", (ROOT / "docs/compatibility.md").read_text())
    [recipe] = [code for code in blocks if framework in code]
    recipe = recipe.replace('"http://127.0.0.1:8080"', 'URL, api_key="one"')
    found = call(recipe + "report(*[(x.metadata['page'], getattr(x, 'page_content', None) or x.text) for x in documents])")  # fmt: skip
    assert [(n, text.strip("# \n")) for n, text in found] == [(1, "first page"), (2, "second page")]
