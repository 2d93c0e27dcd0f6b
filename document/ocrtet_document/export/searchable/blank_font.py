"""The font of the invisible text. One square glyph, at several heights, shows every character."""

from __future__ import annotations

import io

import pikepdf
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from pikepdf import Dictionary, Name

ASCENT, DESCENT = 0.8, -0.2
ADVANCE = 0.5
"""All three in ems."""

_EM = 1000
_RISE, _STEPS = 0.25, range(-16, 17)  # the glyph exists raised by each of these steps, in ems
_MAX_RAISED_CODES = 30_000  # raised glyphs may use this many of the font's 65,535 codes
_NAME = "OcrtetBlank"
_UNMAPPABLE = dict.fromkeys((0, 0xFEFF, 0xFFFE), "\ufffd")  # PDF/A allows no glyph to mean these


class BlankFont:
    """Gives each character a code when it is first used, so that any script can be searched."""

    def __init__(self, pdf: pikepdf.Pdf) -> None:
        self._pdf = pdf
        self._codes: dict[tuple[str, int], int] = {}
        self.resource = pdf.make_indirect(
            Dictionary(Type=Name.Font, Subtype=Name.Type0, BaseFont=Name(f"/{_NAME}"))
        )

    def encode(self, text: str, rise: float = 0) -> str:
        """A hexadecimal PDF string, in which no character can be taken for syntax.

        Its glyphs stand `rise` ems above the baseline.
        """
        step = round(rise / _RISE) if len(self._codes) < _MAX_RAISED_CODES else 0
        glyph = _STEPS.index(min(max(step, _STEPS[0]), _STEPS[-1])) + 1
        text = text.translate(_UNMAPPABLE)
        codes = (self._codes.setdefault((x, glyph), len(self._codes) + 1) for x in text)
        return "<" + "".join(f"{code:04X}" for code in codes) + ">"

    def finish(self) -> None:
        stream = self._pdf.make_stream
        ascent, descent, advance = (round(_EM * value) for value in (ASCENT, DESCENT, ADVANCE))
        descriptor = Dictionary(
            Type=Name.FontDescriptor,
            FontName=self.resource.BaseFont,
            Flags=5,  # fixed pitch, symbolic
            FontBBox=[0, descent, advance, ascent],
            ItalicAngle=0,
            Ascent=ascent,
            Descent=descent,
            CapHeight=ascent,
            StemV=80,
            FontFile2=stream(_true_type(ascent, descent, advance)),
        )
        glyphs = Dictionary(
            Type=Name.Font,
            Subtype=Name.CIDFontType2,
            BaseFont=self.resource.BaseFont,
            CIDSystemInfo=Dictionary(Registry="Adobe", Ordering="Identity", Supplement=0),
            FontDescriptor=self._pdf.make_indirect(descriptor),
            DW=advance,
            CIDToGIDMap=stream(b"\0\0" + b"".join(x.to_bytes(2, "big") for _, x in self._codes)),
        )
        self.resource.Encoding = Name("/Identity-H")
        self.resource.DescendantFonts = [self._pdf.make_indirect(glyphs)]
        self.resource.ToUnicode = stream(self._to_unicode().encode())

    def _to_unicode(self) -> str:
        pairs = [
            f"<{code:04X}> <{c.encode('utf-16-be').hex()}>" for (c, _), code in self._codes.items()
        ]
        groups = [pairs[start : start + 100] for start in range(0, len(pairs), 100)]
        return "\n".join(
            [
                "/CIDInit /ProcSet findresource begin 12 dict begin begincmap",
                "/CIDSystemInfo << /Registry (Adobe) /Ordering (UCS) /Supplement 0 >> def",
                "/CMapName /Adobe-Identity-UCS def /CMapType 2 def",
                "1 begincodespacerange <0000> <FFFF> endcodespacerange",
                *("\n".join([f"{len(g)} beginbfchar", *g, "endbfchar"]) for g in groups),
                "endcmap CMapName currentdict /CMap defineresource pop end end",
            ]
        )


def _true_type(ascent: int, descent: int, advance: int) -> bytes:
    # pdfium highlights a glyph's outline, so an empty glyph would be found but not shown.
    glyphs = {".notdef": TTGlyphPen(None).glyph()}
    for number, step in enumerate(_STEPS):
        pen, rise = TTGlyphPen(None), round(step * _RISE * _EM)
        pen.moveTo((0, descent + rise))
        for x, y in ((0, ascent), (advance, ascent), (advance, descent)):
            pen.lineTo((x, y + rise))
        pen.closePath()
        glyphs[f"square{number}"] = pen.glyph()
    builder = FontBuilder(_EM, isTTF=True)
    builder.setupGlyphOrder(list(glyphs))
    builder.setupCharacterMap({})
    builder.setupGlyf(glyphs)
    builder.setupHorizontalMetrics(dict.fromkeys(glyphs, (advance, 0)))
    builder.setupHorizontalHeader(ascent=ascent, descent=descent)
    builder.setupNameTable({"familyName": _NAME, "styleName": "Regular", "psName": _NAME})
    builder.setupPost()
    file = io.BytesIO()
    builder.save(file)
    return file.getvalue()
