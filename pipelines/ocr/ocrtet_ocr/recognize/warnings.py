"""Warn of what a page's lines leave out. A detail names the remedy, and quotes no text."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from ocrtet_client import PageWarning
from ocrtet_document.text.languages import LANGUAGES
from ocrtet_ocr.language.latin import is_cyrillic_in_disguise, is_gibberish, unspelled_language
from ocrtet_ocr.language.scripts import script_of
from ocrtet_ocr.language.tags import find_language
from ocrtet_ocr.recognize.accents import count_lost_accents
from ocrtet_ocr.recognize.engine.reader import Reader
from ocrtet_ocr.recognize.ink import GARBLED
from ocrtet_ocr.recognize.lost_letters import lost_letters
from ocrtet_ocr.recognize.remedies import ACCENTED, remedy_for_letters, remedy_for_script
from ocrtet_ocr.recognize.state import ForeignLine, LineState, PageState
from ocrtet_ocr.recognize.unread import is_inside_a_line, unreadable_lines, warning_about
from ocrtet_ocr.row_index import RowIndex

_LONG = 4  # line heights; a shorter line says too little about what was missed
_CLEARLY_READ = 0.92  # under this coverage and confidence, a line must make words
_OTHER_SCRIPT = 0.25  # the fraction of a page's text that is garbled when its script is the cause
_FOREIGN = "Some of this line was not read, and may be in another script; check it by eye."
_LOST = (
    "An accent, a letter or a sign here is not in this model's alphabet, and was lost or changed. "
)


def page_warnings(
    parts: Sequence[PageState], loaded: Sequence[Reader], has_embedded_text: bool
) -> list[PageWarning]:
    """With `has_embedded_text`, the parts hold only what a PDF's text left over, such as a logo."""
    page, kept = parts[0], [line for part in parts for line in part.lines]
    index = RowIndex(np.reshape([line.quad for line in kept], (-1, 4, 2)))
    rejected = [x for part in parts for x in part.rejected if not is_inside_a_line(x, index)]
    part_of = {line: part for part in parts for line in (*part.lines, *part.rejected)}
    long = {x: length for x in (*kept, *rejected) if (length := page.crop(x).aspect) >= _LONG}
    # With `characters`, the caller has asked for part of the text only.
    garbled = {x for x in long if not page.options.characters and _is_garbled(part_of[x], x)}
    is_other_script = sum(map(long.__getitem__, garbled)) > _OTHER_SCRIPT * sum(long.values())
    if not is_other_script and is_cyrillic_in_disguise(line.reading.text for line in kept):
        is_other_script, garbled = True, {x for x in (*kept, *rejected) if x.reading.score}

    warnings = list(_skipped_lines(parts))
    foreign = [x for part in parts for x in part.foreign if not page.options.characters]
    if is_other_script and (len(garbled) > 2 or not has_embedded_text):
        # On such a page, a long line that was rejected has the same cause, however it read.
        explained = garbled | {line for line in rejected if line in long}
        warnings.append(_unknown_script(page, list(explained), foreign, loaded))
        rejected, garbled = [line for line in rejected if line not in explained], set()
        causes = {}
    else:
        causes = {x.line: _why_foreign(page, x, loaded) for x in foreign}
        if waiting := [x for x in foreign if x.unavailable]:
            detail = (
                f"{len(waiting):,} lines may be in a script whose recogniser could not be had. "
            )
            detail += remedy_for_script(page, waiting, loaded)
            lines = [x.line for x in waiting]
            warnings.append(warning_about(page, "unsupported_language", detail, lines))
        causes |= _lost_letters(parts, loaded)
    warnings += filter(None, (_unknown_letters(part, loaded) for part in parts))
    warnings += filter(None, map(_doubtful_digits, parts))
    return [
        *warnings,
        *unreadable_lines(parts, rejected, [x for x in long if x in garbled], causes),
    ]


def _is_garbled(page: PageState, line: LineState) -> bool:
    covered = page.coverage(line).fraction
    is_doubtful = max(covered, line.reading.confidence) < _CLEARLY_READ
    return covered < GARBLED or (is_doubtful and is_gibberish(line.reading.text))


def _skipped_lines(parts: Sequence[PageState]) -> Iterator[PageWarning]:
    page = parts[0]
    fate = "left out" if page.options.min_confidence else "returned, since min_confidence=0"
    details = {
        "specks": "{:,} boxes seem to hold specks and no text, and were " + fate + ". Short or "
        "faint text may be among them; check the page by eye, or scan it again more cleanly.",
        "unchecked_text": "Too many lines of this page read badly to read them all again, so {:,} "
        "got one reading only, and were left out if that showed no text. Check them by "
        "eye, or cut the page into parts.",
    }
    for code, detail in details.items():
        if lines := [x for part in parts for x, reason in part.skipped.items() if reason == code]:
            yield warning_about(page, code, detail.format(len(lines)), lines)


def _unknown_script(
    page: PageState,
    lines: Sequence[LineState],
    foreign: Sequence[ForeignLine],
    loaded: Sequence[Reader],
) -> PageWarning:
    detail = (
        f"{len(lines):,} lines came back garbled or not at all. They are in a script that was "
        "not read, or handwritten, or too unclear. "
    )
    detail += remedy_for_script(page, foreign, loaded)
    return warning_about(page, "unsupported_language", detail, lines)


def _why_foreign(page: PageState, line: ForeignLine, loaded: Sequence[Reader]) -> str:
    """A recogniser that could not be had is explained once, for the whole page."""
    remedy = "" if line.unavailable else remedy_for_script(page, [line], loaded)
    return f"{_FOREIGN} {remedy}".strip()


def _lost_letters(parts: Sequence[PageState], loaded: Sequence[Reader]) -> dict[LineState, str]:
    """Where a recogniser with few accents and signs, such as PP-OCRv4's, had no second one."""
    lost = [
        word
        for part in parts
        if part.reader.is_multilingual
        and not (part.options.characters or part.reader.reads(ACCENTED))
        for line in part.lines
        for word in lost_letters(part, line)
    ]
    return dict.fromkeys(lost, _LOST + remedy_for_letters(None, loaded)) if lost else {}


def _unknown_letters(page: PageState, loaded: Sequence[Reader]) -> PageWarning | None:
    texts = [line.reading.text for line in page.lines]
    letters = [x for text in texts for x in text if x.isalpha()]
    count_accents = partial(count_lost_accents, page)
    greek = sum(script_of(letter) == "Grek" for letter in letters)
    if greek > 0.4 * len(letters) >= 4 and not page.reader.letters >= set(LANGUAGES["el"].letters):
        name = "Greek"
    elif not (name := unspelled_language(texts, page.reader.letters, count_accents) or ""):
        return None
    remedy = remedy_for_letters(find_language(name), loaded)
    detail = (
        f"The page seems to be in {name}, and this model lacks some of its letters, so accents "
        f"are lost or changed. {remedy}"
    )
    return PageWarning(code="unsupported_language", detail=detail)


def _doubtful_digits(page: PageState) -> PageWarning | None:
    lines = [
        line
        for line in page.lines
        if any(x.isdecimal() and script_of(x) == "Arab" for x in line.reading.text)
    ]
    detail = (
        f"{len(lines):,} lines have numbers in Arabic or Persian digits. The recogniser often "
        "misreads those and their separators, whatever its confidence; check them by eye."
    )
    return warning_about(page, "doubtful_digits", detail, lines) if lines else None
