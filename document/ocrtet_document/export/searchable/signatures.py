"""Digital signatures, which any change to the file makes invalid."""

from __future__ import annotations

from typing import Any

import pikepdf
from pikepdf import Dictionary, Name

from ocrtet_client import PageWarning, SignedDocument
from ocrtet_document.export.searchable.objects import (
    annotations_of,
    dictionaries,
    entry,
    keep_only,
    with_kids,
)

REMOVED = PageWarning(
    code="signature_broken",
    detail="The PDF was signed, and this changed copy is not: the signature was removed. Keep the "
    "original beside this copy.",
)
_ANNOTATION_KEYS = {"/Type", "/Rect", "/AP", "/F", "/P", "/OC", "/StructParent", "/Contents"}


def refusal() -> SignedDocument:
    return SignedDocument(
        "The PDF is signed, and writing this copy would break the signature; ask for another "
        "format, or give break_signature=true (--break-signature) for an unsigned copy."
    )


def is_signed(pdf: pikepdf.Pdf) -> bool:
    """Time stamps count too, and so does the signature with which Adobe unlocks form features."""
    permissions = pdf.Root.get("/Perms")
    values = list(permissions.as_dict().values()) if isinstance(permissions, Dictionary) else []
    return any(map(_is_signature, [*values, *(field.get("/V") for field in _fields(pdf))]))


def remove(pdf: pikepdf.Pdf) -> None:
    """Remove all signatures, since an invalid one looks like a forgery and is not allowed in PDF/A.

    What a signature showed on the page stays, as a stamp.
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
    keep_only(widget, _ANNOTATION_KEYS)
    widget.Subtype, widget.Contents = Name.Stamp, description


def _fields(pdf: pikepdf.Pdf) -> list[Any]:
    """The form's fields, and the annotations too, since a careless program lists only those."""

    fields = dictionaries(pdf.Root, "/AcroForm", "/Fields")
    return list(with_kids([*fields, *annotations_of(pdf)], "/Kids", "/Parent"))


def _is_signature(value: Any) -> bool:
    return entry(value, "/ByteRange") is not None
