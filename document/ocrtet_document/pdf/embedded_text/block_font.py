"""A TrueType font whose glyphs are plain blocks, to stand in for any font that is missing."""

from __future__ import annotations

import io
from functools import lru_cache

from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from fontTools.ttLib.tables._c_m_a_p import CmapSubtable

_STEP, _COUNT = 50, 40  # the blocks' widths, in thousandths of an em, and how many there are
_BOTTOM, _TOP = 50, 650
_SYMBOL_CODES = 0xF000  # where a symbolic font's character map begins


def block_for(width: float) -> int:
    """The number of the glyph that fits an advance, which is in thousandths of an em."""
    return max(1, min(_COUNT, int(width // _STEP)))


@lru_cache(maxsize=16)
def block_font(blocks: tuple[int, ...] = ()) -> bytes:
    """`blocks` gives the glyph for each code of a simple font. A composite font needs none."""
    names = [".notdef", *(f"block{number}" for number in range(1, _COUNT + 1))]
    builder = FontBuilder(unitsPerEm=1000)
    builder.setupGlyphOrder(names)
    builder.setupCharacterMap({})
    codes = CmapSubtable.newSubtable(4)
    codes.platformID, codes.platEncID, codes.language = 3, 0, 0
    codes.cmap = {_SYMBOL_CODES + code: names[block] for code, block in enumerate(blocks)}
    builder.font["cmap"].tables = [codes]
    # A block keeps clear of its neighbours, so that it paints nothing in their boxes.
    sides = {name: (_STEP * n // 5, _STEP * n * 4 // 5) for n, name in enumerate(names)}
    builder.setupGlyf({name: _block(*sides[name]) for name in names})
    builder.setupHorizontalMetrics({name: (sum(sides[name]), sides[name][0]) for name in names})
    builder.setupHorizontalHeader(ascent=800, descent=-200)
    builder.setupPost()
    builder.save(file := io.BytesIO())
    return file.getvalue()


def _block(left: int, right: int) -> object:
    pen = TTGlyphPen(None)
    pen.moveTo((left, _BOTTOM))
    for corner in ((left, _TOP), (right, _TOP), (right, _BOTTOM)):
        pen.lineTo(corner)
    pen.closePath()
    return pen.glyph()
