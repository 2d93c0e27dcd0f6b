"""Judge the text that a PDF page has already, and take out an invisible layer that is wrong."""

from __future__ import annotations

import unicodedata
from typing import Any

import numpy as np
import pikepdf
import pypdfium2 as pdfium
from pikepdf import Name
from pypdfium2 import raw

from ocrtet import Array
from ocrtet_client import Line, Page
from ocrtet_gateway.formats.text_layer import on_page

SHOWS_TEXT = frozenset(["Tj", "TJ", "'", '"'])
_INVISIBLE = 3  # a text rendering mode
_SURE = 0.9
_DEEPEST_FORM = 16
_PROBE_SIDE = 1200  # pixels


def make_room(
    pdf: pikepdf.Pdf, sheet: pikepdf.Page, view: pdfium.PdfPage, page: Page, to_page: Array
) -> tuple[list[Line], bool]:
    """The lines that the sheet still needs, and whether old text was taken out of it."""
    had = _text_under(page, view, to_page)
    missing = [x for x in page.lines if not _has(x, had[id(x)])]
    if not any(had[id(line)] for line in missing):
        return missing, False
    # We may have read scraps where the old layer has a script that we lack.
    if any(warning.code == "unsupported_language" for warning in page.warnings):
        return [line for line in missing if not had[id(line)]], False
    hidden, shows_none = _switch_off_invisible(view)
    if not (hidden and _strip(pdf, sheet, shows_none)):
        return missing, False
    had = _text_under(page, view, to_page)
    return [line for line in page.lines if not _has(line, had[id(line)])], True


def _text_under(page: Page, view: pdfium.PdfPage, to_page: Array) -> dict[int, str]:
    """Judged line by line, so that a scan with a stamped page number still gains its text."""
    text = view.get_textpage()
    corners = {id(line): on_page(line.box, to_page) for line in page.lines}
    return {key: _plain(text.get_text_bounded(*x.min(0), *x.max(0))) for key, x in corners.items()}


def _has(line: Line, text: str) -> bool:
    if 2 * len(text) < len(_plain(line.text)):
        return False
    # Viewers differ in which way round they give Arabic, and pdfium drops a line's last hyphen.
    words = [_plain(word.text).rstrip("-") for word in line.words if word.confidence >= _SURE]
    return line.source == "pdf" or all(x in text or x[::-1] in text for x in words)


def _plain(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", text).split())


def _switch_off_invisible(view: pdfium.PdfPage) -> tuple[bool, bool]:
    """Whether it had such text, and whether that is all its text: some lies under the scan."""

    def picture() -> Array:
        return np.array(view.render(scale=_PROBE_SIDE / max(view.get_size())).to_numpy())

    texts, before = list(view.get_objects([raw.FPDF_PAGEOBJ_TEXT], _DEEPEST_FORM)), picture()
    painted = [x for x in texts if raw.FPDFTextObj_GetTextRenderMode(x) != _INVISIBLE]
    for item in texts:
        raw.FPDFPageObj_SetIsActive(item, False)
    if np.array_equal(before, picture()):
        return bool(texts), True
    for item in painted:
        raw.FPDFPageObj_SetIsActive(item, True)
    return len(painted) < len(texts), False


def _strip(pdf: pikepdf.Pdf, sheet: pikepdf.Page, everything: bool) -> bool:
    """Whether any text was taken out."""
    stripped = _without_text(pdf, sheet, sheet.obj.get("/Resources"), everything, 0, 0)
    if stripped:
        sheet.obj.Contents, sheet.obj.Resources = pdf.make_stream(stripped[0]), stripped[1]
    return bool(stripped)


def _without_text(
    pdf: pikepdf.Pdf, holder: Any, resources: Any, everything: bool, mode: int, depth: int
) -> tuple[bytes, pikepdf.Dictionary] | None:
    """New content and resources, since other pages may share the old. None if nothing went.

    Invisible text moves the pen, so it stays where a text object also has painted text.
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
        elif operator == "Do" and operands and depth < _DEEPEST_FORM:
            name = str(operands[0])
            form = forms.get(name) if name not in changed_forms else None
            if isinstance(form, pikepdf.Stream) and form.get("/Subtype") == Name.Form:
                inner = form.get("/Resources", resources)
                if stripped := _without_text(pdf, form, inner, everything, mode, depth + 1):
                    forms[name] = _form_like(pdf, form, *stripped)
                    changed_forms.add(name)
    if not (dropped or changed_forms):
        return None
    kept = [operation for index, operation in enumerate(operations) if index not in dropped]
    return pikepdf.unparse_content_stream(kept), resources


def _form_like(
    pdf: pikepdf.Pdf, form: pikepdf.Stream, content: bytes, resources: pikepdf.Dictionary
) -> pikepdf.Stream:
    keys = {k: v for k, v in form.items() if k not in ("/Length", "/Filter", "/DecodeParms")}
    return pdf.make_stream(content, {**keys, "/Resources": resources})
