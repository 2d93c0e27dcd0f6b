"""Copy a scanned page's images as they are stored, and nothing else that the page holds.

Only parts that PDF/A allows are copied. To learn whether the rest mattered, the copy and the page
are both rendered, and the copy is used only if they look the same.
"""

from __future__ import annotations

import io
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
import pikepdf
import pypdfium2 as pdfium
from pikepdf import Dictionary, Name

from ocrtet_document.export.searchable.jpeg import bare_jpeg, bare_jpeg_2000
from ocrtet_document.export.searchable.objects import MAX_NUMBER, filters_of

_PATH_OPERATORS = frozenset("cm g G rg RG re m l c v y h f f* S s B B* W W* n w J j M".split())  # noqa: SIM905
_FILTERS = frozenset(
    f"/{x}Decode"
    for x in ("DCT", "JPX", "Flate", "CCITTFax", "JBIG2", "RunLength", "ASCII85", "ASCIIHex")
)
_IMAGE_KEYS = ("/Width", "/Height", "/BitsPerComponent", "/ImageMask", "/Decode", "/Matte")
_PROFILE_KINDS = (b"prtr", b"mntr", b"scnr", b"spac")
_PROFILE_CHANNELS = {b"GRAY": 1, b"RGB ": 3, b"Lab ": 3, b"CMYK": 4}
_MAX_NESTING = 20  # saved graphics states; PDF/A allows 28
_MAX_OPERATIONS = 100_000
_PROBE_SIDE = 1500  # pixels; the size of the two renderings that are compared
_ROUNDING = 2  # grey levels by which they may differ
# What pikepdf raises where an entry is missing or of another type.
_MALFORMED = (AttributeError, LookupError, TypeError, ValueError, RecursionError)


class PageContent(NamedTuple):
    operators: list[str]
    images: dict[str, pikepdf.Stream]
    """By their names in the operators."""

    def draw_on(self, pdf: pikepdf.Pdf, sheet: pikepdf.Page, view: pdfium.PdfPage) -> None:
        """Replace the sheet's content, and give it the view's coordinates."""
        sheet.obj.MediaBox, sheet.obj.Rotate = list(view.get_bbox()), view.get_rotation()
        sheet.obj.Resources = Dictionary(XObject=Dictionary(self.images))
        # As an artifact it needs no tag. Screen readers get the text layer instead.
        operators = ["/Artifact BMC q", *self.operators, "Q EMC\n"]
        sheet.obj.Contents = pdf.make_stream("\n".join(operators).encode())


class _NotAllowed(Exception):
    """The page has a part that PDF/A does not allow."""


