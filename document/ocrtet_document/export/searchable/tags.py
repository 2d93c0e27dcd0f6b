"""Tag the new text in a tagged PDF, since a screen reader skips content that has no tag.

A tag points at content by number: the page marks a run of operators with an /MCID, and the
document's /ParentTree lists the tag of each number.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import pikepdf
import pypdfium2 as pdfium
from pikepdf import Dictionary, Name
from pypdfium2 import raw

from ocrtet.tensors import Array
from ocrtet_client import Line
from ocrtet_document.export.searchable.objects import entry, with_kids
from ocrtet_document.pdf.content import transformed
from ocrtet_document.text.words import with_only


class Marks(NamedTuple):
    """The /MCID and the bounds of each marked object on a page, the smallest first."""

    numbers: list[int]
    bounds: Array
    """[N, 4]: left, bottom, right and top."""


def is_tagged(pdf: pikepdf.Pdf) -> bool:
    root = pdf.Root.get("/StructTreeRoot")
    return isinstance(root, Dictionary) and root.is_indirect


def marks_of(view: pdfium.PdfPage) -> Marks:
    found = [
        (number, item.get_bounds())
        for item in view.get_objects(max_depth=1)
        if (number := raw.FPDFPageObj_GetMarkedContentID(item)) >= 0
        and item.type != raw.FPDF_PAGEOBJ_PATH
    ]
    found.sort(key=lambda mark: (mark[1][2] - mark[1][0]) * (mark[1][3] - mark[1][1]))
    return Marks([number for number, _ in found], np.reshape([x for _, x in found], (-1, 4)))


def empty_marks(pdf: pikepdf.Pdf, sheet: pikepdf.Page) -> bytes:
    """For a page whose content is replaced: its tags must still find their numbers on it."""
    if (owners := _owners(pdf, sheet)) is None:
        return b""
    return b"".join(_start(n) + b"EMC\n" for n, owner in enumerate(owners) if owner is not None)


def tagged(
    pdf: pikepdf.Pdf, sheet: pikepdf.Page, lines: list[Line], to_page: Array, old: Marks | None
) -> Iterator[tuple[bytes, list[Line], bytes]]:
    """Runs of lines, each between the operators that tag it.

    Words get the tag of the `old` content that they replace. The rest become new paragraphs.
    """
    if (owners := _owners(pdf, sheet)) is None:
        yield b"", lines, b""
        return
    known = {n for n, owner in enumerate(owners) if isinstance(owner, Dictionary)}
    parent, place = _place_for_paragraphs(pdf, [owners[n] for n in sorted(known)])
    paragraphs = []
    pieces = [piece for line in lines for piece in _by_mark(line, to_page, old)]
    for (number, _), run in groupby(pieces, lambda piece: (piece[0], piece[1].block)):
        if number in known:
            owner = owners[number]
        else:
            owner = pdf.make_indirect(Dictionary(Type=Name.StructElem, S=Name.P, P=parent))
            paragraphs.append(owner)
        kids = _kids(owner)
        # Beside the old number, so that the tag's other children keep their order.
        after = [n + 1 for n, kid in enumerate(kids) if isinstance(kid, int) and kid == number]
        mark = Dictionary(Type=Name.MCR, Pg=sheet.obj, MCID=len(owners))
        index = after[0] if after else len(kids)
        while index < len(kids) and _is_mark(kids[index]):
            index += 1
        owner.K = [*kids[:index], mark, *kids[index:]]
        yield _start(len(owners)), [line for _, line in run], b"EMC\n"
        owners.append(owner)
    if paragraphs:
        kids = _kids(parent)
        parent.K = [*kids[:place], *paragraphs, *kids[place:]]


def _start(number: int) -> bytes:
    return f"/Span <</MCID {number}>> BDC\n".encode()


def _is_mark(kid: Any) -> bool:
    return isinstance(kid, Dictionary) and "/MCID" in kid


def _owners(pdf: pikepdf.Pdf, sheet: pikepdf.Page) -> Any:
    """The page's tags by number, as an array to which more can be added.

    None if the PDF has no tags, or damaged ones, which are no reason to leave it without text.
    """
    if not is_tagged(pdf):
        return None
    root = pdf.Root.StructTreeRoot
    if not isinstance(root.get("/ParentTree"), Dictionary):
        root.ParentTree = Dictionary(Nums=[])
    if not root.ParentTree.is_indirect:
        root.ParentTree = pdf.make_indirect(root.ParentTree)
    tree, key = pikepdf.NumberTree(root.ParentTree), entry(sheet.obj, "/StructParents")
    try:
        if not isinstance(key, int):
            key = sheet.obj.StructParents = max(tree.keys(), default=-1) + 1
            root.ParentTreeNextKey = key + 1
        if key not in tree or not isinstance(tree[key], pikepdf.Array):
            tree[key] = pdf.make_indirect(pikepdf.Array())
        return tree[key]
    except pikepdf.PdfError:
        return None


def _place_for_paragraphs(pdf: pikepdf.Pdf, owners: list[Any]) -> tuple[Any, int]:
    """The parent and the index for new tags: after the page's other tags, or else at the end."""
    parent = pdf.Root.StructTreeRoot
    if len(kids := _kids(parent)) == 1 and isinstance(kids[0], Dictionary):
        is_leaf = any(x.objgen == kids[0].objgen for x in owners)
        parent = kids[0] if kids[0].is_indirect and not is_leaf else parent
    ancestors = {tag.objgen for tag in with_kids(owners[-1:], "/P") if tag.is_indirect}
    kids = _kids(parent)
    places = (n + 1 for n, x in enumerate(kids) if getattr(x, "objgen", None) in ancestors)
    return parent, next(places, len(kids))


def _kids(tag: Any) -> list[Any]:
    """A tag's children. A single child may be stored without an array."""
    kids = tag.get("/K", pikepdf.Array())
    return list(kids) if isinstance(kids, pikepdf.Array) else [kids]


def _by_mark(line: Line, to_page: Array, old: Marks | None) -> Iterator[tuple[int, Line]]:
    """The line in parts that each lie on one old mark. -1 stands for none."""
    if not (old and old.numbers):
        yield -1, line
        return

    def number_under(index: int) -> int:
        box = transformed(line.words[index].box, to_page)
        # A glyph's bounds are those of its ink, so a full stop lies below its word's centre.
        centre, reach = box.mean(axis=0), 0.3 * np.ptp(box, axis=0).min()
        holds = (old.bounds[:, :2] - reach <= centre) & (centre <= old.bounds[:, 2:] + reach)
        return next((old.numbers[n] for n in np.flatnonzero(holds.all(axis=1))), -1)

    for number, run in groupby(range(len(line.words)), number_under):
        yield number, with_only(line, list(run))
