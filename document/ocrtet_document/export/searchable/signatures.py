"""Digital signatures, which any change to the file makes invalid."""

from __future__ import annotations

from typing import Any

import pikepdf
from pikepdf import Dictionary, Name

from ocrtet_client import PageWarning, SignedDocument
from ocrtet_document.export.searchable.entries import dictionaries, entry, with_kids

REMOVED = PageWarning(
    code="signature_broken",
    detail="The PDF was signed, and this changed copy is not: the signature was removed. Keep the "
    "original beside this copy.",
)
_OF_ANY_ANNOTATION = {"/Type", "/Rect", "/AP", "/F", "/P", "/OC", "/StructParent", "/Contents"}


def refusal() -> SignedDocument:
    return SignedDocument(
        "The PDF is signed, and writing this copy would break the signature; ask for another "
        "format, or give break_signature=true (--break-signature) for an unsigned copy."
    )


def is_signed(pdf: pikepdf.Pdf) -> bool:
    """By a person, by a time stamp, or by Adobe to unlock a form's features."""
    permissions = pdf.Root.get("/Perms")
    values = list(permissions.as_dict().values()) if isinstance(permissions, Dictionary) else []
    return any(map(_is_signature, [*values, *(field.get("/V") for field in _fields(pdf))]))


def remove(pdf: pikepdf.Pdf) -> None:
    """A signature that no longer holds looks like a forgery, and is not allowed in PDF/A.

    What it showed on the page stays, as a stamp.
    """
    for field in [x for x in _fields(pdf) if _is_signature(x.get("/V"))]:
        for widget in [field, *dictionaries(field, "/Kids")]:
            _make_stamp(widget)
    form = pdf.Root.get("/AcroForm")
    if isinstance(form, Dictionary):
        for holder, key in [(form, "/Fields"), *((field, "/Kids") for field in _fields(pdf))]:
            if key in holder:
                kids = dictionaries(holder, key)
                holder[key] = [kid for kid in kids if kid.get("/Subtype") != Name.Stamp]
        if "/SigFlags" in form:
            del form.SigFlags
    for key in {"/Perms", "/DSS"} & set(pdf.Root.keys()):
        del pdf.Root[key]


def _make_stamp(widget: pikepdf.Object) -> None:
    description = widget.get("/Contents", widget.get("/TU", "A removed signature"))
    for key in set(widget.keys()) - _OF_ANY_ANNOTATION:
        del widget[key]
    widget.Subtype, widget.Contents = Name.Stamp, description


def _fields(pdf: pikepdf.Pdf) -> list[Any]:
    """The form's fields, and the annotations too, since a careless program lists only those."""
    annotations = [x for page in pdf.pages for x in dictionaries(page.obj, "/Annots")]
    fields = dictionaries(pdf.Root, "/AcroForm", "/Fields")
    return list(with_kids([*fields, *annotations], "/Kids", "/Parent"))


def _is_signature(value: Any) -> bool:
    return entry(value, "/ByteRange") is not None
