"""What PDF/A keeps of an original. One slow test checks all the results with veraPDF."""

import io
from datetime import datetime, timedelta, timezone

import numpy as np
import pikepdf
import pytest
from pikepdf import Dictionary, Name
from PIL import Image, ImageCms

from support import pdfs
from support.drawing import changed, draw, encoded, sentences
from support.pdf_writing import (
    line_of,
    look_of,
    opened,
    page_of,
    standards_met,
    stored_images,
    text_in,
    written,
)

SCAN = draw(sentences(12), size=20, canvas=(612, 792), paper="ivory")
SCANNED = encoded(SCAN, "PDF")
READ, STAMP = line_of("Total 98.00"), line_of("Received today", y=600)
INVOICE = b"<Invoice>571.04</Invoice>"
FACTUR_X = "urn:factur-x:pdfa:CrossIndustryDocument:invoice:1p0#"
LONG = "長い説明 " * 9000
UA_SCHEMA = """<rdf:Description rdf:about="" xmlns:pdfuaid="http://www.aiim.org/pdfua/ns/id/" pdfuaid:part="1"
xmlns:pdfaExtension="http://www.aiim.org/pdfa/ns/extension/" xmlns:pdfaSchema="http://www.aiim.org/pdfa/ns/schema#"
xmlns:pdfaProperty="http://www.aiim.org/pdfa/ns/property#"><pdfaExtension:schemas><rdf:Bag><rdf:li rdf:parseType="Resource">
<pdfaSchema:schema>UA</pdfaSchema:schema><pdfaSchema:namespaceURI>http://www.aiim.org/pdfua/ns/id/</pdfaSchema:namespaceURI>
<pdfaSchema:prefix>pdfuaid</pdfaSchema:prefix><pdfaSchema:property><rdf:Seq><rdf:li rdf:parseType="Resource">
<pdfaProperty:name>part</pdfaProperty:name><pdfaProperty:valueType>Integer</pdfaProperty:valueType>
<pdfaProperty:category>internal</pdfaProperty:category><pdfaProperty:description>Part</pdfaProperty:description>
</rdf:li></rdf:Seq></pdfaSchema:property></rdf:li></rdf:Bag></pdfaExtension:schemas></rdf:Description>"""


def describe(pdf, claims, more=""):
    title = '<dc:title><rdf:Alt><rdf:li xml:lang="x-default">Bill</rdf:li></rdf:Alt></dc:title>'
    spaces = f'xmlns:pdfaid="http://www.aiim.org/pdfa/ns/id/" xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:fx="{FACTUR_X}"'
    packet = f'<?xpacket begin="" id="W5M0MpCehiHzreSzNTczkc9d"?><x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description rdf:about="" {spaces} {claims}>{title}</rdf:Description>{more}</rdf:RDF></x:xmpmeta><?xpacket end="w"?>'
    pdf.Root.Metadata = pdf.make_stream(packet.encode(), Type=Name.Metadata, Subtype=Name.XML)


def attach(pdf):
    file = pikepdf.AttachedFileSpec(pdf, INVOICE, filename="factur-x.xml", mime_type="text/xml", mod_date="D:20240102", relationship=Name.Alternative)  # fmt: skip
    pdf.attachments["factur-x.xml"] = file
    pdf.Root.AF = [file.obj]


def born_digital(standard):
    """Tagged, with painted text in a font that it holds. `ua` may be added, as in `2a ua`."""

    def change(pdf):
        page, root = pdf.pages[0], pdf.make_indirect(Dictionary(Type=Name.StructTreeRoot))
        text = page.Contents[0].read_bytes().replace(b"3 Tr", b"0 Tr")
        page.Contents, page.StructParents = (
            pdf.make_stream(b"/H1 <</MCID 0>> BDC " + text + b" EMC"),
            0,
        )
        del page.Resources.XObject, pdf.trailer.Info
        root.K = whole = pdf.make_indirect(Dictionary(S=Name.Document, P=root))
        whole.K = pdf.make_indirect(Dictionary(S=Name.H1, P=whole, Pg=page.obj, K=0))
        root.ParentTree = Dictionary(Nums=[0, [whole.K]])
        pdf.Root.StructTreeRoot, pdf.Root.MarkInfo, pdf.Root.Lang = (
            root,
            Dictionary(Marked=True),
            "en",
        )
        pdf.Root.ViewerPreferences = Dictionary(DisplayDocTitle=True)
        profile = pdf.Root.OutputIntents[0].DestOutputProfile
        profile.write(profile.read_bytes()[:8] + b"\2" + profile.read_bytes()[9:])  # for part 1
        part, level = standard[0], standard[1:2].upper()
        claims = {"u": "", "4": 'pdfaid:part="4" pdfaid:rev="2020"'}.get(part, f'pdfaid:part="{part}" pdfaid:conformance="{level}"')  # fmt: skip
        describe(pdf, claims, UA_SCHEMA * ("ua" in standard))
        if part == "3":
            attach(pdf)

    start, _ = written(encoded(Image.new("1", (612, 792), 1)), page_of(READ), pdfa=True)
    return changed(start, change, fix_metadata_version=False, force_version="2.0" if standard == "4" else "1.4")  # fmt: skip


