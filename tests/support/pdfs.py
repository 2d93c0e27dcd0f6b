"""Born-digital PDFs, written operator by operator."""

import io

import pikepdf
import pypdfium2
from pikepdf import Dictionary, Name

from ocrtet_document.images.decoding import decode_image
from ocrtet_document.pdf.embedded_text.block_font import block_font, block_for
from ocrtet_document.pdf.rendering import render_page
from ocrtet_document.source import Source, in_memory_file
from ocrtet_document.text.embedded import PdfText

FONTS = {"F": "Helvetica", "B": "Helvetica-Bold", "M": "Courier", "T": "Times-Roman"}


def text(words, x=72, y=700, size=12, font="F", state=""):
    literal = pikepdf.String(words.encode("cp1252")).unparse().decode("latin-1")
    return f"q BT {state} /{font} {size} Tf {x} {y} Td {literal} Tj ET Q\n"


def table(rows, pitch=150, ruled=False):
    """Left-aligned columns, `pitch` points apart, from (72, 620) down."""
    content = ""
    for number, row in enumerate(rows):
        for column, cell in enumerate(row):
            x, y = 72 + pitch * column, 620 - 20 * number
            content += text(cell, x, y) + f"{x - 6} {y - 6} {pitch} 20 re S\n" * ruled
    return content


def pdf(*contents, change=lambda document: None):
    """One page of US Letter for each content stream."""
    with pikepdf.new() as document:
        fonts = {
            f"/{key}": document.make_indirect(Dictionary(Type=Name.Font, Subtype=Name.Type1, BaseFont=Name(f"/{name}"), Encoding=Name.WinAnsiEncoding))
            for key, name in FONTS.items()
        }  # fmt: skip
        for content in contents:
            page = document.add_blank_page()
            page.Resources = Dictionary(Font=Dictionary(fonts))
            page.Contents = document.make_stream(content.encode("latin-1"))
        change(document)
        document.save(file := io.BytesIO())
    return file.getvalue()


def with_map(mapping, font="/T"):
    """A `change` that makes a font claim other meanings for some of its characters."""

    def change(document):
        pairs = "".join(
            f"<{ord(a):02x}> <{b.encode('utf-16-be').hex()}>\n" for a, b in mapping.items()
        )
        cmap = f"begincmap 1 begincodespacerange <00> <ff> endcodespacerange {len(mapping)} beginbfchar\n{pairs}endbfchar endcmap"
        document.pages[0].Resources.Font[font].ToUnicode = document.make_stream(cmap.encode())

    return change


def in_block_font(runs, x=72, y=700, size=14):
    """Content and its `change`, in an embedded font of blocks that means whatever is asked.

    A run is a glyph's text and its advance in ems, or a number: a move to the right in ems.
    """
    glyphs = sorted({run for run in runs if isinstance(run, tuple)})
    shown = " ".join(f"<{glyphs.index(run) + 1:04x}>" if run in glyphs else f"{-1000 * run:g}" for run in runs)  # fmt: skip

    def change(document):
        widths = [round(1000 * advance) for _, advance in glyphs]
        blocks = b"".join(block_for(max(100, width)).to_bytes(2, "big") for width in [0, *widths])
        pairs = "".join(f"1 beginbfchar <{n:04x}> <{x.encode('utf-16-be').hex()}> endbfchar\n" for n, (x, _) in enumerate(glyphs, 1))  # fmt: skip
        descriptor = Dictionary(FontName=Name.Blocks, Flags=4, FontFile2=document.make_stream(block_font()))  # fmt: skip
        inner = Dictionary(Subtype=Name.CIDFontType2, BaseFont=Name.Blocks, W=[1, widths], FontDescriptor=descriptor, CIDToGIDMap=document.make_stream(blocks))  # fmt: skip
        document.pages[0].Resources.Font.K = Dictionary(Type=Name.Font, Subtype=Name.Type0, BaseFont=Name.Blocks, Encoding=Name("/Identity-H"), DescendantFonts=[inner], ToUnicode=document.make_stream(pairs.encode()))  # fmt: skip

    return f"BT /K {size} Tf {x} {y} Td [{shown}] TJ ET\n", change


def rendered(data, dpi=100, password=None):
    """The first page as the gateway's workers render it, with its embedded text."""
    with in_memory_file() as path:
        path.write_bytes(data)
        return render_page(Source(path, password, 10**8), 1, dpi, None, with_text=True)


def pixels_of(data, dpi=100):
    return decode_image(rendered(data, dpi).image, 10**8).pixels


def embedded_lines(data, **options):
    """The first page's lines before the recogniser checks them. Those left to OCR have no text."""
    found = rendered(data, **options).pdf_text
    return PdfText.model_validate_json(found).lines if found else []


def embedded_texts(data, **options):
    return [line.text for line in embedded_lines(data, **options)]


def with_picture(image):
    """A `change` that lets the content draw this PIL image with `/P Do`."""

    def change(document):
        stream = document.make_stream(image.convert("L").tobytes(), Subtype=Name.Image, Width=image.width, Height=image.height, ColorSpace=Name.DeviceGray, BitsPerComponent=8)  # fmt: skip
        document.pages[0].Resources.XObject = Dictionary(P=stream)

    return change


def sign(document):
    """A `change` that adds a signature field, with a look, on the first page."""
    value = Dictionary(Type=Name.Sig, Filter=Name("/Adobe.PPKLite"), ByteRange=[0, 1, 2, 3], Contents=b"x")  # fmt: skip
    look = document.make_stream(b"0 0 100 20 re f", Subtype=Name.Form, BBox=[0, 0, 100, 20])
    field = document.make_indirect(Dictionary(Subtype=Name.Widget, FT=Name.Sig, T="Signed", V=document.make_indirect(value), F=4, Rect=[50, 50, 150, 70], AP=Dictionary(N=look)))  # fmt: skip
    document.pages[0].Annots = [field]
    document.Root.AcroForm = Dictionary(Fields=[field], SigFlags=3)
    document.Root.Perms = Dictionary(DocMDP=field.V)


def text_layer(data, index):
    """What a viewer would find on that page."""
    return pypdfium2.PdfDocument(bytes(data))[index].get_textpage().get_text_range()
