"""Call the PDF writer with a result that is made up, and look into what it wrote."""

import io
import math
import os
import re
import subprocess

import numpy as np
import pikepdf
import pypdfium2 as pdfium

from ocrtet_client import Line, Page, Word
from ocrtet_client.exports import WarningTally
from ocrtet_document.export.options import PdfOptions
from ocrtet_document.export.searchable import searchable_pdf
from ocrtet_document.pages import indexed
from ocrtet_document.source import Source, in_memory_file
from support.places import tool


def line_of(text, x=72, y=80, height=14, degrees=0, **more):
    """By default it lies on what `pdfs.text` writes by default."""
    turn = math.radians(degrees)
    matrix = np.array([[math.cos(turn), math.sin(turn)], [-math.sin(turn), math.cos(turn)]])

    def box(start, end):
        left, right = (x + 0.5 * height * n for n in (start, end))
        corners = [(left, y), (right, y), (right, y + height), (left, y + height)]
        return (corners @ matrix).round().astype(int).tolist()

    starts = np.cumsum([0, *(len(word) + 1 for word in text.split())])
    words = [Word(text=w, confidence=1, box=box(n, n + len(w))) for w, n in zip(text.split(), starts, strict=False)]  # fmt: skip
    return Line(text=text, box=box(0, len(text)), words=words, **{"confidence": 1, "block": 0, **more})  # fmt: skip


def page_of(*lines, size=(612, 792), **more):
    facts = {"number": 1, "dpi": 72, "angle": 0, "text": "", **more}
    return Page(width=size[0], height=size[1], lines=list(lines), **facts)


def written(data, pages, password=None, tally=None, **options):
    """The PDF, and the codes of its warnings. `pages` is one page or a list."""
    with in_memory_file() as path:
        path.write_bytes(data)
        source, tally = indexed(Source(path, password, 10**7)), tally or WarningTally()
        pages = pages if isinstance(pages, list) else [pages]
        return searchable_pdf(source, pages, PdfOptions(**options), tally), list(tally.by_code)


def text_in(pdf, index=0):
    return " ".join(pdfium.PdfDocument(pdf)[index].get_textpage().get_text_range().split())


def look_of(pdf, password=None, index=0, scale=1):
    page = pdfium.PdfDocument(pdf, password)[index]
    return np.asarray(page.render(scale=scale).to_pil().convert("RGB"), int)


def opened(pdf, password=""):
    return pikepdf.open(io.BytesIO(pdf), password=password)


def stored_images(pdf):
    """The bytes of every image in the file, shown or not."""
    with opened(pdf) as document:
        streams = [x for x in document.objects if isinstance(x, pikepdf.Stream)]
        return [x.read_raw_bytes() for x in streams if x.get("/Subtype") == "/Image"]


def everything_in(pdf, password=""):
    """Its text, and every object's strings and streams, whether anything refers to it or not."""
    command = ["pdftotext", "-upw", password, "-", "-"]
    found = [pdf, subprocess.run(command, input=pdf, capture_output=True, check=True).stdout]
    with opened(pdf, password) as file:
        for item in file.objects:
            if isinstance(item, pikepdf.Stream) and item.get("/Subtype") != "/Image":
                found.append(item.read_bytes())
            elif isinstance(item, pikepdf.Dictionary | pikepdf.Array):
                found.append(item.unparse(resolved=True))
    return b"\n".join(found)


def standards_met(files, folder):
    """For each name, the standards that the PDF claims and that veraPDF confirms, and its report."""
    home = tool("verapdf")
    for number, pdf in enumerate(files.values()):
        (folder / f"{number}.pdf").write_bytes(pdf)
    env = os.environ | {"PATH": f"{home}/bin:{os.environ['PATH']}", "HOME": str(folder)}
    command = [home / "bin/verapdf", "--format", "text", "-v", *folder.glob("*.pdf")]
    report = subprocess.run(command, env=env, capture_output=True, text=True).stdout
    for number, name in enumerate(files):
        report = report.replace(f"{folder}/{number}.pdf", f"<{name}>")
    passed = re.findall(r"^PASS <(.*)> (\w+)", report, re.MULTILINE)
    return {name: {x for file, x in passed if file == name} for name in files}, report
