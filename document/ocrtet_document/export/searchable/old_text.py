"""Weigh the text that a PDF page has already against what was read.

The old text has the benefit of the doubt: it may be the author's own, or corrected by hand.
"""

from __future__ import annotations

import unicodedata
from difflib import get_close_matches
from typing import NamedTuple

import numpy as np
import pypdfium2 as pdfium

from ocrtet import Array
from ocrtet_client import Line, Page, PageWarning
from ocrtet_document.export.searchable.hidden_text import HiddenText
from ocrtet_document.export.searchable.merging import merged
from ocrtet_document.export.stored import EDITED
from ocrtet_document.export.text_layer import on_page

_SURE_WORD, _SURE_LINE = 0.9, 0.95
_LEAST_WRONG_WORDS = 2  # one may be our mistake, even where it is all that the page has
_LEAST_READ = 1 / 3  # of an old layer's length, for the reading to take its place
_SHORTEST_WORD = 3  # letters and digits; icons and check boxes are read as fewer
_MANY_WORDS = 5
_ALIKE = 0.8
_REPLACED = PageWarning(
    code="text_layer_replaced",
    detail="The page had invisible text that mostly differs from what was read, and that was "
    "replaced; keep the original if the old text matters.",
)


class Change(NamedTuple):
    """What a page's text needs."""

    lines: list[Line]
    """To be added."""
    removed: HiddenText | None = None
    """To be taken out first."""
    warnings: tuple[PageWarning, ...] = ()


def change_for(page: Page, view: pdfium.PdfPage, to_page: Array) -> Change:
    """For a page that keeps its content."""
    whole = _all_text(view)
    if not whole.strip():
        return Change([line for line in page.lines if line.source != "pdf"])
    had = _text_under(page, view, to_page)
    # Lines from the PDF itself are on the page, or in its form fields and notes.
    read = [line for line in page.lines if line.source != "pdf"]
    missing = [x for x in read if not _covers(had[id(x)], x) and not _is_edited(x)]
    differing = [x for x in read if had[id(x)] and _wrong_words(x, had[id(x)])]
    edited = [x for x in read if _is_edited(x) and had[id(x)] != _plain(x.text)]
    if not (differing or edited):
        return Change(missing if holds_writing(missing, whole) else [])
    hidden = HiddenText(view)
    old, shown = hidden.lines(page, to_page), _text_under(page, view, to_page)
    unseen = [line for line in read if not _covers(shown[id(line)], line)]
    is_wrong = _is_mostly_wrong(page, [x for x in read if had[id(x)]], had, whole)
    if is_wrong and _can_replace(unseen, old):
        needed = [*unseen, *(x for x in (*differing, *edited) if shown[id(x)])]
        return Change(_in_order(page, needed), hidden, (_REPLACED,))
    # Where the PDF's own text was taken, the reading has found that of the other lines unsound.
    is_taken = len(read) < len(page.lines)
    unsound = [x for x in differing if is_wrong or (is_taken and shown[id(x)])]
    unsound = [x for x in unsound if _words(" ".join(_wrong_words(x, had[id(x)])))]
    missing = missing if holds_writing(missing, whole) else []
    added = _in_order(page, [*missing, *unsound, *edited])
    if any(had[id(line)] != shown[id(line)] for line in edited):
        return Change(merged(old, page.lines, added, edited), hidden)
    return Change(added)


def change_for_picture(page: Page, view: pdfium.PdfPage, to_page: Array) -> Change:
    """For a page that loses its text. It needs every line, or the invisible text that it had."""
    whole = _all_text(view)
    read = [line for line in page.lines if line.source != "pdf"]
    had = _text_under(page, view, to_page)
    old = HiddenText(view).lines(page, to_page) if whole.strip() else []
    shown = _text_under(page, view, to_page)
    covered = [line for line in read if had[id(line)] != shown[id(line)]]
    is_wrong = _is_mostly_wrong(page, covered, had, whole)
    if is_wrong and _can_replace(read, old):
        return Change(page.lines, warnings=(_REPLACED,))
    # Text that a born-digital page hides is no layer of an earlier OCR, and stays out of sight.
    if not covered and len(read) < len(page.lines):
        return Change(page.lines)
    edited = [line for line in read if _is_edited(line)]
    kept = {id(x) for x in covered if _covers(had[id(x)], x) and not (is_wrong or _is_edited(x))}
    return Change(merged(old, page.lines, [x for x in page.lines if id(x) not in kept], edited))


