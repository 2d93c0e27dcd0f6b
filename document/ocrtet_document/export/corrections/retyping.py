"""Give a line or a cell the text that was typed for it. Unchanged words stay as they are."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby
from statistics import fmean

from ocrtet_client import Cell, Line, Page, Region, Word
from ocrtet_document.export.corrections.matching import is_figure, match_words
from ocrtet_document.export.corrections.word_boxes import TypedWord, word_boxes
from ocrtet_document.regions import nearest_areas
from ocrtet_document.text.scripts import WORD
from ocrtet_document.text.words import words_of

EDITED = "edited"
"""The key in a line's `extras` that marks a caller's correction."""


def is_edited(line: Line) -> bool:
    return line.extras.get(EDITED) is True


def retype_line(page: Page, index: int, table: Region | None) -> None:
    """Rebuild the line's words from its `text`. In a table, each stays in its cell."""
    line, cells = page.lines[index], _cells_of(table, index)
    typed, origins = _matched(line.words, line.text)
    if cells.keys() != set(range(len(line.words))):
        cells, table = {}, None  # the table does not fit its lines, and will be filled anew
    if cells:
        owners = _neighbours(typed, origins, line.words)
        typed = [x._replace(cell=cells[n]) for x, n in zip(typed, owners, strict=True)]
    set_words(page, index, table, typed)


def retype_cell(page: Page, table: Region, cell: Cell, text: str) -> list[int]:
    """Replace the cell's words in their lines, and return the indices of the lines that changed."""
    keys = cell.words
    old = [page.lines[line].words[place] for line, place in keys]
    typed, origins = _matched(old, text)
    by_line: dict[int, list[TypedWord]] = {line: [] for line, _ in keys}
    for word, owner in zip(typed, _neighbours(typed, origins, old), strict=True):
        by_line[keys[owner][0]].append(word._replace(cell=cell))
    changed = []
    for index, new in by_line.items():
        words = as_typed(page, index, table)
        first = next(n for n, word in enumerate(words) if word.cell is cell)
        new[:1] = [word._replace(spaced=words[first].spaced) for word in new[:1]]
        rest = [word for word in words[first:] if word.cell is not cell]
        if text_of(words := [*words[:first], *new, *rest]) != page.lines[index].text:
            page.lines[index].text = text_of(words)
            set_words(page, index, table, words)
            changed.append(index)
    return changed


def as_typed(page: Page, index: int, table: Region | None) -> list[TypedWord]:
    """The line's words as they are, with their cells."""
    line, cells = page.lines[index], _cells_of(table, index)
    return [
        TypedWord(word.text, placed.spaced, word, True, cells.get(place))
        for place, (word, placed) in enumerate(zip(line.words, words_of(line), strict=True))
    ]


def text_of(typed: Sequence[TypedWord]) -> str:
    return "".join(" " * word.spaced + word.text for word in typed).lstrip()


def set_words(page: Page, index: int, table: Region | None, typed: Sequence[TypedWord]) -> None:
    """Give the line these words, and enter them in their cells, or else in the nearest."""
    line = page.lines[index]
    line.words = [
        x.old.model_copy(update={"box": box})
        if x.old and x.old.text == x.text
        else Word(text=x.text, confidence=1, box=box, struck_out=bool(x.old and x.old.struck_out))
        for x, box in zip(typed, word_boxes(line, typed), strict=True)
    ]
    line.confidence = max(line.confidence, fmean([x.confidence for x in line.words] or [1]))
    line.source, line.extras[EDITED] = "ocr", True
    if not (table and (cells := table.cells)):
        return
    for cell in cells:
        cell.words = [key for key in cell.words if key[0] != index]
    nearest = nearest_areas([cell.box for cell in cells], [word.box for word in line.words])
    for place, word in enumerate(typed):
        (word.cell or cells[nearest[place]]).words.append((index, place))
    for cell in cells:
        if cell.words and cell.words[-1][0] == index:
            cell.words.sort()


def _cells_of(table: Region | None, index: int) -> dict[int, Cell]:
    """The cell of each word of a line, by the word's index."""
    cells = table.cells or [] if table else []
    return {place: cell for cell in cells for line, place in cell.words if line == index}


def _matched(old: Sequence[Word], text: str) -> tuple[list[TypedWord], list[int | None]]:
    """The words of `text`, and for each the index of the old word that it stands for."""
    found = list(WORD.finditer(text))
    origins = match_words([word.text for word in old], [match[0] for match in found])
    around, typed = [-1, *origins, len(old)], []
    for n, (match, origin) in enumerate(zip(found, origins, strict=True)):
        word = TypedWord(match[0], text[match.start() - 1 : match.start()].isspace())
        if origin is not None:
            is_alone = (around[n], around[n + 2]) == (origin - 1, origin + 1)
            fits = len(word.text) <= 1.5 * len(old[origin].text) + 1
            keeps_box = word.text == old[origin].text or (is_alone and fits)
            word = word._replace(old=old[origin], keeps_box=keeps_box)
        typed.append(word)
    return typed, origins


def _neighbours(
    typed: Sequence[TypedWord], origins: Sequence[int | None], old: Sequence[Word]
) -> list[int]:
    """For each typed word, the old word whose cell and line it takes.

    An added word goes with the word before it. But text stays out of a figure's cell if it has
    another beside it, and a sign, such as a minus, goes with the figure after it.
    """
    owners: list[int] = []
    for is_added, group in groupby(origins, lambda origin: origin is None):
        run = list(group)
        if not is_added:
            owners += [origin for origin in run if origin is not None]
            continue
        start, end = len(owners), len(owners) + len(run)
        after = origins[end] if end < len(origins) else None
        if after is None or not start:
            owners += [owners[-1] if start else after or 0] * len(run)
        elif is_figure(old[owners[-1]].text) and not is_figure(old[after].text):
            owners += [after] * len(run)
        else:
            is_sign = is_figure(old[after].text) and not any(map(str.isalnum, typed[end - 1].text))
            is_closing = typed[end - 1].text in ("%", ")")
            owners += [owners[-1]] * len(run)
            owners[-1] = after if is_sign and not is_closing else owners[-1]
    return owners