class ScanCopier:
    """Copies into one PDF. An image that several pages show is copied once."""

    def __init__(self, pdf: pikepdf.Pdf, interpolates: bool = False) -> None:
        """With `interpolates`, images keep /Interpolate, which PDF/A does not allow."""
        self._pdf, self._interpolates = pdf, interpolates
        self._copies: dict[tuple[int, int], pikepdf.Stream] = {}

    def content_of(self, page: pikepdf.Page) -> PageContent:
        """For a page that `is_scan`."""
        content = PageContent([], {})
        self._add(content, page, page.obj.get("/Resources"), 0)
        return content

    def _add(self, content: PageContent, holder: Any, resources: Any, outer_depth: int) -> None:
        operators, depth = content.operators, 0
        for operation in pikepdf.parse_content_stream(holder):
            operator, operands = str(operation.operator), list(operation.operands)
            if outer_depth + depth > _MAX_NESTING or len(operators) > _MAX_OPERATIONS:
                raise _NotAllowed
            if operator == "q" or (operator == "Q" and depth):
                depth += 1 if operator == "q" else -1
                operators.append(operator)
            elif operator in _PATH_OPERATORS:
                operators.append(f"{_numbers(operands)} {operator}")
            elif operator == "Do" and (item := resources.XObject[operands[0]]).Subtype == Name.Form:
                left, bottom, right, top = item.BBox
                matrix = _numbers(item.get("/Matrix", [1, 0, 0, 1, 0, 0]))
                clip = _numbers([left, bottom, right - left, top - bottom])
                operators += ["q", f"{matrix} cm {clip} re W n"]
                inner = item.get("/Resources", resources)
                self._add(content, item, inner, outer_depth + depth + 1)
                operators.append("Q")
            elif operator == "Do":
                name = f"/Scan{len(content.images) or ''}"
                content.images[name] = self._image(item)
                operators.append(f"{name} Do")
        operators += ["Q"] * depth

    def _image(self, image: Any, is_mask: bool = False) -> pikepdf.Stream:
        if image.objgen in self._copies:
            return self._copies[image.objgen]
        copy = self._stream(image)
        copy.Type, copy.Subtype = Name.XObject, Name.Image
        for key in (*_IMAGE_KEYS, *["/Interpolate"] * self._interpolates):
            if key in image:
                copy[key] = self._value(image[key])
        if not image.get("/ImageMask"):
            copy.ColorSpace = self._space(image.ColorSpace)
        for key in {"/Mask", "/SMask"} & set(image.keys()) if not is_mask else ():
            mask = image[key]
            is_image = isinstance(mask, pikepdf.Stream)
            copy[key] = self._image(mask, is_mask=True) if is_image else self._value(mask)
        return self._copies.setdefault(image.objgen, copy)

    def _stream(self, stream: Any) -> pikepdf.Stream:
        """A copy in its original compression if PDF/A allows that, and otherwise decoded."""
        filters = filters_of(stream)
        if not _FILTERS.issuperset(filters):
            return self._pdf.make_stream(stream.read_bytes())
        data = stream.read_raw_bytes()
        if filters == ["/DCTDecode"]:
            data = bare_jpeg(data)
        if "/JPXDecode" in filters:
            data = bare_jpeg_2000(data)
            if len(filters) > 1 or not _is_plain_jpeg_2000(data):
                raise _NotAllowed
        coding = {key: stream[key] for key in ("/Filter", "/DecodeParms") if key in stream}
        return self._pdf.make_stream(data, {key: self._value(x) for key, x in coding.items()})

    def _space(self, space: Any) -> Any:
        """A copy of a colour space. PDF/A allows no DeviceCMYK beside our RGB profile."""
        if isinstance(space, Name) and space in (Name.DeviceGray, Name.DeviceRGB):
            return Name(str(space))
        if space[0] == Name.Indexed:
            palette = space[3].read_bytes() if isinstance(space[3], pikepdf.Stream) else space[3]
            return [Name.Indexed, self._space(space[1]), space[2], bytes(palette)[:1024]]
        if space[0] in (Name.CalGray, Name.CalRGB, Name.Lab):
            return self._value(space)
        if space[0] != Name.ICCBased:
            raise _NotAllowed
        if (profile := space[1]).objgen not in self._copies:
            header = profile.read_bytes()[:20]
            version, kind, channels = header[8], header[12:16], _PROFILE_CHANNELS.get(header[16:])
            if version >= 5 or kind not in _PROFILE_KINDS or channels != profile.N:
                raise _NotAllowed
            self._copies[profile.objgen] = self._stream(profile)
            self._copies[profile.objgen].N = channels
        return [Name.ICCBased, self._copies[profile.objgen]]

    def _value(self, value: Any) -> Any:
        if isinstance(value, pikepdf.Stream):  # the symbols that JBIG2 images share
            if value.objgen not in self._copies:
                self._copies[value.objgen] = self._pdf.make_stream(value.read_bytes())
            return self._copies[value.objgen]
        if isinstance(value, pikepdf.Array):
            return [self._value(x) for x in value]
        if isinstance(value, Dictionary):
            return {key: self._value(x) for key, x in value.items()}
        if isinstance(value, pikepdf.String):
            raise _NotAllowed
        return Name(str(value)) if isinstance(value, Name) else value


def is_scan(page: pikepdf.Page, view: pdfium.PdfPage) -> bool:
    """Whether its images and plain shapes, as `ScanCopier` copies them, are all that it shows."""
    with pikepdf.new() as trial:
        try:
            content = ScanCopier(trial, interpolates=True).content_of(page)
        except (_NotAllowed, pikepdf.PdfError, *_MALFORMED):
            return False
        content.draw_on(trial, trial.add_blank_page(), view)
        trial.save(file := io.BytesIO(), compress_streams=False)
    with pdfium.PdfDocument(file.getvalue()) as copy:
        scale = _PROBE_SIDE / max(view.get_size())
        before, after = (np.int16(x.render(scale=scale).to_numpy()) for x in (view, copy[0]))
    return before.shape == after.shape and bool(np.abs(before - after).max() <= _ROUNDING)


def _is_plain_jpeg_2000(data: bytes) -> bool:
    """Whether it has one, three or four channels, all of one depth."""
    header = data[:200].partition(b"ihdr")[2]
    return len(header) > 10 and header[8:10] in (b"\0\1", b"\0\3", b"\0\4") and header[10] < 16


def _numbers(values: Any) -> str:
    if not all(isinstance(x, int | Decimal) and abs(float(x)) <= MAX_NUMBER for x in values):
        raise _NotAllowed
    return " ".join(f"{x:.9f}".rstrip("0").rstrip(".") for x in values)
