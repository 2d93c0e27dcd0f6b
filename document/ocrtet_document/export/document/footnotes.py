"""Tie each footnote to the raised mark that refers to it."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from ocrtet_document.export.document.inline import marked, outside_spans
from ocrtet_document.export.document.parts import Part

_MARK = r"[⁰¹²³⁴-⁹]{1,3}|[*†‡§]{1,2}"
_START = re.compile(rf"({_MARK}|\d{{1,3}}(?![\d.,]\d))[.)]? ?(?=\S)")
# After a number, a unit or a variable, a raised digit is a power.
_REFERENCE = re.compile(
    rf"(?:(?<=[^\W\d]{{3}})|(?<=[^\W\d][.,;:!?)”’\"])|(?<=[.,;:!?)][”’\")])|(?<=[\d%)][.,;:])"
    rf"|(?<=\A[.,;:])|(?<=[\u3000-\u9fff\uff01-\uff1f]))({_MARK})(?![\w*†‡§])"
)
_NAMES = {"*": "star", "†": "dagger", "‡": "double-dagger", "§": "section"}
_REFERRING = ("paragraph", "list_item", "heading", "caption")


def link_footnotes(parts: Sequence[Part]) -> None:
    """A footnote that nothing refers to stays as it is, since viewers would drop it."""
    notes: dict[int, dict[str, list[Part]]] = defaultdict(lambda: defaultdict(list))
    for part in parts:
        if part.kind == "footnote" and (start := _START.match(part.text)):
            notes[part.page][_label(start[1])].append(part)
    labels: set[str] = set()
    for part in (part for part in parts if part.kind in _REFERRING):
        pages = [notes[n] for n in range(part.page, part.last_page + 1) if n in notes]
        if pages:
            part.text = outside_spans(_REFERENCE, partial(_reference, pages, labels), part.text)


def _reference(pages: list[dict[str, list[Part]]], labels: set[str], found: re.Match[str]) -> str:
    label = _label(found[0])
    candidates = [note for page in pages for note in page.get(label, [])]
    if len(candidates) != 1:
        return found[0]
    (note,) = candidates
    if not note.label and (start := _START.match(note.text)):
        note.label = f"{label}-page-{note.page}" if label in labels else label
        note.marker, note.text = start[1], note.text[start.end() :]
        labels.add(label)
    return marked("footnote", found[0], note.label)


def _label(mark: str) -> str:
    if mark[0] in _NAMES:
        return "-".join(_NAMES[sign] for sign in mark)
    return unicodedata.normalize("NFKC", mark)