def tags_in(pdf):
    """Each tag under the document, with the number of glyphs that it marks."""
    with opened(pdf) as document:
        page, glyphs, number = document.pages[0], {}, None
        for operands, operator in pikepdf.parse_content_stream(page):
            number = operands[1].MCID if str(operator) == "BDC" else None if str(operator) == "EMC" else number  # fmt: skip
            if str(operator) == "Tj":
                glyphs[number] = glyphs.get(number, 0) + len(bytes(operands[0])) // 2
        owners = pikepdf.NumberTree(document.Root.StructTreeRoot.ParentTree)[page.StructParents]
        kids = document.Root.StructTreeRoot.K.K
        kids = kids if isinstance(kids, pikepdf.Array) else [kids]
        return [(str(x.S), sum(n for at, n in glyphs.items() if owners[at].objgen == x.objgen)) for x in kids]  # fmt: skip


def image_in(pdf):
    return next(iter(pdf.pages[0].Resources.XObject.values()))


def with_profile(pdf):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    image_in(pdf).ColorSpace = [Name.ICCBased, pdf.make_stream(profile, N=3)]


def with_state(**state):
    def change(pdf):
        pdf.pages[0].Resources.ExtGState = Dictionary(G=Dictionary(**state))
        pdf.pages[0].contents_add(b"/G gs /Perceptual ri\n", prepend=True)

    return change


def in_form(pdf):
    page = pdf.pages[0]
    form = page.as_form_xobject()
    form.write(form.read_bytes())
    page.Resources, page.Contents = (
        Dictionary(XObject=Dictionary(F=form)),
        pdf.make_stream(b"/F Do"),
    )


def enlarged(pdf):
    pdf.pages[0].MediaBox = [0, 0, 612 * 30, 792 * 30]
    pdf.pages[0].contents_add(b"30 0 0 30 0 0 cm\n", prepend=True)


def with_everything(pdf):
    attach(pdf)
    del pdf.Root.AF, pdf.attachments["factur-x.xml"].obj.EF.F.Subtype
    describe(pdf, 'fx:DocumentType="INVOICE"')
    pdf.docinfo.CreationDate, pdf.docinfo.ModDate = "D:20240102030405+01'00'", "no date"
    pdf.docinfo.Subject, pdf.docinfo.Author = LONG, "A & B\0"
    script = Dictionary(S=Name.JavaScript, JS="print()")
    with pdf.open_outline() as outline:
        outline.root += [pikepdf.OutlineItem(LONG, 0), pikepdf.OutlineItem("Print", action=script)]
    link = Dictionary(Subtype=Name.Link, Rect=[0, 0, 9, 9], Border=[0, 0, 0], A=Dictionary(S=Name.URI, URI="https://example.org", Next=script))  # fmt: skip
    clipped = pikepdf.AttachedFileSpec(pdf, b"notes", filename="notes")
    clip = Dictionary(Subtype=Name.FileAttachment, Rect=[0, 0, 0, 0], FS=clipped.obj)
    pdf.pages[0].Annots, pdf.pages[0].AA = [link, clip], Dictionary(O=script)
    pdf.Root.OpenAction = script


SCANS = {
    "profile": with_profile,
    "harmless state": with_state(SA=True, OPM=1, ca=1, BM=Name.Normal, SM=0.02),
    "smoothed": lambda pdf: setattr(image_in(pdf), "Interpolate", True),
    "in a form": in_form,
    "user unit": lambda pdf: setattr(pdf.pages[0], "UserUnit", 2.5),
    "huge": enlarged,
    "everything": with_everything,
    "false claim": lambda pdf: describe(pdf, 'pdfaid:part="2" pdfaid:conformance="U"'),
}
VALID = ["1a", "1b", "2a ua", "2b", "2u", "3a", "3b", "3u", "4"]


@pytest.fixture(scope="module")
def results():
    def claim(pdf):
        describe(pdf, 'pdfaid:part="2" pdfaid:conformance="B"')

    def huge_in_own_units(pdf):
        enlarged(pdf)
        pdf.pages[0].UserUnit = 2

    typed = pdfs.pdf(pdfs.text("Total 98.00"))
    sources = {name: changed(SCANNED, change, fix_metadata_version=False) for name, change in SCANS.items()}  # fmt: skip
    sources |= {name: born_digital(name) for name in [*VALID, "ua"]} | {
        "faded": changed(SCANNED, with_state(ca=0.5)),
        "huge and typed": changed(typed, huge_in_own_units),
        "tiny": changed(SCANNED, lambda pdf: setattr(pdf.pages[0], "MediaBox", [0, 0, 2, 2])),
        "version 2": changed(SCANNED, force_version="2.0"),
        "font missing": changed(typed, claim),
        "signed": changed(born_digital("2b"), pdfs.sign, fix_metadata_version=False),
    }
    page = page_of(READ, STAMP)
    return {name: (data, *written(data, page, pdfa=True, break_signature=True)) for name, data in sources.items()}  # fmt: skip


