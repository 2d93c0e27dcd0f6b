"""POST /export and POST /picture, and their callers."""

import io
import json
import subprocess
import sys

import numpy as np
import openpyxl
import pikepdf
import pypdfium2 as pdfium
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree, html
from PIL import Image

from ocrtet_client import BadInput, Client
from ocrtet_client.formats import FORMATS
from ocrtet_document.export.registry import encode_page, join_pages
from ocrtet_document.export.stored import stored_pages
from support.drawing import changed, document, draw, encoded, png
from support.in_process import run_ocrtet
from support.places import ROOT, tool

STATEMENT = (ROOT / "docs/statement.png").read_bytes()


@pytest.fixture(scope="module")
def reply(server):
    return server.post(STATEMENT, pipeline="ocr_structure").content


def export(server, result, file=None, password=None, **query):
    result = result if isinstance(result, bytes) else json.dumps(result).encode()
    files = {"result": result} | ({"file": file} if file else {})
    return server.client.post(
        "/export", params=query, files=files, data={"password": password or ""}
    )


def content_of(format, data):
    if format == "pdf":
        return pdfium.PdfDocument(data)[0].get_textpage().get_text_range()
    if format == "xlsx":
        return str(list(openpyxl.load_workbook(io.BytesIO(data)).active.values))
    return data.decode()


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_is_as_from_ocr_and_nothing_is_read(server, reply, format):
    direct = server.post(STATEMENT, pipeline="ocr_structure", format=format)
    before = server.metric("pages_total")
    written = export(server, reply, STATEMENT if format == "pdf" else None, format=format)
    assert content_of(format, written.content) == content_of(format, direct.content)
    assert written.headers["content-type"] == direct.headers["content-type"]
    assert server.metric("pages_total") == before > 0
    for each in (written, direct):
        assert ("content-disposition" in each.headers) == FORMATS[format].binary


@pytest.mark.parametrize("format", FORMATS)
def test_a_changed_line_reaches_every_format(server, reply, format):
    result = json.loads(reply)
    next(x for x in result["pages"][0]["lines"] if x["text"] == "Jasmine tea")["text"] = (
        "Oolong <b> leaf"
    )
    text = content_of(format, export(server, result, STATEMENT, format=format).content)
    assert "Oolong" in text and "leaf" in text and "Jasmine" not in text and "Steamed" in text


def test_ndjson_a_bare_body_and_a_file_as_windows_saves_it(server):
    rows = server.post(document(["one page", "another"]), format="ndjson").text
    for body in (
        rows.encode(),
        rows.replace("\n", "\r\n").encode("utf-16"),
        rows.encode("utf-8-sig"),
    ):
        assert server.client.post("/export?format=text", content=body).text == "one page\fanother"


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda page: page.pop("lines"), "lines"),
        (lambda page: page.update(number=0), "number"),
        (lambda page: page.update(width=0), "width"),
        (lambda page: page["lines"][0].update(confidence=float("nan")), "page 1"),
        (lambda page: page["lines"][0].update(text="\ud800"), "page 1"),
        (lambda page: page["lines"][0].update(box=[[10**30, 0]] * 4), "box"),
        (lambda page: page["regions"][-1]["cells"][0].update(row=999_999), "cover its grid"),
        (lambda page: page["regions"][-1]["cells"].pop(1), "cover its grid"),
        (lambda page: page.update(mine=1, extras=5), "extras"),
        (lambda page: page.update(redactions=[[[10**6, 0]] * 4]), "box"),
        (lambda page: page.update(redactions=[[1, 2, 3, 4]]), "redactions"),
        (lambda page: page["regions"][-1]["cells"][0].update(row=-1), "negative"),
        (lambda page: page["regions"][-1]["cells"][0].update(column_span=2), "overlap"),
    ],
)
def test_an_invalid_result_is_refused_with_the_field_named(server, reply, change, words):
    result = json.loads(reply)
    change(result["pages"][0])
    answer = export(server, result, format="xlsx")
    assert answer.status_code == 400 and words in answer.json()["detail"]


@pytest.mark.parametrize("extras", [5, "x", [1]])
def test_odd_extras_of_a_line_or_a_word_are_kept_as_a_steps_own_key(server, reply, extras):
    result = json.loads(reply)
    line = result["pages"][0]["lines"][0]
    for record in (line, line["words"][0]):
        record.update(mine=1, extras=extras)
    line = export(server, result).json()["pages"][0]["lines"][0]
    assert line["extras"] == line["words"][0]["extras"] == {"mine": 1, "extras": extras}


def test_other_refusals(server, reply):
    two = server.post(document(["one", "two"])).content
    for answer, words in [
        (export(server, b"[" * 100_000), "not our JSON"),
        (export(server, {"pages": []}), "no pages"),
        (export(server, reply, format="pdf"), "`file`"),
        (export(server, reply, png("other"), format="pdf"), "another shape"),
        (export(server, reply, document(["other"]), format="pdf"), "another shape"),
        (export(server, two, document(["one"]), format="pdf"), "has page 2"),
        (export(server, reply, format="text", pdfa=True), "format=pdf"),
        (export(server, reply, dpi=300), "Unknown option"),
        (server.post(STATEMENT, upright=True), "format=pdf"),
    ]:
        assert answer.status_code == 400 and words in answer.json()["detail"], answer.text
    assert "PDF" in server.post(b"no picture").json()["detail"]


def places_in(value):
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    return [place for key in keys for place in [(value, key), *places_in(value[key])]]


