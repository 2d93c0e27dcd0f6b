"""The three APIs over plain HTTP: spans, keys, limits and refusals."""

import base64
import html
import re

import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from ocrtet_gateway.api.azure.options import ResultId
from ocrtet_gateway.api.azure.result import AnalyzeResult
from support.drawing import png
from support.invoices import INVOICE
from support.pdfs import pdf, table
from support.typed import typed_page

MODELS, MISTRAL = "/documentintelligence/documentModels", "/compat/mistral/v1"
UNITS = {
    "unicodeCodePoint": list,
    "textElements": lambda text: regex.findall(r"\X", text),
    "utf16CodeUnit": lambda text: [x for c in text for x in [c, ""][: 1 + (ord(c) > 0xFFFF)]],
}
WORDS = st.sampled_from(["plain", "𠮷田", "e\u0301te\u0301", "किताब", "👩‍💻", "<b>", "*x*", "1.", "#", "$5", "a&amp;b", "-->", "[a](b)", "\\"])  # fmt: skip
PAGES = st.lists(st.lists(st.lists(WORDS, min_size=1, max_size=4).map(" ".join), max_size=3), min_size=1, max_size=3)  # fmt: skip
PICTURE = {"type": "image_url", "image_url": {"url": base64.b64encode(png("some words")).decode()}}


def text_at(result, span):
    units = UNITS[result["stringIndexType"]](result["content"])
    return "".join(units[span["offset"] : span["offset"] + span["length"]])


def analyzed(gateway, data, model, **query):
    started = gateway.post(data, f"{MODELS}/{model}:analyze", **query).raise_for_status()
    while (reply := gateway.client.get(started.headers["Operation-Location"]).json())["status"] == "running":  # fmt: skip
        pass
    return reply


@given(PAGES, st.sampled_from(list(UNITS)), st.sampled_from(["text", "markdown"]))
def test_every_words_span_holds_it_and_no_word_becomes_markup(pages, index, format):
    builder = AnalyzeResult("m", ResultId.parse(f"0-{format}-{index}-pixel"), False)
    for number, lines in enumerate(pages, 1):
        builder.add(typed_page("\n".join(lines), number))
    result = builder.whole()
    words = [word for page in result["pages"] for word in page["words"]]
    assert [x["content"] for x in words] == [x for lines in pages for line in lines for x in line.split()]  # fmt: skip
    for word in words:
        text = text_at(result, word["span"])
        assert (re.sub(r"\\(.)", r"\1", text) if format == "markdown" else text) == word["content"]
    if format == "markdown":
        shown = re.sub("</?p>|<!-- PageBreak -->", " ", MarkdownIt().render(result["content"]))
        assert "<" not in shown and html.unescape(shown).split() == [x["content"] for x in words]


@pytest.mark.parametrize("format", ["text", "markdown"])
def test_cells_marks_and_inches(keyed, format):
    boxes = "222 599 11 11 re 372 599 11 11 re S 222 599 m 233 610 l 222 610 m 233 599 l S"
    form = pdf(table([["Question", "Yes", "No"], ["Diabetes"], ["Weight", "61", "<5"]], ruled=True) + boxes)  # fmt: skip
    result = analyzed(keyed, form, "prebuilt-layout", outputContentFormat=format)["analyzeResult"]
    [page], [grid] = result["pages"], result["tables"]
    assert (page["unit"], page["width"], page["height"]) == ("inch", 8.5, 11)
    assert [(x["state"], text_at(result, x["span"])) for x in page["selectionMarks"]] == [("selected", "☒"), ("unselected", "☐")]  # fmt: skip
    cells = [html.unescape(text_at(result, x["spans"][0])) for x in grid["cells"]]
    assert cells == [x["content"] for x in grid["cells"]] == ["Question", "Yes", "No", "Diabetes", "☒", "☐", "Weight", "61", "<5"]  # fmt: skip