@pytest.mark.slow
def test_every_result_passes_verapdf(results, tmp_path):
    files = {name: pdf for name, (_, pdf, _) in results.items()}
    expected = {name: {name[:2] if name in VALID else "2b"} for name in files}
    files["ua without pdfa"] = written(results["ua"][0], page_of(READ, STAMP))[0]
    files["masked"] = written(results["everything"][0], page_of(READ, redactions=[READ.box]), pdfa=True)[0]  # fmt: skip
    files["masked unasked"] = written(results["3a"][0], page_of(READ, redactions=[READ.box]))[0]
    files["odd characters"] = written(
        results["2u"][0], page_of(line_of("odd\0\ufeff\ufffe", y=600))
    )[0]
    files["the false claim itself"] = results["false claim"][0]
    expected |= {"everything": {"3b"}, "2a ua": {"2a", "ua1"}, "ua without pdfa": {"ua1"}, "masked": {"2b"}, "masked unasked": {"2b"}, "odd characters": {"2u"}, "the false claim itself": set()}  # fmt: skip
    met, report = standards_met(files, tmp_path)
    assert met == expected, report


@pytest.mark.parametrize("standard", VALID)
def test_valid_pdfa_comes_back_as_it_is_or_only_gains_tagged_text(results, standard):
    data, pdf, warnings = results[standard]
    assert written(data, page_of(READ), pdfa=True) == (data, [])
    assert not warnings and not stored_images(pdf)
    assert tags_in(pdf) == [("/H1", len(READ.text)), ("/P", len(STAMP.text))]
    with opened(data) as before, opened(pdf) as after:
        assert after.Root.Metadata.read_bytes() == before.Root.Metadata.read_bytes()
        assert list(after.attachments) == list(before.attachments)


def test_a_redrawn_page_keeps_its_tags(results):
    _, pdf, warnings = results["ua"]
    assert warnings == ["page_redrawn"]
    assert tags_in(pdf) == [("/H1", len(READ.text)), ("/P", len(STAMP.text))]


@pytest.mark.parametrize("name", SCANS)
def test_a_scan_keeps_its_pixels(results, name):
    data, pdf, warnings = results[name]
    assert stored_images(pdf) == stored_images(data) and "page_redrawn" not in warnings
    assert text_in(pdf) == "Total 98.00 Received today"


def test_a_state_that_changes_the_look_is_not_dropped(results):
    data, pdf, warnings = results["faded"]
    assert warnings == ["page_redrawn"] and look_of(pdf).min() > 100 > look_of(SCANNED).min()
    assert np.abs(look_of(pdf) - look_of(data)).mean() < 2


@pytest.mark.parametrize(("name", "points"), [("user unit", 612 * 2.5), ("huge", 612 * 30), ("huge and typed", 612 * 60)])  # fmt: skip
def test_a_page_keeps_its_size_on_paper_and_its_look(results, name, points):
    looks = []
    for pdf in results[name][:2]:
        with opened(pdf) as document:
            page = document.pages[0]
            assert page.MediaBox[2] * page.get("/UserUnit", 1) == points
            looks.append(look_of(pdf, scale=611.9 / float(page.MediaBox[2])))
    assert np.abs(looks[0] - looks[1]).mean() < 0.1 and looks[1].min() < 100


def test_attachments_metadata_bookmarks_and_links_stay(results):
    with pikepdf.open(io.BytesIO(results["everything"][1])) as pdf:
        files = {name: file.get_file().read_bytes() for name, file in pdf.attachments.items()}
        assert files == {"factur-x.xml": INVOICE, "notes": b"notes"}
        assert pdf.attachments["factur-x.xml"].relationship == Name.Alternative
        facts = pdf.open_metadata()
        created = datetime(2024, 1, 2, 3, 4, 5, tzinfo=timezone(timedelta(hours=1)))
        assert facts["xmp:CreateDate"] == created.isoformat()
        assert (facts["dc:description"], facts["dc:creator"]) == (LONG, ["A & B"])
        assert facts[f"{{{FACTUR_X}}}DocumentType"] == "INVOICE"
        assert [x.title[:5] for x in pdf.open_outline().root] == [LONG[:5], "Print"]
        assert [x.A.URI for x in pdf.pages[0].Annots] == ["https://example.org"]
