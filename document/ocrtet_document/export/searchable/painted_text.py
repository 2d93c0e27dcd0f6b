"""Take corrected lines out of a page's visible text, and leave a picture of them in their place.

A viewer can then find only the correction, and the page looks as before. The unit of removal is
a run: the operators that show text between two that position it. So no other text moves.
"""

from __future__ import annotations

import ctypes
import io
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from typing import Any

import numpy as np
import pikepdf
import pypdfium2 as pdfium
from pikepdf import ContentStreamInstruction, Name, Operator
from pypdfium2 import raw

from ocrtet.tensors import Array
from ocrtet_client import Line, Page
from ocrtet_document.export.searchable.existing_text import nearest_lines
from ocrtet_document.export.searchable.hidden_text import MAX_FORM_DEPTH, SHOWS_TEXT, form_like
from ocrtet_document.export.searchable.images import image_of
from ocrtet_document.pdf.content import address_of, inverted, text_objects, transformed

_POSITIONS_TEXT = frozenset(["BT", "Td", "TD", "Tm", "T*", "'", '"'])
_TAG = "OcrtetRun"
_SCALE = 8  # pixels to a point, or 576 dpi
_MOST_PIXELS = 20_000_000  # in all pictures of a page
_MARGIN = 2  # points around the glyphs, for their strokes
_MOST_COPIES = 5  # of a text that is drawn several times over, to look bold

_Rewrite = Callable[[int, Any], list[Any]]


def replace_by_pictures(
    pdf: pikepdf.Pdf, page: Page, view: pdfium.PdfPage, to_page: Array, lines: Sequence[Line]
) -> list[Line]:
    """Return the lines that have lost their text: these, and any that shared a run with them."""
    sheet = pdf.pages[page.number - 1]
    runs, areas = _runs_under(sheet, page, to_page, lines)
    if not runs:
        return []

    def without_runs(run: int, operation: Any) -> list[Any]:
        return _without_showing(operation) if run in runs else [operation]

    operations, resources = _rewritten(pdf, sheet, sheet.resources, without_runs, count())
    operators = [str(operation.operator) for operation in operations]
    content = b"q\n" + pikepdf.unparse_content_stream(operations)
    content += b"\nQ" * max(1, 1 + operators.count("q") - operators.count("Q"))
    pixels = sum(np.prod(area[2:] - area[:2] + 2 * _MARGIN) for area in areas.values())
    for area in areas.values():
        if picture := _picture(view, area, min(_SCALE, math.sqrt(_MOST_PIXELS / pixels))):
            name = next(x for n in count() if (x := f"/OcrPicture{n}") not in resources.XObject)
            resources.XObject[name] = image_of(pdf, picture[0], None)
            content += f"\n/Artifact BMC q {picture[1]} cm {name} Do Q EMC".encode()
    sheet.obj.Contents, sheet.obj.Resources = pdf.make_stream(content), resources
    return [page.lines[index] for index in sorted(areas) if index >= 0]


def _runs_under(
    sheet: pikepdf.Page, page: Page, to_page: Array, lines: Sequence[Line]
) -> tuple[set[int], dict[int, Array]]:
    """The runs to remove, and the bounds of their glyphs by the index of the line that has them.

    A line is removed whole. Glyphs that lie on no line come under a negative index.
    """
    chosen = set(map(id, lines))
    removed = {index for index, line in enumerate(page.lines) if id(line) in chosen}
    runs, boxes = set[int](), defaultdict[int, list[Array]](list)
    with pdfium.PdfDocument(_with_runs_tagged(sheet)) as document:
        view = document[0]
        objects = [(item, _run_of(item)) for item in text_objects(view, MAX_FORM_DEPTH)]
        run_at = {address_of(item.raw): run for item, run in objects if run is not None}
        for _ in range(_MOST_COPIES):  # pdfium lists only the first copy of a repeated text
            numbers, glyphs = _glyphs(view, run_at)
            centres = transformed(glyphs.reshape(-1, 2, 2).mean(axis=1), inverted(to_page))
            owners = nearest_lines(centres, page.lines)[0]
            is_removed = np.zeros(len(numbers), bool)
            while (found := np.isin(owners, list(removed)) & ~is_removed).any():
                runs.update(numbers[found].tolist())
                is_removed = np.isin(numbers, list(runs))
                removed.update(owners[is_removed & (owners >= 0)].tolist())
            if not is_removed.any():
                break
            keys = np.where(owners >= 0, owners, -1 - numbers)
            for key, glyph in zip(keys[is_removed].tolist(), glyphs[is_removed], strict=True):
                boxes[key].append(glyph)
            for item, run in objects:
                raw.FPDFPageObj_SetIsActive(item, run not in runs)
    return runs, {key: np.r_[np.min(x, 0)[:2], np.max(x, 0)[2:]] for key, x in boxes.items()}


