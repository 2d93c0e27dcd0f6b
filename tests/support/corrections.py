"""Send a made-up result through what /export does with it."""

import subprocess

from ocrtet_client import Line, Page
from ocrtet_client.results import box_of
from ocrtet_document.export.registry import ExportOptions, export_stored
from ocrtet_document.source import in_memory_file


def added(text, *edges):
    return Line(text=text, confidence=1, box=box_of(*edges), block=-1, words=[])


def exported(page, format):
    with in_memory_file() as path:
        path.write_text(page.model_dump_json())
        return export_stored(path, None, ExportOptions(format=format), 10)[0]


def stored(page):
    return Page.model_validate_json(exported(page, "ndjson"))


def pdftotext(pdf):
    found = subprocess.run(["pdftotext", "-layout", "-", "-"], input=pdf, capture_output=True, check=True)  # fmt: skip
    return " ".join(found.stdout.decode().split())
