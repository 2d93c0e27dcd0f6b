"""Whole documents through the service: tables, headings and paragraphs, across pages too."""

import io
import json
import re
import subprocess
import sys

import lxml.html
import openpyxl
import pytest
from lxml import etree
from markdown_it import MarkdownIt
from PIL import Image

from documents import headings_of, rows_of, scan_of
from drawn.documents import RULINGS, Writer, form, glossary, invoice, paper, report, statement
from ocrtet_client import Document
from ocrtet_document.export.registry import encode_page, join_pages
from support.drawing import encoded, png
from support.pdfs import pdf, table, text
from support.places import ROOT, ocrtet

PROSE = "the board met in the harbour office to review the annual budget and the cost of"
FOOT = '<div style="font-size: 9px; margin: auto">Page <span class=pageNumber></span></div>'


def rendered(server, data, **query):
    reply = server.post(data, format="markdown", **query)
    assert reply.status_code == 200, reply.text
    return MarkdownIt("commonmark").enable("table").render(reply.text)


def texts(markup, tag):
    return [
        node.text_content().strip()
        for node in lxml.html.fromstring(f"<div>{markup}</div>").iter(tag)
    ]


def paragraph(y, *rows):
    return "".join(text(row, y=y - 15 * n) for n, row in enumerate(rows))


def drawn(kind, seed, ruling=None, **options):
    kind(page := Writer(seed, ruling), **options)
    return page


@pytest.mark.parametrize("ruling", RULINGS)
@pytest.mark.parametrize("kind", [statement, invoice, report])
def test_tables_of_every_ruling(server, printer, kind, ruling):
    page = drawn(kind, 1000 + len(ruling), ruling)
    found = rendered(server, printer(page.html))
    assert rows_of(found) == rows_of("".join(page.markup))
    assert headings_of(found) == headings_of("".join(page.markup))


@pytest.mark.parametrize("kind", [glossary, paper, form])
def test_wrapped_cells_a_table_in_a_column_and_a_chinese_form(server, printer, kind):
    page = drawn(kind, 1001, "three rules")
    assert rows_of(rendered(server, printer(page.html))) == rows_of("".join(page.markup))


@pytest.mark.parametrize(("ruling", "degrees", "turn"), [("grid", 2.5, 0), ("none", -1.5, 90)])
def test_a_skewed_scan_keeps_debit_apart_from_credit(server_v6, printer, ruling, degrees, turn):
    page = drawn(statement, 1002, ruling, rows=7)
    scan = Image.open(io.BytesIO(scan_of(printer(page.html), degrees))).rotate(turn, expand=True)
    assert rows_of(rendered(server_v6, encoded(scan))) == rows_of("".join(page.markup))


@pytest.mark.parametrize(
    "style", ["", "thead { display: table-row-group }"], ids=["header repeated", "header once"]
)
@pytest.mark.parametrize("ruling", ["grid", "none"])
def test_a_long_table_is_whole_across_pages(server, printer, ruling, style):
    page = drawn(statement, 1003, ruling, rows=130)
    page.style += style
    found = rendered(server, printer(page.html, FOOT))
    assert found.count("<table") == 1 and rows_of(found) == rows_of("".join(page.markup))
    assert "page footer: Page 3" in found and not any("Page" in x for x in texts(found, "p"))


def statement_rows(start, count):
    return [[f"{n:02}/03", f"Ferry ticket {n}", f"{n}.50" * (n % 2), f"{n}.25" * (1 - n % 2)] for n in range(start, start + count)]  # fmt: skip


@pytest.mark.parametrize("ruled", [True, False], ids=["ruled", "unruled"])
def test_a_table_that_repeats_its_header_on_the_next_page_is_one_table(server, ruled):
    header, first, second = ["Date", "Details", "Debit", "Credit"], statement_rows(1, 6), statement_rows(7, 5)  # fmt: skip
    data = pdf(*(table([header, *rows], pitch=120, ruled=ruled) for rows in (first, second)))
    found = rendered(server, data)
    rows = lxml.html.fromstring(found).iter("tr")
    assert found.count("<table") == 1
    assert [[cell.text_content() for cell in row] for row in rows] == [header, *first, *second]


def test_a_table_is_in_html_excel_hocr_and_alto(server):
    rows = [["Date", "Details", "Debit", "Credit"], *statement_rows(1, 4)]
    result = server.post(pdf(table(rows, pitch=120, ruled=True)), pipeline="ocr_structure")
    (page,) = Document.model_validate_json(result.content).pages
    html, xlsx, hocr, alto = (join_pages(x, [encode_page(x, page)]) for x in ("html", "xlsx", "hocr", "alto"))  # fmt: skip
    assert [[x.text_content() for x in row] for row in lxml.html.fromstring(html).iter("tr")] == rows  # fmt: skip
    (sheet,) = openpyxl.load_workbook(io.BytesIO(xlsx))
    assert [cell.value for cell in sheet[2]] == ["01/03", "Ferry ticket 1", 1.5, None]
    cells = [cell for row in rows for cell in row]
    in_hocr = etree.fromstring(hocr).xpath("//*[@class='ocr_table']/*")
    assert ["".join(x.itertext()).strip() for x in in_hocr] == cells
    in_alto = etree.fromstring(alto).xpath("//*[@TYPE='table']/*")
    assert [" ".join(x.xpath(".//@CONTENT")) for x in in_alto] == cells