def holds_writing(lines: list[Line], known_text: str = "") -> bool:
    """Whether they are worth changing a PDF for.

    An icon is read as a character or two, and a logo as nearly a word that the page has anyway.
    """
    known = set(_words(known_text))

    def is_new(word: str) -> bool:
        is_alike = word.isalpha() and get_close_matches(word, known, 1, _ALIKE)
        return word not in known and not is_alike

    sure = " ".join(line.text for line in lines if line.confidence >= _SURE_LINE)
    if any(map(is_new, _words(sure))):
        return True
    words = _words(" ".join(line.text for line in lines), _SHORTEST_WORD - 1)
    return len(set(words) - known) >= _MANY_WORDS


def _is_mostly_wrong(page: Page, lines: list[Line], had: dict[int, str], whole: str) -> bool:
    """By the length of the words that a search would miss. A doubted word counts as found."""
    # We may have read scraps where the old text has a script that we lack.
    if any(warning.code == "unsupported_language" for warning in page.warnings):
        return False
    anywhere = _plain(whole)  # a layer may lie a little beside its lines
    wrong = [
        word
        for line in lines
        if not _is_edited(line)
        for word in _wrong_words(line, had[id(line)])
        if len(word) <= _SHORTEST_WORD or word not in anywhere
    ]
    length = sum(len(_plain(line.text)) for line in lines)
    return len(wrong) >= _LEAST_WRONG_WORDS and 2 * len("".join(wrong)) > length


def _can_replace(lines: list[Line], old: list[Line]) -> bool:
    """Not if we read much less than is there, as in handwriting that someone has typed out."""
    read, had = (sum(len(_plain(line.text)) for line in some) for some in (lines, old))
    return read >= _LEAST_READ * had > 0


def _in_order(page: Page, lines: list[Line]) -> list[Line]:
    chosen = set(map(id, lines))
    return [line for line in page.lines if id(line) in chosen]


def _is_edited(line: Line) -> bool:
    return line.extras.get(EDITED) is True


def _all_text(view: pdfium.PdfPage) -> str:
    return str(view.get_textpage().get_text_range())


def _text_under(page: Page, view: pdfium.PdfPage, to_page: Array) -> dict[int, str]:
    """Judged line by line, so that a scan with a stamped page number still gains its text."""
    text = view.get_textpage()
    corners = {id(line): on_page(line.box, to_page) for line in page.lines}
    return {
        key: _plain(text.get_text_bounded(*np.min(x, 0), *np.max(x, 0)))
        for key, x in corners.items()
    }


def _covers(text: str, line: Line) -> bool:
    return 2 * len(text) >= len(_plain(line.text))


def _wrong_words(line: Line, text: str) -> list[str]:
    """Those that were read surely, and that the text lacks."""
    # Viewers differ in which way round they give Arabic, and pdfium drops a line's last hyphen.
    words = [_plain(x.text).rstrip("-") for x in line.words if x.confidence >= _SURE_WORD]
    return [word for word in words if word not in text and word[::-1] not in text]


def _words(text: str, shortest: int = _SHORTEST_WORD) -> list[str]:
    """Without their case and punctuation."""
    pieces = unicodedata.normalize("NFKC", text).casefold().split()
    words = ("".join(x for x in piece if unicodedata.category(x)[0] in "LMN") for piece in pieces)
    return [word for word in words if len(word) >= shortest]


def _plain(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", text).split())
