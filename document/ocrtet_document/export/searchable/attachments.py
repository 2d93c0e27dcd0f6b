"""Files inside a PDF, such as an electronic invoice's XML, in the form that PDF/A-3 asks for."""

from __future__ import annotations

import mimetypes
import re
from typing import Any

import pikepdf
from pikepdf import Dictionary, Name

from ocrtet_document.export.searchable.objects import dictionaries, entry, with_kids

_MEDIA_TYPE = re.compile(r"/[-\w+.]{1,60}/[-\w+.]{1,65}", re.ASCII)
_RELATIONS = ("/Source", "/Data", "/Alternative", "/Supplement")
_LONGEST_TEXT = 8000  # characters, which then fit the 32,767 bytes of a string in any script


def files_of(pdf: pikepdf.Pdf) -> list[Any]:
    """The specification of each file that is attached to the document, a page or an annotation."""
    tree = with_kids([entry(pdf.Root, "/Names", "/EmbeddedFiles")], "/Kids")
    found = [x for node in tree for x in dictionaries(node, "/Names")]
    found += dictionaries(pdf.Root, "/AF")
    for page in pdf.pages:
        found += dictionaries(page.obj, "/AF")
        found += [x.get("/FS") for x in dictionaries(page.obj, "/Annots")]
    by_content: dict[tuple[int, int], Any] = {}
    for file in found:
        if (content := _content(file)) is not None:
            by_content.setdefault(content.objgen, file)
    return list(by_content.values())


def attach(pdf: pikepdf.Pdf, files: list[Any]) -> None:
    """Replace the document's attachments with copies of these."""
    by_name: dict[str, pikepdf.Object] = {}
    for copy in (_copy(pdf, file) for file in files):
        key, number = str(copy.UF), 1
        while key in by_name:
            key, number = f"{copy.UF} ({number + 1})", number + 1
        by_name[key] = copy
    tree = pikepdf.NameTree.new(pdf)
    for key, copy in by_name.items():
        tree[key] = copy
    pdf.Root.AF = list(by_name.values())
    pdf.Root.Names = Dictionary({**pdf.Root.get("/Names", {}), "/EmbeddedFiles": tree.obj})


def _copy(pdf: pikepdf.Pdf, file: Any) -> pikepdf.Object:
    old, name = _content(file), _text(file, "/UF") or _text(file, "/F") or "attachment"
    data = old.read_bytes()
    kinds = [str(old.get("/Subtype")), f"/{mimetypes.guess_type(name)[0]}"]
    kind = next(filter(_MEDIA_TYPE.fullmatch, kinds), "/application/octet-stream")
    dates = {key: _text(old.get("/Params"), key) for key in ("/CreationDate", "/ModDate")}
    parameters = {"/Size": len(data)} | {key: date for key, date in dates.items() if date}
    content = pdf.make_stream(data, Type=Name.EmbeddedFile, Subtype=Name(kind), Params=parameters)
    relation = str(file.get("/AFRelationship"))
    copy = Dictionary(
        Type=Name.Filespec,
        F=name,
        UF=name,
        EF=Dictionary(F=content, UF=content),
        AFRelationship=Name(relation) if relation in _RELATIONS else Name.Unspecified,
    )
    if description := _text(file, "/Desc"):
        copy.Desc = description
    return pdf.make_indirect(copy)


def _content(file: Any) -> Any:
    streams = (entry(file, "/EF", key) for key in ("/UF", "/F"))
    return next((x for x in streams if isinstance(x, pikepdf.Stream)), None)


def _text(holder: Any, key: str) -> str:
    value = entry(holder, key)
    return str(value)[:_LONGEST_TEXT] if isinstance(value, pikepdf.String) else ""