def test_amounts_never_run_together(server, printer):
    rows = [
        ("Date", "Details", "Debit"),
        ("01/03", "Tea<br>Buns", "100<br>250"),
        ("02/03", "Rent", "700<br>300"),
        ("03/03", "Gas", "80"),
    ]
    markup = "".join("<tr>" + "".join(f"<td>{cell}" for cell in row) for row in rows)
    data = printer(
        f"<style>td {{ border: 1px solid; padding: 6px 20px; vertical-align: top }}</style><table style='border-collapse: collapse'>{markup}</table>"
    )
    found = server.post(data, format="markdown").text
    assert (
        "| Tea | 100 |" in found and "| Buns | 250 |" in found and "| Rent | 700<br>300 |" in found
    )


def test_levels_hold_across_pages_and_the_example_splits_by_them(server, tmp_path):
    body = paragraph(660, PROSE, PROSE, "the new crane.")
    data = pdf(
        text("Annual Report", size=24, font="B") + body + text("Finances", y=580, size=16, font="B") + paragraph(555, PROSE, "the quay."),
        paragraph(700, PROSE.capitalize(), "the ferry.") + text("Staff", y=640, size=16, font="B") + paragraph(615, PROSE, PROSE, "wages."),
    )  # fmt: skip
    assert re.findall(r"<h(\d)>(\w+)", rendered(server, data)) == [
        ("1", "Annual"),
        ("2", "Finances"),
        ("2", "Staff"),
    ]
    (tmp_path / "report.pdf").write_bytes(data)
    rows = subprocess.check_output(
        [
            sys.executable,
            ROOT / "examples/split_by_headings.py",
            tmp_path / "report.pdf",
            server.url,
        ]
    )
    assert [(x["headings"], x["pages"]) for x in map(json.loads, rows.splitlines())] == [
        (["Annual Report"], [1]),
        (["Annual Report", "Finances"], [1, 2]),
        (["Annual Report", "Staff"], [2]),
    ]


def test_a_paragraph_runs_over_a_page_break_and_its_running_head(server):
    head = text("Harbour Board Minutes", y=755, size=9)
    data = pdf(
        head
        + paragraph(130, f"{PROSE} well-", f"known {PROSE}", f"{PROSE} infor-")
        + text("1", 300, 40),
        head + paragraph(700, f"mation {PROSE}", "the new crane.") + text("2", 300, 40),
    )
    assert texts(rendered(server, data), "p") == [
        f"{PROSE} well-known {PROSE} {PROSE} information {PROSE} the new crane."
    ]


def test_lists_code_captions_formulas_and_footnotes(server):
    code = ["def total(rows):", "    for row in rows:", "        yield row.net * 1.2"]
    data = pdf(
        paragraph(700, PROSE, PROSE, "these things:")
        + text("1. Cranes and winches", y=645) + text("• The old one", 95, 630) + text("2. Ferries", y=615)
        + "".join(text(row, y=580 - 13 * n, size=10, font="M") for n, row in enumerate(code))
        + text("y = 2x + 1", 260, 510) + text("Figure 2. The harbour at night", y=470)
        + paragraph(430, PROSE.capitalize(), "the quay.") + text("1 See the minutes of March.", y=100, size=8)
    )  # fmt: skip
    regions = server.post(data, pipeline="ocr_structure").json()["pages"][0]["regions"]
    assert [(x["kind"], x.get("level")) for x in regions] == [
        ("paragraph", None), ("list_item", 1), ("list_item", 2), ("list_item", 1), ("code", None),
        ("formula", None), ("caption", None), ("paragraph", None), ("footnote", None),
    ]  # fmt: skip
    found = rendered(server, data)
    assert texts(found, "code") == ["\n".join(code)]
    assert lxml.html.fromstring(found).xpath("normalize-space(//ol/li/ul/li)") == "The old one"


def test_every_format_has_the_table(server, printer, tmp_path):
    page = drawn(report, 1004, "grid")
    data, rows = printer(page.html), rows_of("".join(page.markup))
    cells = [cell[0] for row in rows for cell in row]
    assert rows_of(server.post(data, format="html").text.partition("<body>")[2]) == rows
    (sheet,) = openpyxl.load_workbook(io.BytesIO(server.post(data, format="xlsx").content))
    assert sorted(map(str, sheet.merged_cells.ranges)) == ["A1:A2", "B1:C1", "D1:E1"]
    assert sheet["B3"].value == float(rows[2][1][0].replace(",", ""))
    assert server.post(data, format="csv").text.startswith(
        "\ufeffRegion,Exports,,Imports,\r\n,2023,2024,"
    )
    hocr, alto = (
        etree.fromstring(server.post(data, format=x, pipeline="ocr_structure").content)
        for x in ("hocr", "alto")
    )
    assert [
        "".join("".join(x.itertext()).split()) for x in hocr.xpath("//*[@class='ocr_table']/*")
    ] == cells
    assert ["".join(x.xpath(".//@CONTENT")) for x in alto.xpath("//*[@TYPE='table']/*")] == cells
    (tmp_path / "a.pdf").write_bytes(data)
    # In a process of its own, since the printer runs an event loop in this one.
    done = ocrtet(
        "read", tmp_path / "a.pdf", "--url", server.url, "--format", "markdown", "--draw", tmp_path
    )
    assert done.stdout == server.post(data, format="markdown").text
    assert (192, 0, 192) in [
        colour for _, colour in Image.open(tmp_path / "a.pdf.1.png").getcolors(1 << 24)
    ]


def test_plain_ocr_has_no_regions_and_a_sheet_with_no_table_says_so(server):
    data = png("some words")
    assert "regions" not in server.post(data).json()["pages"][0]
    assert server.post(data, format="markdown", pipeline="ocr").text == "some words\n"
    assert server.post(data, format="xlsx").headers["X-OCR-Warnings"] == "no_tables"
    assert server.post(pdf(""), format="markdown").text == ""
