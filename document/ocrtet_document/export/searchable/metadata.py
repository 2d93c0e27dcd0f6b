"""A document's title, authors, dates and other metadata, as the XMP that PDF/A asks for.

It is written anew, since PDF/A wants every property declared and of its proper type.
"""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from xml.sax.saxutils import escape, quoteattr

import pikepdf
from lxml import etree
from pikepdf import Name
from pikepdf.models.metadata import decode_pdf_date, encode_pdf_date

from ocrtet_document.export.searchable.objects import entry

_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_PDFA = "http://www.aiim.org/pdfa/ns/"
_NAMESPACES = {
    "dc": "http://purl.org/dc/elements/1.1/",
    "pdf": "http://ns.adobe.com/pdf/1.3/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "pdfaid": f"{_PDFA}id/",
    "pdfaExtension": f"{_PDFA}extension/",
    "pdfaSchema": f"{_PDFA}schema#",
    "pdfaProperty": f"{_PDFA}property#",
}
# Their properties have fixed types, or claim a standard that the copy does not meet.
_STANDARD_NAMESPACES = re.compile(
    r"http://(ns\.adobe\.com/(?!pdfx/)|purl\.org/dc/|www\.w3\.org/|www\.aiim\.org/|www\.npes\.org/)"
)
_TEXT, _BY_LANGUAGE = "{}", '<rdf:Alt><rdf:li xml:lang="x-default">{}</rdf:li></rdf:Alt>'
# Each key of the /Info dictionary, with its property in XMP and that one's form.
_PROPERTIES = {
    "/Title": ("dc:title", _BY_LANGUAGE),
    "/Author": ("dc:creator", "<rdf:Seq><rdf:li>{}</rdf:li></rdf:Seq>"),
    "/Subject": ("dc:description", _BY_LANGUAGE),
    "/Keywords": ("pdf:Keywords", _TEXT),
    "/Creator": ("xmp:CreatorTool", _TEXT),
    "/CreationDate": ("xmp:CreateDate", _TEXT),
    "/ModDate": ("xmp:ModifyDate", _TEXT),
}
_NOT_IN_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_LONGEST_STRING = 32_767  # bytes; XMP has no such limit


@dataclass(frozen=True, slots=True)
class Metadata:
    standard: dict[str, str | datetime] = field(default_factory=dict)
    """The properties that /Info can hold, by their keys there."""
    others: dict[tuple[str, str], dict[str, str]] = field(default_factory=dict)
    """Other programs' plain properties, such as an electronic invoice's, by prefix and address."""

    def __bool__(self) -> bool:
        return bool(self.standard or self.others)


def claimed_part(pdf: pikepdf.Pdf) -> int | None:
    """The part of PDF/A that its metadata names."""
    part = _properties(pdf).get(_NAMESPACES["pdfaid"], ("", {}))[1].get("part")
    return int(part) if part in ("1", "2", "3", "4") else None


def metadata_of(pdf: pikepdf.Pdf) -> Metadata:
    properties, metadata = _properties(pdf), Metadata()
    for key, (name, _) in _PROPERTIES.items():
        prefix, name = name.split(":")
        in_xmp = properties.get(_NAMESPACES[prefix], ("", {}))[1].get(name, "")
        in_info = entry(pdf.trailer, "/Info", key)
        in_info = str(in_info) if isinstance(in_info, pikepdf.String) else ""
        if value := _date(in_info, in_xmp) if key.endswith("Date") else in_info or in_xmp:
            metadata.standard[key] = value
    taken = {"rdf", "x", *_NAMESPACES}
    for address, (prefix, values) in properties.items():
        if not _STANDARD_NAMESPACES.match(address) and re.fullmatch(r"\w+:[!-~]+", address):
            while prefix in taken:
                prefix += "_"
            taken.add(prefix)
            metadata.others[prefix, address] = {
                k: v for k, v in values.items() if not k.startswith("GTS_")
            }
    return metadata


