"""Mark where a corrected reading differs from what the networks read."""

from __future__ import annotations

from rapidfuzz.distance import Levenshtein

from ocrtet_ocr.readings import Reading


def with_changes_marked(as_read: Reading, corrected: Reading) -> Reading:
    """A space, or a character that was removed, marks its neighbour, so that a word is marked."""
    text = corrected.text
    if text == as_read.text or not text:
        return corrected
    characters = list(corrected.characters)
    for edit in Levenshtein.editops(as_read.text, text):
        index = edit.dest_pos
        if text[index : index + 1] in ("", " "):
            index = max(0, index - 1)
        characters[index] = characters[index]._replace(corrected=True)
    return Reading(characters, corrected.length)
