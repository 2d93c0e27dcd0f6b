"""Join printed lines into running text, undoing hyphenation."""

from __future__ import annotations

import re
from collections.abc import Iterable

from ocrtet_document.text.english import commonness
from ocrtet_document.text.scripts import is_unspaced

_BROKEN = re.compile(r"(?:^|[\s(\"“‘'—])((?:[^\W\d_]+-)*)([^\W\d_]+)[-‐]$")
_REST = re.compile(r"([^\W\d_]+)(?:-[^\W\d_]+)*(?:['’]s)?[^\w\s]*[⁰¹²³⁴-⁹]*(?=\s|$|—)")
_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_LONGEST_WORD = 80  # characters; no more of a line is searched, however long it is
_SUSPENDING = ("and", "or", "to", "und", "oder", "et", "ou")  # as in "pre- and post-war"


class Joiner:
    """Removes a hyphen at a line's end only if it split one word. `lines` are the document's."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._known = {word.lower() for line in lines for word in _WORD.findall(line)}

    def joined(self, lines: Iterable[str]) -> str:
        parts: list[str] = []
        for line in filter(None, map(str.strip, lines)):
            if parts:
                parts[-1] = self._before(parts[-1], line)
            parts.append(line)
        return "".join(parts)

    def _before(self, last: str, line: str) -> str:
        """`last` as it must be before `line`: with a space, unchanged, or without its hyphen."""
        if is_unspaced(last[-1]) and is_unspaced(line[0]):
            return last
        end = last[-_LONGEST_WORD:]
        if not re.search(r"\w[-‐]$|[^\W\d]—$", end):
            return last + " "
        start, rest = _BROKEN.search(end), _REST.match(line[:_LONGEST_WORD])
        if not (start and rest):
            # Part of a code or an address. After a number it may be a minus, as in "12.50-".
            return last + " " * bool(re.search(r"\d[.,]\d\d-$", end))
        first, second = start[2].lower(), rest[1].lower()
        if second in _SUSPENDING and not commonness(first + second):
            return last + " "
        is_name = rest[1][0].isupper() and not (start[2] + rest[1]).isupper()
        if is_name or f"{first}-{second}" in self._known:
            return last
        is_one_word = first + second in self._known or commonness(first + second) > 0
        are_two_words = all(len(x) > 1 and commonness(x) > 2 for x in (first, second))
        return last[:-1] if is_one_word or not are_two_words else last
