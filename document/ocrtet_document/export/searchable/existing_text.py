"""Compare the text that a PDF page already has with what was read, and decide what to change.

In doubt the existing text stays, since it may be the author's own or corrected by hand.
"""

from __future__ import annotations

import unicodedata
from difflib import get_close_matches
from typing import NamedTuple

import numpy as np
import pypdfium2 as pdfium

from ocrtet.tensors import Array
from ocrtet_client import Line, Page, PageWarning, Word
from ocrtet_document.export.corrections.retyping import is_edited
from ocrtet_document.export.searchable.hidden_text import HiddenText
from ocrtet_document.pdf.content import transformed
from ocrtet_document.text.words import without_spaces

_CONFIDENT_WORD, _CONFIDENT_LINE = 0.9, 0.95  # the confidence from which OCR is believed
_MIN_WRONG_WORDS = 2  # one may be our mistake, even where it is all that the page has
_MIN_READ = 1 / 3  # an old layer is replaced only by text of at least this fraction of its length
_SHORTEST_WORD = 3  # letters and digits; icons and check boxes are read as fewer
_MANY_WORDS = 5  # this many new words are worth adding, however low their confidence
_ALIKE = 0.8  # a word this similar to a known one is taken for a misreading of it
_REPLACED = PageWarning(
    code="text_layer_replaced",
    detail="The page had invisible text that mostly differs from what was read, and that was "
    "replaced; keep the original if the old text matters.",
)


class Change(NamedTuple):
    lines: list[Line]
    """The lines to add."""
    removed: HiddenText | None = None
    """The text to remove first."""
    warnings: tuple[PageWarning, ...] = ()
    painted: tuple[Line, ...] = ()
    """Corrected lines whose old text is visible."""


def change_for(page: Page, view: pdfium.PdfPage, to_page: Array) -> Change:
    """The change for a page that keeps its content."""
    whole = _all_text(view)
    if not whole.strip():
        return Change([line for line in page.lines if line.source != "pdf"])
    had = _text_under(page, view, to_page)
    # Lines from the PDF itself are on the page, or in its form fields and notes.
    read = [line for line in page.lines if line.source != "pdf"]
    missing = [x for x in read if not _covers(had[id(x)], x) and not is_edited(x)]
    differing = [x for x in read if had[id(x)] and _wrong_words(x, had[id(x)])]
    text = view.get_textpage()
    edited = [x for x in read if is_edited(x) and not _is_on_page(x, text, to_page)]
    if not (differing or edited):
        return Change(missing if is_worth_adding(missing, whole) else [])
    hidden = HiddenText(view)
    old, visible = hidden.lines(page, to_page), _text_under(page, view, to_page)
    not_visible = [line for line in read if not _covers(visible[id(line)], line)]
    painted = tuple(line for line in edited if visible[id(line)])
    is_wrong = _is_mostly_wrong(page, [x for x in read if had[id(x)]], had, whole)
    if is_wrong and _can_replace(not_visible, old):
        needed = [*not_visible, *(x for x in (*differing, *edited) if visible[id(x)])]
        return Change(_in_order(page, needed), hidden, (_REPLACED,), painted)
    # If some lines came from embedded text, then that of the others failed its check.
    uses_embedded = len(read) < len(page.lines)
    broken = [x for x in differing if is_wrong or (uses_embedded and visible[id(x)])]
    broken = [x for x in broken if _words(" ".join(_wrong_words(x, had[id(x)])))]
    missing = missing if is_worth_adding(missing, whole) else []
    added = _in_order(page, [*missing, *broken, *edited])
    if any(had[id(line)] != visible[id(line)] for line in edited):
        return Change(_merged(old, page.lines, added, edited), hidden, painted=painted)
    return Change(added, painted=painted)


def change_for_picture(page: Page, view: pdfium.PdfPage, to_page: Array) -> Change:
    """The change for a page that becomes a picture, and so needs all its text written again."""
    whole = _all_text(view)
    read = [line for line in page.lines if line.source != "pdf"]
    had = _text_under(page, view, to_page)
    old = HiddenText(view).lines(page, to_page) if whole.strip() else []
    visible = _text_under(page, view, to_page)
    covered = [line for line in read if had[id(line)] != visible[id(line)]]
    is_wrong = _is_mostly_wrong(page, covered, had, whole)
    if is_wrong and _can_replace(read, old):
        return Change(page.lines, warnings=(_REPLACED,))
    # Hidden text on a born-digital page is not an earlier OCR's layer, and is not copied.
    if not covered and len(read) < len(page.lines):
        return Change(page.lines)
    edited = [line for line in read if is_edited(line)]
    kept = {id(x) for x in covered if _covers(had[id(x)], x) and not (is_wrong or is_edited(x))}
    return Change(_merged(old, page.lines, [x for x in page.lines if id(x) not in kept], edited))


def with_lines(page: Page, lines: list[Line], more: list[Line]) -> list[Line]:
    """`lines`, which may include an old layer's, and those of `more` that they lack."""
    had = set(map(id, lines))
    order = {id(line): index for index, line in enumerate(page.lines)}
    both = [*lines, *(line for line in more if id(line) not in had)]
    return sorted(both, key=lambda line: order[id(line)]) if had <= order.keys() else both


def is_worth_adding(lines: list[Line], known_text: str = "") -> bool:
    """Whether the lines are real writing, and so are worth changing a PDF for.

    An icon is read as a character or two, and a logo as nearly a word that the page has anyway.
    """
    known = set(_words(known_text))

    def is_new(word: str) -> bool:
        is_alike = word.isalpha() and get_close_matches(word, known, 1, _ALIKE)
        return word not in known and not is_alike

    confident = " ".join(line.text for line in lines if line.confidence >= _CONFIDENT_LINE)
    if any(map(is_new, _words(confident))):
        return True
    words = _words(" ".join(line.text for line in lines), _SHORTEST_WORD - 1)
    return len(set(words) - known) >= _MANY_WORDS