def _with_runs_tagged(sheet: pikepdf.Page) -> bytes:
    """A PDF of this page alone, in which pdfium can tell the run of each text object."""

    def tagged(run: int, operation: Any) -> list[Any]:
        return [_instruction("BMC", Name(f"/{_TAG}{run}")), operation, _instruction("EMC")]

    with pikepdf.new() as pdf:
        pdf.pages.append(sheet)
        copy = pdf.pages[0]
        operations, copy.obj.Resources = _rewritten(pdf, copy, copy.resources, tagged, count())
        copy.obj.Contents = pdf.make_stream(pikepdf.unparse_content_stream(operations))
        pdf.save(file := io.BytesIO(), compress_streams=False)
    return file.getvalue()


def _run_of(item: Any) -> int | None:
    """None for text that paints nothing, and for text that clips what is drawn after it."""
    if raw.FPDFTextObj_GetTextRenderMode(item) >= raw.FPDF_TEXTRENDERMODE_INVISIBLE:
        return None
    mark = raw.FPDFPageObj_GetMark(item, raw.FPDFPageObj_CountMarks(item) - 1)
    name, size = (ctypes.c_ushort * 32)(), ctypes.c_ulong()
    raw.FPDFPageObjMark_GetName(mark, name, ctypes.sizeof(name), size)
    number = bytes(name).decode("utf-16-le", "replace").rstrip("\0").partition(_TAG)[2]
    return int(number) if number.isdecimal() else None


def _glyphs(view: pdfium.PdfPage, run_at: dict[int, int]) -> tuple[Array, Array]:
    """Each painted glyph's run, and its left, bottom, right and top."""
    text, runs, boxes = view.get_textpage(), [], []
    for index in range(text.count_chars()):
        run = run_at.get(address_of(raw.FPDFText_GetTextObject(text, index)))
        left, bottom, right, top = box = text.get_charbox(index)
        if (
            run is not None
            and raw.FPDFText_GetUnicode(text, index) != 32
            and (right > left or top > bottom)
        ):
            runs.append(run)
            boxes.append(box)
    return np.array(runs, int), np.reshape(boxes, (-1, 4))


def _rewritten(
    pdf: pikepdf.Pdf,
    holder: Any,
    resources: Any,
    rewrite: _Rewrite,
    numbers: Iterator[int],
    depth: int = 0,
) -> tuple[list[Any], pikepdf.Dictionary]:
    """New operations and resources, with `rewrite` applied to each operation that shows text.

    Forms are copied, since other pages may share them.
    """
    resources = pikepdf.Dictionary(resources or {})
    resources.XObject = forms = pikepdf.Dictionary(resources.get("/XObject", {}))
    operations, run, seen = list[Any](), next(numbers), set()
    for operation in pikepdf.parse_content_stream(holder):
        operator = str(operation.operator)
        run = next(numbers) if operator in _POSITIONS_TEXT else run
        operations += rewrite(run, operation) if operator in SHOWS_TEXT else [operation]
        if operator != "Do" or not operation.operands or depth >= MAX_FORM_DEPTH:
            continue
        form = None if (name := str(operation.operands[0])) in seen else forms.get(name)
        seen.add(name)
        if isinstance(form, pikepdf.Stream) and form.get("/Subtype") == Name.Form:
            inner = form.get("/Resources", resources)
            content, inner = _rewritten(pdf, form, inner, rewrite, numbers, depth + 1)
            forms[name] = form_like(pdf, form, pikepdf.unparse_content_stream(content), inner)
    return operations, resources


def _without_showing(operation: Any) -> list[Any]:
    """What the operation does besides: two of them begin a new line, and one sets the spacing."""
    if str(operation.operator) not in ("'", '"'):
        return []
    spacing = zip(("Tw", "Tc"), list(operation.operands)[:-1], strict=False)
    return [*(_instruction(operator, value) for operator, value in spacing), _instruction("T*")]


def _instruction(operator: str, *operands: Any) -> ContentStreamInstruction:
    return ContentStreamInstruction(list(operands), Operator(operator))


def _picture(view: pdfium.PdfPage, area: Array, scale: float) -> tuple[Array, str] | None:
    """The pixels of an area without annotations, and the matrix that puts them there."""
    edges = np.array(view.get_bbox())
    inward = np.array([1, 1, -1, -1])
    crop = np.maximum(0, np.floor(((area - edges) * inward - _MARGIN) * scale)) / scale
    left, bottom, right, top = edges + crop * inward
    if min(right - left, top - bottom) * scale < 3:
        return None  # it lies outside the page
    bitmap = view.render(
        scale=scale,
        rotation=-view.get_rotation() % 360,
        crop=crop.tolist(),
        draw_annots=False,
        may_draw_forms=False,
        rev_byteorder=True,
    )
    matrix = f"{right - left:f} 0 0 {top - bottom:f} {left:f} {bottom:f}"
    return np.array(bitmap.to_numpy()[..., :3]), matrix
