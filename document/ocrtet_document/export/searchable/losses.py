"""Tell the caller what a copy lacks."""

from __future__ import annotations

import pikepdf

from ocrtet_client import PageWarning
from ocrtet_document.export.searchable import attachments, metadata, tags
from ocrtet_document.export.searchable.entries import dictionaries, entry

_ANNOTATIONS = {"/Link": "links", "/Widget": "form fields", "/FileAttachment": "attachments"}


def parts_of(pdf: pikepdf.Pdf) -> set[str]:
    """What it has beside the look and the text of its pages."""
    has = {
        "password": pdf.is_encrypted,
        "bookmarks": entry(pdf.Root, "/Outlines", "/First") is not None,
        "attachments": bool(attachments.files_of(pdf)),
        "tags": tags.is_tagged(pdf),
        "metadata": bool(metadata.facts_of(pdf)),
        "layers": "/OCProperties" in pdf.Root,
        "scripts": entry(pdf.Root, "/Names", "/JavaScript") is not None,
    }
    kinds = {
        str(x.get("/Subtype")) for page in pdf.pages for x in dictionaries(page.obj, "/Annots")
    }
    annotations = {_ANNOTATIONS.get(kind, "comments") for kind in kinds - {"/Popup"}}
    return {name for name, is_there in has.items() if is_there} | annotations


def warnings_for(copy: str, lost: set[str]) -> list[PageWarning]:
    if not lost:
        return []
    *first, last = sorted(lost)
    names = f"{', '.join(first)} and {last}" if first else last
    detail = f"The {copy} lacks the original's {names}; keep the original beside this copy."
    return [PageWarning(code="parts_left_out", detail=detail)]
