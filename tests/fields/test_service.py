"""/extract through the real Triton, by each way in."""

import csv
import json

import openpyxl
import pytest
from pikepdf import Array, Dictionary, Name

from ocrtet_client import Client, GrpcClient
from running import Running
from support.in_process import run_ocrtet
from support.invoices import CONTENT, FIELDS, IBAN, INVOICE, XML, scanned, with_code, with_xml
from support.pdfs import pdf, table, text
from support.places import ROOT
from support.web import serving

SCHEMA = "extends: invoice\nfields:\n  order: {type: code, labels: [Order code]}\n  contact: text\n"
BOXES = "".join(f"{x} {y} 11 11 re S\n" for x in (222, 372) for y in (599, 579))
FORM = pdf(table([["Question", "Yes", "No"], ["Diabetes"], ["Allergies"]], ruled=True) + BOXES + "222 599 m 233 610 l 222 610 m 233 599 l S")  # fmt: skip


def extracted(server, data, **query):
    return server.post(data, "/extract", **query).raise_for_status().json()


def values(result, only_verified=False):
    return {name: x["value"] for name, x in result["fields"].items() if x["verified"] or not only_verified}  # fmt: skip


def codes(result):
    return [(x["code"], x.get("field")) for x in result["warnings"]]


@pytest.mark.parametrize("make", [lambda: INVOICE, scanned], ids=["digital", "scanned"])
def test_an_invoice_gives_its_fields_and_items_with_proof(server, make):
    result = extracted(server, make())
    assert (result["schema"], values(result)) == ("invoice", FIELDS)
    assert values(result, only_verified=True).keys() == {"net", "tax", "total", "iban"}
    assert [(x["description"]["value"], x["amount"]["value"], x["amount"]["verified"]) for x in result["items"]] == [("Green tea", "50.00", True), ("Tea pot", "70.00", True)]  # fmt: skip
    (x, y), width = result["fields"]["total"]["box"][0], result["pages"][0]["width"]
    assert (612 * x / width, 792 - 612 * y / width) == pytest.approx((432, 531), abs=6)


@pytest.mark.slow
def test_a_misprinted_total_stays_as_printed_after_it_is_read_again(server):
    result = extracted(server, scanned(pdf(CONTENT.replace("144.00", "149.00"))))
    assert values(result)["total"] == "149.00" and "total" not in values(result, only_verified=True)
    assert ("sum_differs", "total") in codes(result)


def test_embedded_xml_verifies_what_it_agrees_with_and_reports_the_rest(server):
    assert {"seller", "number", "total"} <= values(extracted(server, with_xml(XML)), True).keys()
    result = extracted(server, with_xml(XML.replace("144.00", "1440.00")))
    assert values(result)["total"] == "144.00" and "total" not in values(result, True)
    assert ("embedded_differs", "total") in codes(result)
    damaged = extracted(server, with_xml(XML[:300]))
    assert values(damaged) == FIELDS and len(codes(damaged)) == 1


@pytest.mark.slow
def test_a_payment_code_verifies_the_seller_and_shows_up_another_account(server):
    code = f"BCD\n002\n1\nSCT\n\nHarbour Tea Ltd\n{IBAN}\nEUR144.00"
    result = extracted(server, scanned(with_code(code)))
    assert [x["text"] for x in result["barcodes"]] == [code] and "seller" in values(result, True)
    result = extracted(server, with_code(code.replace(IBAN, "GB33BUKB20201555555555")))
    assert values(result)["iban"] == IBAN and "iban" not in values(result, True)
    assert ("embedded_differs", "iban") in codes(result)


def test_a_pdfs_own_form_field_verifies_its_print(server):
    def fill_in(document):
        look = document.make_stream(text("Ada Byron", 2, 5).encode(), Subtype=Name.Form, BBox=[0, 0, 200, 18], Resources=document.pages[0].Resources)  # fmt: skip
        field = document.make_indirect(Dictionary(Subtype=Name.Widget, FT=Name.Tx, F=4, T="name", V="Ada Byron", Rect=[160, 695, 360, 713], AP=Dictionary(N=look)))  # fmt: skip
        document.pages[0].Annots = Array([field])
        document.Root.AcroForm = Dictionary(Fields=[field])

    [pair] = extracted(server, pdf(text("Patient name:"), change=fill_in))["pairs"]
    assert (pair["label"]["value"], pair["value"]["value"], pair["value"]["verified"]) == ("Patient name", "Ada Byron", True)  # fmt: skip


