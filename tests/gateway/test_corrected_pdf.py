"""A PDF that /export writes holds the corrections and not the old text, and looks as before."""

import json

import httpx
import numpy as np
import pikepdf
import pytest

from support.corrections import added, pdftotext
from support.drawing import png
from support.pdf_writing import look_of, text_in
from support.pdfs import pdf, text

LINES = ["Please pay 15000 by Friday", "This offer is not binding", "Delete this whole line", "Send it to our address", "Kind regards"]  # fmt: skip
TYPED = ["Please pay 1500 by Friday", "This offer is binding", "", "Send it to our new head office address", "Kind regards"]  # fmt: skip


def in_a_form(document):
    page = document.pages[0]
    form = document.make_stream(page.Contents.read_bytes(), Subtype=pikepdf.Name.Form, BBox=page.MediaBox, Resources=page.Resources)  # fmt: skip
    page.Resources = pikepdf.Dictionary(XObject=pikepdf.Dictionary(X=form))
    page.Contents = document.make_stream(b"/X Do")


def turned(document):
    document.pages[0].Rotate = 90


def file_of(kind, server):
    typeset = "".join(text(line, y=700 - 24 * n) for n, line in enumerate(LINES))
    in_one_block = "BT /F 12 Tf 24 TL 72 724 Td " + " ".join(f"({line}) '" for line in LINES) + " ET"  # fmt: skip
    return {
        "an image": lambda: png(*LINES),
        "our own searchable PDF": lambda: server.post(png(*LINES), format="pdf").content,
        "born digital": lambda: pdf(typeset),
        "one text block": lambda: pdf(in_one_block),
        "in a form": lambda: pdf(typeset, change=in_a_form),
        "turned": lambda: pdf(typeset, change=turned),
    }[kind]()


def exported_pdf(server, result, file):
    files = {"result": json.dumps(result).encode(), "file": file}
    reply = httpx.post(f"{server.url}/export?format=pdf", files=files, timeout=60, trust_env=False)
    assert reply.is_success, reply.text
    return reply.content


@pytest.mark.parametrize("kind", ["an image", "our own searchable PDF", "born digital", "one text block", "in a form", "turned"])  # fmt: skip
def test_changed_deleted_and_added_words(server, kind):
    file = file_of(kind, server)
    result = server.post(file).json()
    before, (page,) = exported_pdf(server, result, file), result["pages"]
    assert [line["text"] for line in page["lines"]] == LINES
    for line, typed in zip(page["lines"], TYPED, strict=True):
        line["text"] = typed
    after = exported_pdf(server, result, file)
    assert pdftotext(after) == " ".join(filter(None, TYPED))
    assert sorted(text_in(after).split()) == sorted(" ".join(TYPED).split())
    darkness = [255 - look_of(x, scale=4).mean(axis=2) for x in (before, after)]
    assert np.abs(np.subtract(*darkness)).sum() < 0.2 * darkness[0].sum()
    assert darkness[1].sum() == pytest.approx(darkness[0].sum(), rel=0.05)


@pytest.mark.parametrize("kind", ["our own searchable PDF", "born digital"])
def test_an_added_line_is_written_however_short_and_the_rest_stays(server, kind):
    file = file_of(kind, server)
    result = server.post(file).json()
    (page,) = result["pages"]
    (_, top), (right, _), (_, bottom), _ = page["lines"][-1]["box"]
    page["lines"].append(added("Al", right + 20, top, right + 20 + bottom - top, bottom).model_dump())  # fmt: skip
    assert pdftotext(exported_pdf(server, result, file)) == " ".join([*LINES, "Al"])


def test_a_line_that_was_only_looked_at_leaves_the_file_as_it_is(server):
    file = file_of("born digital", server)
    result = server.post(file).json()
    result["pages"][0]["lines"][0]["extras"] = {"edited": True}
    assert exported_pdf(server, result, file) == file
