"""Find, read and remove a PDF page's invisible text, such as an earlier OCR leaves."""

from __future__ import annotations

import ctypes
from collections.abc import Iterator
from typing import Any

import numpy as np
import pikepdf
import pypdfium2 as pdfium
from pikepdf import Name
from pypdfium2 import raw

from ocrtet.tensors import Array
from ocrtet_client import Line, Page, Word
from ocrtet_document.boxes import bounds, spanning
from ocrtet_document.pdf.content import inverted, is_invisible, text_objects, transformed

SHOWS_TEXT = frozenset(["Tj", "TJ", "'", '"'])
_INVISIBLE = 3  # a text rendering mode
MAX_FORM_DEPTH = 16
_PROBE_SIDE = 1200  # pixels; the size of the renderings that show whether text is visible
_THINNEST = 0.1  # points
_HYPHEN_MARKS = {0x02: "-", 0xFFFE: "-"}  # pdfium's stand-ins for the hyphen that ends a line

_Character = tuple[str, tuple[float, float, float, float]]


class HiddenText:
    """Creating one switches the invisible text off in `view`, which then has only visible text."""

    def __init__(self, view: pdfium.PdfPage) -> None:
        def picture() -> Array:
            return np.array(view.render(scale=_PROBE_SIDE / max(view.get_size())).to_numpy())

        self._text = view.get_textpage()
        texts = text_objects(view, MAX_FORM_DEPTH)
        painted = [x for x in texts if not is_invisible(x)]
        before = picture() if painted else None
        for item in texts:
            raw.FPDFPageObj_SetIsActive(item, False)
        self.is_all = before is None or np.array_equal(before, picture())
        """Whether the page shows no text at all: some programs paint theirs under the scan."""
        for item in () if self.is_all else painted:
            raw.FPDFPageObj_SetIsActive(item, True)

    def lines(self, page: Page, to_page: Array) -> list[Line]:
        """The text as lines in the page's pixels, so that it can be written again."""
        to_pixels = inverted(to_page)
        lines: list[Line] = []
        for row in self._rows():
            texts = ["".join(text for text, _ in word) for word in row]
            # pdfium gives the two halves of a surrogate pair separately.
            texts = [x.encode("utf-16", "surrogatepass").decode("utf-16", "replace") for x in texts]
            boxes = [_box(word, to_pixels, page.angle) for word in row]
            words = [Word(text=x, confidence=1, box=y) for x, y in zip(texts, boxes, strict=True)]
            along = np.subtract(boxes[0][1], boxes[0][0])
            first, last = (end(boxes, key=lambda box: np.dot(box[0], along)) for end in (min, max))
            text, box = " ".join(texts), spanning(first, last)
            lines.append(Line(text=text, confidence=1, box=box, block=len(lines), words=words))
        return lines

    def _rows(self) -> Iterator[list[list[_Character]]]:
        """Each row is a list of words, and each word a list of characters."""
        row: list[list[_Character]] = [[]]
        for index in range(self._text.count_chars()):
            code = raw.FPDFText_GetUnicode(self._text, index)
            character = _HYPHEN_MARKS.get(code) or chr(min(code, 0x10FFFF))
            if character.isspace():
                row.append([])
            elif code and self._is_hidden(index):
                row[-1].append((character, self._box_of(index)))
            if (character == "\n" or code in _HYPHEN_MARKS) and any(row):
                yield [word for word in row if word]
                row = [[]]
        if any(row):
            yield [word for word in row if word]

    def _box_of(self, index: int) -> Any:
        """The box of a glyph's outline, which may be raised. A blank glyph gets its em box."""
        left, bottom, right, top = outline = self._text.get_charbox(index)
        is_blank = min(right - left, top - bottom) < _THINNEST
        return self._text.get_charbox(index, loose=True) if is_blank else outline

    def _is_hidden(self, index: int) -> bool:
        item, is_active = raw.FPDFText_GetTextObject(self._text, index), ctypes.c_int(1)
        return bool(raw.FPDFPageObj_GetIsActive(item, is_active)) and not is_active.value


def _box(word: list[_Character], to_pixels: Array, angle: int) -> Any:
    points = (
        transformed(np.reshape([box for _, box in word], (-1, 2)), to_pixels).round().astype(int)
    )
    return np.roll(bounds([points]).box, -angle // 90, axis=0).tolist()


def strip(pdf: pikepdf.Pdf, sheet: pikepdf.Page, everything: bool) -> bool:
    """Remove invisible text, or with `everything` all text. Returns whether there was any."""
    stripped = _without_text(pdf, sheet, sheet.obj.get("/Resources"), everything, 0, 0)
    if stripped:
        sheet.obj.Contents, sheet.obj.Resources = pdf.make_stream(stripped[0]), stripped[1]
    return bool(stripped)


def _without_text(
    pdf: pikepdf.Pdf, holder: Any, resources: Any, everything: bool, mode: int, depth: int
) -> tuple[bytes, pikepdf.Dictionary] | None:
    """New content and resources, since other pages may share the old. None if nothing changes.

    Invisible text advances the text position, so it stays where a text object also has painted
    text.
    """
    resources = pikepdf.Dictionary(resources or {})
    resources.XObject = forms = pikepdf.Dictionary(resources.get("/XObject", {}))
    operations = list(pikepdf.parse_content_stream(holder))
    saved_modes: list[int] = []
    shown: dict[int, bool] = {}
    dropped: set[int] = set()
    changed_forms: set[str] = set()
    for index, operation in enumerate(operations):
        operator, operands = str(operation.operator), operation.operands
        if operator == "q":
            saved_modes.append(mode)
        elif operator == "Q" and saved_modes:
            mode = saved_modes.pop()
        elif operator == "Tr" and operands and isinstance(operands[0], int):
            mode = operands[0]
        elif operator in SHOWS_TEXT:
            shown[index] = mode == _INVISIBLE or (everything and mode < _INVISIBLE)
        elif operator == "ET":
            dropped |= shown.keys() if all(shown.values()) else set()
            shown = {}
        elif operator == "Do" and operands and depth < MAX_FORM_DEPTH:
            name = str(operands[0])
            form = forms.get(name) if name not in changed_forms else None
            if isinstance(form, pikepdf.Stream) and form.get("/Subtype") == Name.Form:
                inner = form.get("/Resources", resources)
                if stripped := _without_text(pdf, form, inner, everything, mode, depth + 1):
                    forms[name] = form_like(pdf, form, *stripped)
                    changed_forms.add(name)
    if not (dropped or changed_forms):
        return None
    kept = [operation for index, operation in enumerate(operations) if index not in dropped]
    return pikepdf.unparse_content_stream(kept), resources


def form_like(
    pdf: pikepdf.Pdf, form: pikepdf.Stream, content: bytes, resources: pikepdf.Dictionary
) -> pikepdf.Stream:
    keys = {k: v for k, v in form.items() if k not in ("/Length", "/Filter", "/DecodeParms")}
    return pdf.make_stream(content, {**keys, "/Resources": resources})
