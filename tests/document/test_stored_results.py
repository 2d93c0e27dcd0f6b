"""A stored result cannot cause much work, repeat its text or pass control characters on."""

import io
import json
import unicodedata

import openpyxl
import pytest

from ocrtet_client import BadInput, ImageTooLarge
from ocrtet_client.formats import FORMATS
from ocrtet_document.export.registry import encode_page, join_pages
from ocrtet_document.export.stored import check_file, stored_pages
from ocrtet_document.pages import indexed
from ocrtet_document.source import Source
from support.pdfs import pdf

BOX = [[0, 0], [100, 0], [100, 100], [0, 100]]


def line(text):
    return {"text": text, "confidence": 1, "box": BOX, "block": 0, "words": []}


def cell(row=0, column=0, **more):
    return {"row": row, "column": column, "box": BOX, "text": "", **more}


def region(kind, lines=(), **more):
    return {"kind": kind, "box": BOX, "lines": list(lines), **more}


def table(cells, lines=()):
    return region("table", lines, cells=cells)


def page(lines=(), regions=None, **more):
    facts = {"number": 1, "width": 100, "height": 100, "dpi": None, "angle": 0, "text": ""}
    return {**facts, "lines": list(lines), "regions": regions, **more}


def written(format, *pages):
    checked = stored_pages(json.dumps({"pages": pages}).encode(), 100)
    return join_pages(format, [encode_page(format, x) for x in checked])


def warnings(codes):
    return [{"code": str(code), "detail": ""} for code in codes]


ALTERNATING = [[n, place] for place in range(500) for n in (0, 1)]
COSTLY = {
    "far row": ([page([], [table([cell(), cell(999_999)])])], "cover its grid"),
    "far column": ([page([], [table([cell(0, 9_999)])])], "cover its grid"),
    "one tall cell": ([page([], [table([cell(row_span=999_999)])])], "span far more"),
    "crossed spans": ([page([], [table([*(cell(0, n) for n in range(99)), cell(1, row_span=99, column_span=99)])])], "span far more"),
    "deep list": ([page([line("a")], [region("list_item", [0], level=10**6)])], "level"),
    "words in cells": ([page([line("a " * 20_000)], [table([cell(n) for n in range(900)], [0])])], "far more text"),
    "shredded lines": ([page([line("a " * 500)] * 2, [table([cell(words=ALTERNATING)], [0, 1])])], "too many pieces"),
    "layers of redactions": ([page(redactions=[BOX] * 101)], "cover the page"),
    "many redactions": ([page(redactions=[[[0, 0]] * 4] * 100_001)], "100,000 redactions"),
    "redactions on nothing": ([page(width=0, redactions=[[[0, 0]] * 4])], "width"),
    "codes over pages": ([page(number=n + 1, warnings=warnings(range(60 * n, 60 * n + 60))) for n in (0, 1)], "codes"),
}  # fmt: skip


@pytest.mark.parametrize("name", COSTLY)
def test_a_result_that_asks_for_much_work_is_refused(name):
    pages, words = COSTLY[name]
    with pytest.raises(BadInput, match=words):
        written("json", *pages)


@pytest.mark.parametrize("format", ["markdown", "html", "csv", "hocr", "alto"])
def test_repeated_indices_do_not_repeat_the_text(format):
    regions = [table([cell(words=[[0, 0]] * 50)], [0] * 50), region("paragraph", [0] * 50)]
    assert written(format, page([line("teapot")], regions)).count(b"teapot") == 1


def test_a_wide_table_and_a_long_one_are_not_multiplied():
    wide = page([], [table([cell(0, n) for n in range(200)])])
    long = page([], [table([cell(n) for n in range(200)])], number=2)
    assert written("html", wide, long).count(b"<td") == 400


def test_a_large_table_with_a_corrected_line_is_written_whole():
    places = [(row, column) for row in range(100) for column in range(12)]
    boxes = [[[c * 9, r * 9], [c * 9 + 9, r * 9], [c * 9 + 9, r * 9 + 9], [c * 9, r * 9 + 9]] for r, c in places]  # fmt: skip
    cells = [cell(*place, box=box) for place, box in zip(places, boxes, strict=True)]
    lines = [line(str(n)) | {"box": box} for n, box in enumerate(boxes)]
    result = written("csv", page(lines, [table(cells, range(1200))], width=900, height=900))
    assert result.decode("utf-8-sig").replace(",", " ").split() == list(map(str, range(1200)))


def test_a_result_cannot_ask_for_more_pixels_than_the_limit(tmp_path):
    (path := tmp_path / "a.pdf").write_bytes(pdf(""))
    source = indexed(Source(path, None, 10**6))
    check_file(source, {1: (612, 792)})
    with pytest.raises(ImageTooLarge):
        check_file(source, {1: (612_000, 792_000)})


@pytest.mark.parametrize("format", [name for name in FORMATS if FORMATS[name].structured] + ["hocr", "alto"])  # fmt: skip
def test_no_control_character_is_passed_on_and_no_numbers_run_together(format):
    controls = [chr(n) for n in range(0xA0) if unicodedata.category(chr(n)) == "Cc"]
    text = "".join(f"7{x}" for x in controls if x not in "\t\n") + "7"
    kinds = ["heading", "paragraph", "list_item", "code", "page_footer", "figure"]
    regions = [region(kind, [n]) for n, kind in enumerate(kinds)]
    regions += [table([cell()], [6]), table([cell(column_span=2)], [7])]
    result = written(format, page([line(text)] * 8, regions))
    if format == "xlsx":
        result = openpyxl.load_workbook(io.BytesIO(result)).active["A1"].value.encode()
    shown = result.decode().replace("\r\n", "\n")
    assert set(shown) & set(controls) <= {"\n"} and "_x00" not in shown
    assert "7\ufffd7" in shown and "77" not in shown
    if format not in ("hocr", "alto"):  # these split the text into words at white space
        assert "\ufffd7" * 9 + " 7 7" in shown  # a vertical tab and a form feed follow U+0008
