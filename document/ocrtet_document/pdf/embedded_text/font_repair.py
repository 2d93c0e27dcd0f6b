"""Make a copy of a page whose fonts let pdfium list and draw all of its text.

A font that the PDF does not embed gets blocks for glyphs. They are clipped, covered and coloured
just as the real glyphs would be, so a rendering shows which text is visible on any machine.
"""

from __future__ import annotations

import ctypes
import io
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pikepdf
import pypdfium2 as pdfium
from fontTools import agl
from fontTools.encodings.StandardEncoding import StandardEncoding
from pikepdf import Array, Dictionary, Name, Stream
from pypdfium2 import raw

from ocrtet_document.pdf.content import address_of, font_name, text_objects
from ocrtet_document.pdf.embedded_text.accents import STROKE
from ocrtet_document.pdf.embedded_text.block_font import block_font, block_for
from ocrtet_document.pdf.embedded_text.glyphs import COMPOSITE_STAND_IN, SIMPLE_STAND_IN, Glyph
from ocrtet_document.pdf.fonts import needs_system_font
from ocrtet_document.source import Source

# TeX's fonts have the bar of ł under this name, at the code of a space. pdfium drops it.
_STROKE_NAME, _STROKE_CODE = b"suppress", 32
_TABLE_LIST_BYTES = 512  # a TrueType font begins with the list of its tables
_FONT_FILES = ("/FontFile", "/FontFile2", "/FontFile3")
# What pdfium can draw on any machine.
_STANDARD_FONT = re.compile("helvetica|arial|times|courier", re.IGNORECASE)
_WESTERN = re.compile("[!-ÿ–—‘’“”•…€]+")
_SYMBOLIC = 4  # a font descriptor's flag
_MAX_NAME = 100
_CID_COUNT = 1 << 16
_BASE_ENCODINGS = {"/WinAnsiEncoding": "cp1252", "/MacRomanEncoding": "mac_roman"}


def repaired_file(
    source: Source, number: int, page: pdfium.PdfPage, glyphs: list[Glyph]
) -> bytes | None:
    """A PDF of `page` alone, which has this number and these glyphs. None if it needs no repair."""
    if not _may_need_repair(page, glyphs):
        return None
    password = source.password or ""
    try:
        with (
            source.path.open("rb") as file,
            pikepdf.open(file, password=password, inherit_page_attributes=False) as original,
            pikepdf.new() as copy,
        ):
            _copy_page(original, number, copy)
            repairs = [_repair(font, copy) for font in list(_fonts_in(copy))]
            if not any(repairs):
                return None
            untouched = pikepdf.StreamDecodeLevel.none
            copy.save(saved := io.BytesIO(), compress_streams=False, stream_decode_level=untouched)
            return saved.getvalue()
    except (pikepdf.PikepdfError, RuntimeError, LookupError, TypeError, ValueError, AttributeError):
        return None  # pdfium is more lenient, and `missing_fonts` warns of what it cannot draw


def _may_need_repair(page: pdfium.PdfPage, glyphs: list[Glyph]) -> bool:
    """A quick test with pdfium, since making the copy takes longer the more pages there are."""
    items = text_objects(page)
    if any(glyph.text is None for glyph in glyphs):
        return True
    beyond_latin = {x.style.text_object for x in glyphs if not _WESTERN.fullmatch(x.text or "")}
    for item in filter(needs_system_font, items):
        left, bottom, right, top = item.get_bounds()
        is_standard = _STANDARD_FONT.match(font_name(raw.FPDFTextObj_GetFont(item)))
        if (
            not is_standard
            or left == right
            or bottom == top
            or address_of(item.raw) in beyond_latin
        ):
            return True
    beyond_ascii = {x.style.font.name for x in glyphs if x.text and not x.text.isascii()}
    for font in {address_of(x): x for x in map(raw.FPDFTextObj_GetFont, items)}.values():
        program = _program_of(font)
        is_symbolic = (
            raw.FPDFFont_GetFlags(font) & _SYMBOLIC and b"cmap" in program[:_TABLE_LIST_BYTES]
        )
        if _STROKE_NAME in program or (
            is_symbolic and font_name(font).rpartition("+")[2] in beyond_ascii
        ):
            return True
    return False


def _program_of(font: Any) -> bytes:
    length = ctypes.c_size_t()
    raw.FPDFFont_GetFontData(font, None, 0, length)
    data = (ctypes.c_ubyte * length.value)()
    raw.FPDFFont_GetFontData(font, data, len(data), length)
    return bytes(data)


def _copy_page(original: pikepdf.Pdf, number: int, copy: pikepdf.Pdf) -> None:
    """With what decides its look: which layers are switched off, and the fonts of form fields."""
    copy.pages.append(original.pages[number - 1])
    if isinstance(form := original.Root.get("/AcroForm"), Dictionary):
        form.Fields = Array()  # pdfium finds the page's own through its annotations
    for key in ("/OCProperties", "/AcroForm"):
        if isinstance(entry := original.Root.get(key), Dictionary):
            copy.Root[key] = copy.copy_foreign(original.make_indirect(entry))


