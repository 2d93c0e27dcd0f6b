"""Write an old text layer again, with new lines in it.

Its words are laid on the lines that were read. Those give the order and the slant, which cannot be
taken from a PDF's text with any certainty.
"""

from __future__ import annotations

import numpy as np

from ocrtet import Array
from ocrtet_client import Line, Word


def merged(old: list[Line], read: list[Line], added: list[Line], edited: list[Line]) -> list[Line]:
    """Of the lines that were `read`, the `added` ones keep their words, and the rest get the old.

    The old words on an `edited` line go. Those that lie on no line stay as they are, at the end.
    """
    words = [word for line in old for word in line.words]
    owners, places = _nearest_lines(words, read)
    added_ids, edited_ids = set(map(id, added)), set(map(id, edited))
    lines = []
    for index, line in enumerate(read):
        on_it = np.flatnonzero((owners == index) & (id(line) not in edited_ids))
        own = _with_words(line, [words[n] for n in sorted(on_it, key=places.__getitem__)])
        is_same = own.text.replace(" ", "") == "".join(line.text.split())
        lines += [line] * (is_same or id(line) in added_ids) + [own] * (not is_same)
    stray = {id(word) for word, owner in zip(words, owners, strict=True) if owner < 0}
    return lines + [_with_words(x, [w for w in x.words if id(w) in stray]) for x in old]


def _with_words(line: Line, words: list[Word]) -> Line:
    return line.model_copy(update={"text": " ".join(x.text for x in words), "words": words})


def _nearest_lines(words: list[Word], lines: list[Line]) -> tuple[Array, Array]:
    """For each word, the line that holds its centre, or -1, and how far along that line it lies."""
    centres = np.reshape([word.box for word in words], (-1, 4, 2)).mean(axis=1)
    owners, places = np.full(len(words), -1), np.zeros(len(words))
    nearest = np.full(len(words), 0.5)  # from the line's middle, in its heights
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