@pytest.mark.parametrize("make", [lambda: FORM, lambda: scanned(FORM)], ids=["digital", "scanned"])
@pytest.mark.slow
def test_ticks_are_in_the_fields_and_in_markdown(server, make):
    ticks = [(x["label"], x["checked"]) for x in extracted(server, make())["checkboxes"]]
    assert ticks == [("Diabetes: Yes", True), ("Diabetes: No", False), ("Allergies: Yes", False), ("Allergies: No", False)]  # fmt: skip
    assert "| Diabetes | ☒ | ☐ |" in server.post(make(), format="markdown").text


@pytest.mark.slow
def test_both_clients_take_a_schema(server):
    schema = {"fields": {"order": {"type": "code", "labels": ["Order code"]}}}
    with Client(server.url) as client, GrpcClient(server.grpc) as direct:
        for each in (client, direct):
            assert each.extract(scanned(), schema=schema).fields["order"].value == "PX-77"


@pytest.mark.parametrize(("query", "named"), [({"schema": "invoce"}, "invoice"), ({"schema": "fields: {a: money}"}, "amount"), ({"format": "csv"}, "format"), ({"pipeline": "ocr_"}, "ocr_")])  # fmt: skip
def test_a_bad_request_names_its_cause(server, query, named):
    reply = server.post(INVOICE, "/extract", **query)
    assert 400 <= reply.status_code < 500 and named in reply.json()["detail"]


def test_a_folder_becomes_one_book_in_which_a_bad_file_has_its_row(server, tmp_path):
    (folder := tmp_path / "in").mkdir()
    (folder / "=a.pdf").write_bytes(INVOICE)
    (folder / "b.pdf").write_bytes(INVOICE[:200])
    (schema := tmp_path / "order.yml").write_text(SCHEMA)
    for suffix in ("xlsx", "csv", "json"):
        done = run_ocrtet("extract", folder, "--url", server.url, "--schema", schema, "--out", tmp_path / f"book.{suffix}")  # fmt: skip
        assert done.exit_code == 1 and "1 of 2 files" in done.stderr
    book = openpyxl.load_workbook(tmp_path / "book.xlsx")
    good, bad = (dict(zip([x.value for x in book["Documents"][1]], row, strict=True)) for row in book["Documents"].iter_rows(2))  # fmt: skip
    assert (good["total"].value, str(good["date"].value.date()), good["order"].value) == (144, "2026-03-17", "PX-77")  # fmt: skip
    assert good["file"].data_type == "s" and bad["error"].value
    assert (good["total"].fill.patternType, good["seller"].fill.patternType) == (None, "solid")
    assert [row[1:5] for row in book["Items"].values][1] == ("Green tea", 4, 12.5, 50)
    rows = list(csv.DictReader((tmp_path / "book.csv").read_text("utf-8-sig").splitlines()))
    assert rows[0]["total"] == "144.00" and "seller" in rows[0]["unverified"]
    assert "Tea pot" in (tmp_path / "book.items.csv").read_text()
    assert values(json.loads((tmp_path / "book.json").read_text())[0]["result"])["net"] == "120.00"


def test_a_job_gives_what_a_request_gives(server, tmp_path):
    with Client(server.url) as client:
        job = client.wait(client.submit(with_xml(XML), schema="invoice"))
        assert client.extraction(job) == client.extract(with_xml(XML), schema="invoice")
    done = run_ocrtet("jobs", "fetch", job.id, "--url", server.url, "--out", tmp_path / "book.csv")
    assert done.exit_code == 0 and "HT-2041" in (tmp_path / "book.csv").read_text()


@pytest.mark.slow
@pytest.mark.parametrize("is_masked", [False, True])
def test_a_servers_own_schema_with_a_model_that_sees_no_masked_page(weights, tmp_path, is_masked):
    """The model is a mock, which knows one answer that is on the page and one that is not."""

    def answer(path, body):
        said = "Green tea" if b"drink" in body else "Black coffee"
        reply = {"choices": [{"message": {"content": said}, "finish_reason": "stop"}]}
        return 200, {}, json.dumps(reply).encode()

    (tmp_path / "order.yml").write_text(SCHEMA + "  drink: {ask: Which drink is sold}\n  other: {ask: What else is sold}\n")  # fmt: skip
    masking = ["--repository", ROOT / "examples/mask_contacts"] * is_masked
    with (
        serving(answer, with_body=True) as (url, asked),
        Running("serve", "--schemas", tmp_path, *masking, "--vlm=m", "--vlm-url", url) as server,
    ):
        for data in (scanned(), with_code("mailto:ada@example.org"), with_xml(XML.replace("HT-2041", "ada@example.org"))):  # fmt: skip
            result = extracted(server, data, schema="order")
            assert ("ada@" in json.dumps(result)) != is_masked
            found = [values(result).get(name) for name in ("order", "drink", "other")]
            assert found == ["PX-77", None if is_masked else "Green tea", None]
    assert bool(asked) != is_masked