def _fonts_in(document: pikepdf.Pdf) -> Iterator[Any]:
    pending: list[Any] = [x for x in document.objects if isinstance(x, Dictionary | Stream)]
    while pending:
        item = pending.pop()
        if item.get("/Subtype") in (Name.Type0, Name.Type1, Name.MMType1, Name.TrueType):
            yield item
        else:
            pending += [
                x for _, x in item.items() if isinstance(x, Dictionary) and not x.is_indirect
            ]


def _repair(font: Any, document: pikepdf.Pdf) -> bool:
    """Whether the font had to be changed."""
    glyphs = font.DescendantFonts[0] if font.Subtype == Name.Type0 else font
    descriptor = glyphs.get("/FontDescriptor", {})
    files = [descriptor[key] for key in _FONT_FILES if key in descriptor]
    if font.Subtype == Name.Type0:
        if not files:
            font.DescendantFonts = [_composite_stand_in(glyphs, document)]
        return not files
    if files:
        meanings = _missing_meanings(font, files[0])
        if meanings:
            _add_to_unicode(font, meanings, document)
        return bool(meanings)
    # pdfium has fonts of its own for the standard encodings.
    if "/Widths" in font and ("/ToUnicode" in font or _differences(font)):
        _make_simple_stand_in(font, document)
        return True
    return False


def _missing_meanings(font: Any, program: Any) -> dict[int, str]:
    """The text of an embedded simple font's codes, where pdfium does not know it or guesses."""
    if font.Subtype == Name.TrueType and "/Encoding" not in font and "/ToUnicode" not in font:
        # These codes may be those of Windows or of the Mac: € is the other's Ä. OCR decides.
        return dict.fromkeys(range(128, 256), "\ufffd")
    names = _differences(font)
    meanings = {code: agl.toUnicode(name) for code, name in names.items() if "_" in name}  # f_i
    has_stroke = names.get(_STROKE_CODE, _STROKE_NAME.decode()) == _STROKE_NAME.decode()
    if has_stroke and _STROKE_NAME in program.read_bytes():
        meanings[_STROKE_CODE] = STROKE
    return meanings


def _composite_stand_in(glyphs: Any, document: pikepdf.Pdf) -> Dictionary:
    blocks = np.full(_CID_COUNT, block_for(float(glyphs.get("/DW", 1000))), ">u2")
    entries = iter(glyphs.get("/W", []))
    for first, second in zip(entries, entries, strict=False):
        if isinstance(second, Array):
            blocks[first : first + len(second)] = [block_for(float(width)) for width in second]
        else:
            blocks[first : second + 1] = block_for(float(next(entries, 0)))
    stand_in = Dictionary(dict(glyphs.items()))
    _embed(stand_in, COMPOSITE_STAND_IN, block_font(), document)
    stand_in.Subtype = Name.CIDFontType2
    stand_in.CIDToGIDMap = document.make_stream(blocks.tobytes())
    return stand_in


def _make_simple_stand_in(font: Any, document: pikepdf.Pdf) -> None:
    """A symbolic font has no encoding, so what the encoding says moves into /ToUnicode."""
    encoding = font.get("/Encoding")
    base = encoding.get("/BaseEncoding") if isinstance(encoding, Dictionary) else encoding
    if codec := _BASE_ENCODINGS.get(str(base)):
        meanings = dict(enumerate(bytes(range(256)).decode(codec, "replace")))
    else:
        meanings = dict(enumerate(map(agl.toUnicode, StandardEncoding)))
    meanings |= {code: agl.toUnicode(name) for code, name in _differences(font).items()}
    if "/ToUnicode" not in font:
        _add_to_unicode(font, meanings, document)
    widths = dict(enumerate(font.Widths, int(font.get("/FirstChar", 0))))
    blocks = tuple(block_for(float(widths.get(code, 0))) for code in range(256))
    _embed(font, SIMPLE_STAND_IN, block_font(blocks), document)
    font.Subtype = Name.TrueType
    if encoding is not None:
        del font.Encoding


def _embed(font: Any, tag: str, program: bytes, document: pikepdf.Pdf) -> None:
    name = font.get("/BaseFont", Name.Unnamed).unparse().decode("ascii")[1:]
    font.BaseFont = Name(f"/{name[:_MAX_NAME]}{tag}")
    font.FontDescriptor = Dictionary(
        FontName=font.BaseFont, Flags=_SYMBOLIC, FontFile2=document.make_stream(program)
    )


def _differences(font: Any) -> dict[int, str]:
    """The glyph names that a simple font gives its codes, where it departs from its encoding."""
    encoding, names, code = font.get("/Encoding"), {}, 0
    for entry in encoding.get("/Differences", []) if isinstance(encoding, Dictionary) else []:
        if isinstance(entry, Name):
            names[code], code = entry.unparse().decode("ascii")[1:], code + 1
        else:
            code = int(entry)
    return names


def _add_to_unicode(font: Any, meanings: dict[int, str], document: pikepdf.Pdf) -> None:
    entries = "".join(
        f"\n1 beginbfchar <{code:02x}> <{text.encode('utf-16-be').hex()}> endbfchar"
        for code, text in meanings.items()
        if text
    )
    known = font.ToUnicode.read_bytes() if isinstance(font.get("/ToUnicode"), Stream) else b""
    font.ToUnicode = document.make_stream(known + entries.encode())
