"""Group rows into paragraphs, by their spacing, font, indents and wording."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from ocrtet_document.text.outline import BULLET
from ocrtet_structure.font_style import differ_in_colour, same_size
from ocrtet_structure.graphics import Graphics
from ocrtet_structure.patterns import SECTION_NUMBER, is_caption_or_note
from ocrtet_structure.regions.blocks import Block, Row
from ocrtet_structure.regions.items import mark_items

_SENTENCE_END = re.compile(r"[.:;!?。：；！？][\"'”’)）\d⁰¹²³⁴-⁹]*$")
_NEARBY = 6  # rows
_INDENT = 0.7  # ems
_SHORT = 45  # characters. A row with fewer seldom fills its column


def paragraphs_of(rows: Sequence[Row], graphics: Graphics) -> list[Block]:
    mark_items(rows, graphics)
    blocks: list[Block] = []
    for index, row in enumerate(rows):
        around = rows[max(0, index - _NEARBY) : index + _NEARBY]
        near = [other for other in around if other.shared_width(row) > 0]
        # A caption or a sidebar may stand beside a paragraph, so that their rows alternate.
        above = [x for x in blocks[-3:] if x.rows[-1].shared_width(row) > -row.style.size]
        if above and _LineBreak(above[-1].rows, row, near).is_inside_a_paragraph():
            above[-1].rows.append(row)
        else:
            blocks.append(Block([row]))
    return blocks


@dataclass(frozen=True, slots=True)
class _LineBreak:
    """The break between a block's rows and the next row. `near` are its column's other rows."""

    block: list[Row]
    row: Row
    near: list[Row]

    def is_inside_a_paragraph(self) -> bool:
        last, row = self._last, self.row
        above, below = last.lines[0], row.lines[0]
        if not (above.is_horizontal and below.is_horizontal):
            return not (above.is_horizontal or below.is_horizontal) and above.block == below.block
        pitch = (row.bottom - last.bottom) / self._size
        if pitch < 0.3 or last.shared_width(row) < -self._size:
            return False
        if self._is_in_code():
            return pitch < 3  # it may have a blank line
        if row.marker_left is not None or re.match(BULLET, row.text):
            return False
        if pitch > self._widest_pitch() * (1.15 if self._continues_a_sentence else 1):
            return False
        if not (self._continues_a_sentence and self._is_full and len(last.text) > 25):
            if not same_size(last.style, row.style):
                return False
            if last.is_bold != row.is_bold or differ_in_colour(last.style, row.style):
                return self._continues_a_sentence or self._is_emphasis()
        if self._begins_an_item():
            return False
        return self._continues_a_sentence or self._fits_the_indents()

    @property
    def _last(self) -> Row:
        return self.block[-1]

    @property
    def _size(self) -> float:
        return max(self.row.style.size, self._last.style.size)

    @property
    def _ends_a_sentence(self) -> bool:
        return _SENTENCE_END.search(self._last.text) is not None

    @property
    def _continues_a_sentence(self) -> bool:
        return self.row.text[:1].islower() and not self.row.is_item and not self._ends_a_sentence

    @property
    def _is_full(self) -> bool:
        """Whether the next word would not have fitted on the last row."""
        last, row = self._last, self.row
        is_long = len(last.text) > 24 or len(last.lines[0].words) > 12
        # Text may run narrow beside a picture, so the paragraph's own rows show its margin.
        has_own_margin = is_long and (len(self.block) > 1 or row.width > 0.8 * last.width)
        others = (*self.block[-2:], row) if has_own_margin else (last, *self.near)
        first_word = sum(word.width for word in row.lines[0].words[:1])
        return last.right + first_word + 1.5 * self._size > max(x.right for x in others)

    def _is_in_code(self) -> bool:
        is_typewritten = all(other.style.monospaced for other in self.near)
        return self.row.style.monospaced and self._last.style.monospaced and not is_typewritten

    def _is_emphasis(self) -> bool:
        """A bold or coloured phrase may take a whole row of a paragraph."""
        is_within = len(self.block) > 1 and not self.block[0].is_bold
        return is_within and self._is_full and not self._ends_a_sentence

    def _begins_an_item(self) -> bool:
        """Whether it starts a list item, caption or note, and does not just look like one."""
        row, first = self.row, self.block[0]
        if first.is_bold and SECTION_NUMBER.match(row.text) and len(self._last.text) < _SHORT:
            return True  # a heading right under another
        if not (row.is_item or is_caption_or_note(row.text)):
            return False
        is_in_line = abs(first.left - row.left) < 0.6 * self._size
        is_next_item = first.is_item and (is_in_line or len(self._last.text) < _SHORT)
        return is_next_item or self._ends_a_sentence or not self._is_full

    def _fits_the_indents(self) -> bool:
        last, row, size = self._last, self.row, self._size
        indent, is_first = (row.left - last.left) / size, len(self.block) == 1
        if abs(last.x - row.x) < 0.6 * size and abs(indent) > 0.6:  # centred
            edge = min(other.left for other in (last, *self.near))
            return last.left > edge + size or not self._ends_a_sentence
        if indent > _INDENT:  # only a hanging indent continues the paragraph
            return is_first and (last.is_item or (self._is_full and not self._ends_a_sentence))
        if indent < -_INDENT and (last.is_item or not is_first):
            # The rows beside a drop capital or a picture are indented, and the later ones are not.
            is_back = abs(row.left - self.block[0].left) < 0.6 * size and len(self.block) > 2
            return is_back and self._is_full and last.text[-1:].isalpha() and not row.is_item
        usual = median(other.style.size for other in self.near or [last])
        is_title = last.is_bold or last.text.isupper() or size > 1.25 * usual
        is_alike = last.text.isupper() == row.text.isupper()
        return self._is_full or (is_title and is_alike and not self._ends_a_sentence)

    def _widest_pitch(self) -> float:
        """The largest line spacing within a paragraph, in ems. The text may be double-spaced."""
        steps = (
            (b.bottom - a.bottom) / max(a.style.size, b.style.size) for a, b in pairwise(self.near)
        )
        pitches = sorted(pitch for pitch in steps if 0.8 < pitch < 2.9)
        usual = pitches[len(pitches) // 4] if len(pitches) > 2 else 1.35
        return max(1.2 * usual, 1.4)
