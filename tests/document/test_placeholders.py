"""XFA forms and portfolios are refused, and PDFs that only resemble them are read."""

import pikepdf
import pytest
from pikepdf import Dictionary, Name

from ocrtet_client import UnsupportedFormat
from ocrtet_document.pages import indexed
from ocrtet_document.source import Source
from support.drawing import changed
from support.pdfs import pdf, text

NOTICE, INVOICE = text("Please wait..."), text("Total 12.50")
SEEN, UNSEEN = [72, 600, 200, 620], [0, 0, 0, 0]


def form(content, needs_rendering=False, field=None):
    def change(document):
        fields = [Dictionary(Subtype=Name.Widget, FT=Name.Tx, T="a", Rect=field)] if field else []
        document.pages[0].Annots = fields = list(map(document.make_indirect, fields))
        document.Root.AcroForm = Dictionary(Fields=fields, XFA=document.make_stream(b"<xdp/>"))
        document.Root.NeedsRendering = needs_rendering

    return pdf(content, change=change)


def with_attachment(**catalogue):
    def change(document):
        document.attachments["a.pdf"] = pdf(INVOICE)
        for name, value in catalogue.items():
            document.Root[f"/{name}"] = value

    return pdf(INVOICE, change=change)


PORTFOLIO = with_attachment(Collection=Dictionary(Type=Name.Collection))
REFUSED = {
    "dynamic": (form(NOTICE, True), "XFA"),
    "with a notice of its own": (form(text("Bitte warten"), True), "XFA"),
    "certified": (form(text("Bitte warten"), True, UNSEEN), "XFA"),
    "unmarked": (form(NOTICE), "XFA"),
    "with a field on the notice": (form(NOTICE, True, SEEN), "XFA"),
    "portfolio": (PORTFOLIO, "portfolio"),
    "locked portfolio": (changed(PORTFOLIO, encryption=pikepdf.Encryption(user="pw")), "portfolio"),
}
READ = {
    "hybrid": form(INVOICE, field=SEEN),
    "hybrid that asks for rendering": form(INVOICE, True, SEEN),
    "hybrid that says to wait": form(NOTICE, field=SEEN),
    "flattened": form(INVOICE),
    "no form": pdf(NOTICE),
    "e-invoice": with_attachment(PageMode=Name.UseAttachments),
}


def pages_in(data, folder):
    (folder / "a.pdf").write_bytes(data)
    return indexed(Source(folder / "a.pdf", "pw" if b"/Encrypt" in data else None, 10**6)).count


@pytest.mark.parametrize("name", REFUSED)
def test_a_pdf_whose_pages_are_placeholders_is_refused(tmp_path, name):
    data, word = REFUSED[name]
    with pytest.raises(UnsupportedFormat, match=word):
        pages_in(data, tmp_path)


@pytest.mark.parametrize("name", READ)
def test_real_pages_are_read(tmp_path, name):
    assert pages_in(READ[name], tmp_path) == 1