def write(pdf: pikepdf.Pdf, metadata: Metadata, part: int) -> None:
    """Replace the document's metadata, and claim level B of this part of PDF/A."""
    info = {"/Producer": pikepdf.String("ocrtet")}
    items = [
        _item("pdfaid:part", str(part)),
        _item("pdfaid:conformance", "B"),
        _item("pdf:Producer", "ocrtet"),
    ]
    for key, value in metadata.standard.items():
        name, form = _PROPERTIES[key]
        items.append(_item(name, value if isinstance(value, str) else value.isoformat(), form))
        string = pikepdf.String(value if isinstance(value, str) else encode_pdf_date(value))
        if len(bytes(string)) <= _LONGEST_STRING:
            info[key] = string
    others = {space: values for space, values in metadata.others.items() if values}
    for (prefix, _), values in others.items():
        items += [_item(f"{prefix}:{name}", value) for name, value in values.items()]
    if others:
        schemas = "".join(_schema(*space, list(values)) for space, values in others.items())
        items.append(f"<pdfaExtension:schemas><rdf:Bag>{schemas}</rdf:Bag></pdfaExtension:schemas>")
    spaces = " ".join(f"xmlns:{k}={quoteattr(v)}" for k, v in [*_NAMESPACES.items(), *others])
    packet = (
        '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>\n'
        f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="{_RDF}">\n'
        f'<rdf:Description rdf:about="" {spaces}>\n{"".join(items)}</rdf:Description>\n'
        '</rdf:RDF></x:xmpmeta>\n<?xpacket end="w"?>'
    )
    pdf.trailer.Info = pdf.make_indirect(pikepdf.Dictionary(info))
    pdf.Root.Metadata = pdf.make_stream(packet.encode(), Type=Name.Metadata, Subtype=Name.XML)


def _item(name: str, value: str, form: str = _TEXT) -> str:
    return f"<{name}>{form.format(escape(_NOT_IN_XML.sub('', value)))}</{name}>\n"


def _schema(prefix: str, address: str, names: list[str]) -> str:
    """The declaration that PDF/A wants of properties that it does not know."""

    def record(kind: str, more: str = "", **values: str) -> str:
        items = "".join(_item(f"{kind}:{name}", value) for name, value in values.items())
        return f'<rdf:li rdf:parseType="Resource">{items}{more}</rdf:li>'

    properties = "".join(
        record("pdfaProperty", name=x, valueType="Text", category="external", description=x)
        for x in names
    )
    listed = f"<pdfaSchema:property><rdf:Seq>{properties}</rdf:Seq></pdfaSchema:property>"
    return record("pdfaSchema", listed, schema=prefix, namespaceURI=address, prefix=prefix)


def _properties(pdf: pikepdf.Pdf) -> dict[str, tuple[str, dict[str, str]]]:
    """By each namespace's address: its prefix, and its properties as text."""
    found: dict[str, tuple[str, dict[str, str]]] = {}
    if not isinstance(stream := pdf.Root.get("/Metadata"), pikepdf.Stream):
        return {}
    parser = etree.XMLParser(recover=True, resolve_entities=False, no_network=True)
    try:
        root = etree.fromstring(stream.read_bytes(), parser)
    except (pikepdf.PdfError, etree.XMLSyntaxError):
        return {}
    for holder in root.iterfind(f".//{{{_RDF}}}Description") if root is not None else ():
        if holder.getparent().tag != f"{{{_RDF}}}RDF":
            continue
        values = [(holder, key, value) for key, value in holder.items()]
        values += [(x, x.tag, _text_of(x)) for x in holder.iterchildren(etree.Element)]
        for element, key, value in values:
            address, _, name = key[1:].rpartition("}")
            if key.startswith("{") and value.strip():
                prefix = next((k for k, v in element.nsmap.items() if k and v == address), "other")
                found.setdefault(address, (prefix, {}))[1][name] = value.strip()
    return found


def _text_of(element: etree._Element) -> str:
    """Of a plain value, of a list, or of the first of several languages."""
    items = [x.text or "" for x in element.iterfind(f"*/{{{_RDF}}}li")]
    is_choice = element.find(f"{{{_RDF}}}Alt") is not None
    return "; ".join(filter(str.strip, items[:1] if is_choice else items)) or element.text or ""


def _date(in_info: str, in_xmp: str) -> datetime | None:
    with suppress(ValueError, TypeError):
        return decode_pdf_date(in_info)
    with suppress(ValueError):
        return datetime.fromisoformat(re.sub(r"\.\d+", "", in_xmp).replace("Z", "+00:00"))
    return None