@settings(max_examples=300)
@given(st.data())
def test_any_damage_is_refused_or_written(reply, data):
    result = json.loads(reply)
    places = places_in(result)
    names = sorted({key for _, key in places if isinstance(key, str)})
    values = st.sampled_from([None, 0, -1, 3, 10**12, "", " ", "a\nb", "table", "code", [], {}, [0], [[0, 0]] * 4])  # fmt: skip
    for name in data.draw(st.lists(st.sampled_from(names), min_size=1, max_size=2)):
        holder = data.draw(st.sampled_from([holder for holder, key in places if key == name]))
        holder[name] = data.draw(values)
    try:
        pages = list(stored_pages(json.dumps(result).encode(), 10))
    except BadInput:
        return
    for format in FORMATS.keys() - {"pdf"}:
        assert isinstance(join_pages(format, [encode_page(format, x) for x in pages]), bytes)  # fmt: skip


def test_the_client_writes_a_document_with_a_locked_file(server):
    locked = changed(document(["first page"]), encryption=pikepdf.Encryption(user="pw"))
    with Client(server.url) as client:
        result = client.read(locked, password="pw")
        result.pages[0].lines[0].text = "final page"
        assert client.export(result, "text") == b"final page"
        pdf = client.export(result, "pdf", file=locked, password="pw")
    assert pdfium.PdfDocument(pdf, "pw")[0].get_textpage().get_text_range() == "final page"


def test_a_picture_has_the_size_that_the_boxes_refer_to(server):
    scan = document(["one", "two"])
    page = server.post(scan, pages="2", dpi=150).json()["pages"][0]
    picture = Image.open(io.BytesIO(server.post(scan, "/picture", page=2, dpi=150).content))
    assert picture.size == (page["width"], page["height"])
    image = draw(["red"], ink="red")
    assert np.array_equal(Image.open(io.BytesIO(server.post(encoded(image, "BMP"), "/picture").content)), image)  # fmt: skip
    assert server.post(scan, "/picture", page=3).json()["code"] == "invalid_options"


@pytest.mark.parametrize("degrees", [0, 3, 90])
def test_hocr_has_baselines_and_alto_has_placed_spaces(server, degrees):
    image = encoded(draw(["hammer and kitchen table"]).rotate(degrees, 3, True, fillcolor="white"))
    (line,) = html.fromstring(server.post(image, format="hocr").content).find_class("ocr_line")
    facts = {name: list(map(float, rest)) for name, *rest in map(str.split, line.get("title").split(";"))}  # fmt: skip
    slope, offset = facts["baseline"]
    assert slope == pytest.approx(-np.tan(np.radians(degrees % 90)), abs=0.02) and -14 < offset < -2
    spaces = etree.fromstring(server.post(image, format="alto").content).findall(".//{*}SP")
    assert len(spaces) == 3
    for space in spaces:
        before, after = (float(x.get("HPOS")) for x in (space.getprevious(), space.getnext()))
        assert min(float(space.get(name)) for name in ("HPOS", "VPOS", "WIDTH")) >= 0
        assert degrees == 90 or before < float(space.get("HPOS")) <= after


def test_read_writes_several_formats_from_one_reading_and_notices_other_options(
    server, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.png").write_bytes(png("Total 42"))

    def pages_read(*flags):
        before = server.metric("pages_total")
        done = run_ocrtet("read", "a.png", "--out", "out", "--url", server.url, *flags)
        assert done.exit_code == 0, done.stderr
        return server.metric("pages_total") - before

    assert pages_read("--format", "text,hocr", "--format", "pdf") == 1
    assert sorted(x.name for x in (tmp_path / "out").iterdir()) == [".ocrtet-report.jsonl", "a.png.hocr", "a.png.pdf", "a.png.txt"]  # fmt: skip
    assert [pages_read(), pages_read("--force"), pages_read("--format=pdf", "--pdfa")] == [0, 1, 1]
    assert [pages_read("--characters", "0123456789", "--min-confidence=0") for _ in range(2)] == [
        1,
        0,
    ]
    assert "Total" not in (tmp_path / "out/a.png.txt").read_text()
    for flags, words in [(["--format=text,pdf"], "--out"), (["--format=docx"], "not one of"), (["--pdfa"], "--format pdf")]:  # fmt: skip
        assert words in run_ocrtet("read", "a.png", *flags).stderr


@pytest.mark.slow
def test_a_generated_client_works(server, tmp_path):
    (tmp_path / "openapi.json").write_bytes(server.client.get("/openapi.json").content)
    generate = "-m openapi_python_client generate --path openapi.json --meta none --fail-on-warning"
    env = {"PYTHONPATH": str(tool("openapi-client")), "PATH": str(ROOT / ".venv/bin")}
    done = subprocess.run([sys.executable, *generate.split()], cwd=tmp_path, env=env, capture_output=True, text=True)  # fmt: skip
    assert done.returncode == 0, done.stdout + done.stderr
    (tmp_path / "a.png").write_bytes(png("Total 42"))
    (package,) = tmp_path.glob("*_client")
    script = f"""
from {package.name} import Client, models, types
from {package.name}.api.default import ocr_ocr_post
body = next(getattr(models, x) for x in models.__all__ if x.startswith("OcrOcrPost") and x.endswith("Body"))
file = types.File(open("a.png", "rb"), "a.png")
print(ocr_ocr_post.sync(client=Client("{server.url}"), body=body(file=file)).pages[0].text)
"""
    assert (
        subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=env)
        == b"Total 42\n"
    )
