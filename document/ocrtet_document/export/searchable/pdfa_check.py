"""Whether a PDF is PDF/A already."""

from __future__ import annotations

import pikepdf
from pikepdf import Name

from ocrtet_document.export.searchable import attachments, metadata
from ocrtet_document.export.searchable.hidden_text import MAX_FORM_DEPTH
from ocrtet_document.export.searchable.objects import dictionaries, entry, has_scripts
from ocrtet_document.export.searchable.writer import MAX_PAGE_SIDE
from ocrtet_document.pdf.content import is_invisible, text_objects
from ocrtet_document.pdf.rendering import open_pdf
from ocrtet_document.source import Source

_DEFAULTS = {
    "/DeviceGray": "/DefaultGray",
    "/DeviceRGB": "/DefaultRGB",
    "/DeviceCMYK": "/DefaultCMYK",
}
_CHANNELS = {"/DeviceGray": (1, 3, 4), "/DeviceRGB": (3,), "/DeviceCMYK": (4,)}


def is_pdfa(pdf: pikepdf.Pdf, source: Source) -> bool:
    """Whether it claims to be PDF/A, of any part and level, and has none of the obvious faults.

    The claim often survives an edit by a program that knows nothing of PDF/A.
    """
    part = metadata.claimed_part(pdf)
    if not part or pdf.is_encrypted or "/ID" not in pdf.trailer:
        return False
    runs_scripts = has_scripts(pdf) or entry(pdf.Root, "/OpenAction", "/S") == Name.JavaScript
    return not (
        not source.start().startswith(b"%PDF-")
        or entry(pdf.Root, "/AcroForm", "/NeedAppearances") is True
        or (runs_scripts and part < 4)
        or any(_is_forbidden_attachment(file, part) for file in attachments.files_of(pdf))
        or (part in (2, 3) and any(map(_is_too_large, pdf.pages)))
        or any(_lacks_a_profile(pdf, page) for page in pdf.pages)
        or _lacks_a_font(pdf, source)
    )


def _is_forbidden_attachment(file: pikepdf.Object, part: int) -> bool:
    """Part 1 allows no attachment, part 2 only PDF/A, and later ones any that names its role."""
    content = entry(file, "/EF", "/F")
    if part == 2:
        return not (isinstance(content, pikepdf.Stream) and content.read_bytes()[:5] == b"%PDF-")
    return part == 1 or "/AFRelationship" not in file


def _is_too_large(page: pikepdf.Page) -> bool:
    box = pikepdf.Rectangle(page.mediabox)
    return max(box.width, box.height) > MAX_PAGE_SIDE


def _lacks_a_profile(pdf: pikepdf.Pdf, page: pikepdf.Page) -> bool:
    """Whether it draws an image whose colours no profile defines."""
    intents = [*dictionaries(pdf.Root, "/OutputIntents"), *dictionaries(page.obj, "/OutputIntents")]
    channels = [entry(intent, "/DestOutputProfile", "/N") for intent in intents]
    resources = page.obj.get("/Resources")
    objects = entry(resources, "/XObject")
    undefined = {
        name
        for name, item in (objects.items() if isinstance(objects, pikepdf.Dictionary) else ())
        if isinstance(space := entry(item, "/ColorSpace"), Name)
        and not any(count in channels for count in _CHANNELS.get(str(space), ()))
        and entry(resources, "/ColorSpace", _DEFAULTS.get(str(space), "/None")) is None
    }
    drawn = pikepdf.parse_content_stream(page, "Do") if undefined else []
    return any(str(name) in undefined for operation in drawn for name in operation.operands)


def _lacks_a_font(pdf: pikepdf.Pdf, source: Source) -> bool:
    """Whether it shows text in a font that it does not embed. Invisible text needs no font."""
    absent = {
        str(font.get("/BaseFont"))[1:]
        for font in pdf.objects
        if entry(font, "/Type") == Name.Font
        and font.get("/Subtype") not in (Name.Type0, Name.Type3)
        and all(entry(font, "/FontDescriptor", f"/FontFile{x}") is None for x in ("", 2, 3))
    }
    if not absent:
        return False
    with open_pdf(source) as document:
        for view in document:
            fonts = (
                x.get_font() for x in text_objects(view, MAX_FORM_DEPTH) if not is_invisible(x)
            )
            if any(not font.is_embedded and font.get_base_name() in absent for font in fonts):
                return True
            view.close()
    return False