def test_a_fields_span_holds_its_print(keyed):
    result = analyzed(keyed, INVOICE, "prebuilt-invoice")["analyzeResult"]
    day = result["documents"][0]["fields"]["InvoiceDate"]
    assert [text_at(result, x) for x in day["spans"]] == [day["content"]] == ["17 March 2026"]


def test_an_analysis_belongs_to_its_key_and_is_found_behind_a_proxy(keyed):
    headers = {
        "Authorization": "",
        "Ocp-Apim-Subscription-Key": "two",
        "X-Forwarded-Proto": "https",
    }
    reply = keyed.client.post(f"{MODELS}/prebuilt-read:analyze", content=INVOICE, headers=headers)
    assert reply.headers["Operation-Location"].startswith("https://")
    location = reply.headers["Operation-Location"].replace("https", "http")
    assert keyed.client.get(location, headers=headers).status_code == 200
    assert keyed.client.get(location).json()["error"]["code"] == "NotFound"
    wrong = keyed.client.get(location, headers={"Ocp-Apim-Subscription-Key": "three"})
    assert wrong.status_code == 401 and "Ocp-Apim" in wrong.json()["error"]["message"]


def test_an_analysis_that_fails_says_why(keyed):
    reply = analyzed(keyed, INVOICE, "prebuilt-read", pages="7")
    assert reply["status"] == "failed" and "page" in reply["error"]["message"]


@pytest.mark.parametrize(
    ("path", "body", "status", "named"),
    [
        (f"{MODELS}/prebuilt-idDocument:analyze", b"x", 404, "prebuilt-read"),
        (f"{MODELS}/prebuilt-read:analyze?queryFields=a", b"x", 400, "queryFields"),
        (f"{MODELS}/prebuilt-read:analyze?output=figures", b"x", 400, "pdf"),
        (f"{MODELS}/prebuilt-read:analyze", b"PK\3\4 a Word file", 415, "PDF"),
        (f"{MODELS}/prebuilt-read:analyze", {"urlSource": "http://127.0.0.1:1/a.pdf"}, 403, "--fetch-host"),
        (f"{MISTRAL}/ocr", {"document": {"document_url": "http://127.0.0.1:1/a.pdf"}}, 403, "--fetch-host"),
        (f"{MISTRAL}/ocr", {"document": PICTURE, "document_annotation_format": {"type": "x"}}, 400, "document_annotation_format"),
        (f"{MISTRAL}/ocr", {"document": PICTURE, "confidence_scores_granularity": "word"}, 400, "page"),
        (f"{MISTRAL}/ocr", {"document": {}}, 400, "file_id"),
        (f"{MISTRAL}/files", b"x", 400, "multipart"),
        ("/compat/docling/v2/models/ocr/infer", {"inputs": []}, 400, "use_binary_data"),
        ("/compat/paddlex/ocr", {"file": PICTURE["image_url"]["url"], "useDocUnwarping": True}, 422, "useDocUnwarping"),
    ],
)  # fmt: skip
def test_what_we_lack_is_refused_in_the_apis_own_form(keyed, path, body, status, named):
    reply = keyed.client.post(path, **{"json" if isinstance(body, dict) else "content": body})
    found = reply.json()
    error = found.get("error") or found.get("errorMsg") or found["message"]
    assert reply.status_code == status and named in str(error)


def test_an_uploaded_file_is_not_read_belongs_to_its_key_and_expires_within_a_day(keyed):
    file = keyed.client.post(f"{MISTRAL}/files", files={"file": ("a.pdf", INVOICE)}).json()
    assert file["expires_at"] - file["created_at"] == pytest.approx(86400, abs=60)
    body = {"document": {"type": "file", "file_id": file["id"]}}
    assert (
        "HT-2041" in keyed.client.post(f"{MISTRAL}/ocr", json=body).json()["pages"][0]["markdown"]
    )
    other = keyed.client.post(f"{MISTRAL}/ocr", json=body, headers={"Authorization": "Bearer two"})
    job = keyed.client.get(f"/jobs/{file['id']}").json()
    assert (other.status_code, job["status"], job["pages"]) == (404, "canceled", 0)
