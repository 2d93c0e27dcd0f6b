"""Characters of one script that share a shape, where the page's language shows which is meant."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence

_ARABIC_DIGITS, _PERSIAN_DIGITS = "٠١٢٣٤٥٦٧٨٩", "۰۱۲۳۴۵۶۷۸۹"
_TO_PERSIAN = str.maketrans("يىك" + _ARABIC_DIGITS, "ییک" + _PERSIAN_DIGITS)
_TO_ARABIC = str.maketrans("یک" + _PERSIAN_DIGITS, "يك" + _ARABIC_DIGITS)
_FINAL_YEH = re.compile(r"(?<!\w)ی")  # it has no dots, and is the leftmost letter of its word
_DEVANAGARI = "\u0900-\u0963"
_VISARGA = re.compile(f"(?<=[{_DEVANAGARI}]):(?=[{_DEVANAGARI}])")
_DANDA = re.compile(f"(?<=[{_DEVANAGARI}])( ?)\\|+(?= |$)")


def in_usual_forms(texts: Sequence[str], script: str, tags: Collection[str]) -> list[str]:
    """A page's lines as seen from the left, each at its old length. `tags` are those named."""
    if script == "Deva":
        visargas = (_VISARGA.sub("ः", text) for text in texts)
        return [_DANDA.sub(lambda found: found[0].replace("|", "।"), x) for x in visargas]
    if script != "Arab":
        return list(texts)
    page = "".join(texts)

    def count(letters: str) -> int:
        return sum(map(page.count, letters))

    if {"ps", "ug"} & set(tags) or count("ۇۆېټښږ") > max(1, len(page) / 100):
        return list(texts)  # Pashto and Uyghur tell these letters apart
    named = {"ar", "fa", "ur"} & set(tags)
    is_arabic = "ar" in named if len(named) == 1 else count("پچژگ") + count("ک") / 2 <= count("ةأإ")
    if is_arabic:
        return [_FINAL_YEH.sub("ى", text).translate(_TO_ARABIC) for text in texts]
    return [text.translate(_TO_PERSIAN) for text in texts]