def _is_mostly_wrong(page: Page, lines: list[Line], had: dict[int, str], whole: str) -> bool:
    """Whether the confidently read words that the old text lacks make over half of the text."""
    # OCR may have read garbage because the page is in a script that it does not know.
    if any(warning.code == "unsupported_language" for warning in page.warnings):
        return False
    anywhere = _plain(whole)  # a layer may lie a little beside its lines
    wrong = [
        word
        for line in lines
        if not is_edited(line)
        for word in _wrong_words(line, had[id(line)])
        if len(word) <= _SHORTEST_WORD or word not in anywhere
    ]
    length = sum(len(_plain(line.text)) for line in lines)
    return len(wrong) >= _MIN_WRONG_WORDS and 2 * len("".join(wrong)) > length


def _can_replace(lines: list[Line], old: list[Line]) -> bool:
    """False if OCR read much less than is there, as with handwriting that someone typed out."""
    read, had = (sum(len(_plain(line.text)) for line in some) for some in (lines, old))
    return read >= _MIN_READ * had > 0


def _in_order(page: Page, lines: list[Line]) -> list[Line]:
    chosen = set(map(id, lines))
    return [line for line in page.lines if id(line) in chosen]


def _is_on_page(line: Line, text: pdfium.PdfTextPage, to_page: Array) -> bool:
    """Whether the text under the line is exactly the line's, with its spaces and raised digits."""
    corners = transformed(line.box, to_page)
    under = text.get_text_bounded(*corners.min(axis=0), *corners.max(axis=0))
    return bool(under.split() == line.text.split())


def _all_text(view: pdfium.PdfPage) -> str:
    return str(view.get_textpage().get_text_range())


def _text_under(page: Page, view: pdfium.PdfPage, to_page: Array) -> dict[int, str]:
    """The PDF's text under each line, by its `id`. A scan may have just a stamped page number."""
    text = view.get_textpage()
    corners = {id(line): transformed(line.box, to_page) for line in page.lines}
    return {
        key: _plain(text.get_text_bounded(*np.min(x, 0), *np.max(x, 0)))
        for key, x in corners.items()
    }


def _covers(text: str, line: Line) -> bool:
    return 2 * len(text) >= len(_plain(line.text))


def _wrong_words(line: Line, text: str) -> list[str]:
    """The words that were read with high confidence, and that `text` lacks."""
    # Viewers differ in which way round they give Arabic, and pdfium drops a line's last hyphen.
    words = [_plain(x.text).rstrip("-") for x in line.words if x.confidence >= _CONFIDENT_WORD]
    return [word for word in words if word not in text and word[::-1] not in text]


def _words(text: str, shortest: int = _SHORTEST_WORD) -> list[str]:
    """The words in lower case, without punctuation."""
    pieces = unicodedata.normalize("NFKC", text).casefold().split()
    words = ("".join(x for x in piece if unicodedata.category(x)[0] in "LMN") for piece in pieces)
    return [word for word in words if len(word) >= shortest]


def _plain(text: str) -> str:
    return without_spaces(unicodedata.normalize("NFKC", text))


def _merged(old: list[Line], read: list[Line], added: list[Line], edited: list[Line]) -> list[Line]:
    """An old text layer with new lines in it, to be written again.

    Its words are laid on the lines that were `read`, since a PDF's text does not reliably give
    their order and skew. The `added` lines keep their own words too. Old words on an `edited` line
    are dropped, and those that lie on no line come at the end.
    """
    words = [word for line in old for word in line.words]
    centres = np.reshape([word.box for word in words], (-1, 4, 2)).mean(axis=1)
    owners, places = nearest_lines(centres, read)
    added_ids, edited_ids = set(map(id, added)), set(map(id, edited))
    lines = []
    for index, line in enumerate(read):
        on_it = np.flatnonzero((owners == index) & (id(line) not in edited_ids))
        former = _with_words(line, [words[n] for n in sorted(on_it, key=places.__getitem__)])
        is_same = former.text.replace(" ", "") == without_spaces(line.text)
        lines += [line] * (is_same or id(line) in added_ids) + [former] * (not is_same)
    stray = {id(word) for word, owner in zip(words, owners, strict=True) if owner < 0}
    return lines + [_with_words(x, [w for w in x.words if id(w) in stray]) for x in old]


def _with_words(line: Line, words: list[Word]) -> Line:
    return line.model_copy(update={"text": " ".join(x.text for x in words), "words": words})


def nearest_lines(centres: Array, lines: list[Line]) -> tuple[Array, Array]:
    """For each point, the line that holds it, or -1, and how far along that line it lies."""
    owners, places = np.full(len(centres), -1), np.zeros(len(centres))
    nearest = np.full(len(centres), 0.5)  # from the line's middle, in its heights
    for index, line in enumerate(lines):
        box = np.array(line.box, float)
        sides = np.array([box[1] - box[0], box[3] - box[0]])
        if abs(np.linalg.det(sides)) < 1:
            continue
        along, across = ((centres - box.mean(axis=0)) @ np.linalg.inv(sides)).T
        width, height = np.linalg.norm(sides, axis=1)
        along, across = (across, along) if height > 2 * width else (along, across)  # it runs down
        closer = (np.abs(along) <= 0.5) & (np.abs(across) < nearest)
        owners[closer], places[closer], nearest[closer] = index, along[closer], abs(across[closer])
    return owners, places
