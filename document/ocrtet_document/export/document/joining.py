"""Join printed lines into running text, undoing hyphenation."""

from __future__ import annotations

import re
from collections.abc import Iterable

from ocrtet_document.export.document.addresses import continues_address, is_address
from ocrtet_document.export.document.inline import END, unmarked
from ocrtet_document.export.document.struck import STROKE, without_strokes
from ocrtet_document.text.english import commonness
from ocrtet_document.text.scripts import is_unspaced

_BROKEN = re.compile(r"(?:^|[\s(\"“‘'—])((?:[^\W\d_]+-)*)([^\W\d_]+)[-‐]$")
_REST = re.compile(r"([^\W\d_]+)(?:-[^\W\d_]+)*(?:['’]s)?[^\w\s]*[⁰¹²³⁴-⁹]*(?=\s|$|—)")
_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_LAST_HYPHEN = re.compile(f"[-‐][{STROKE} ]*(?={END}?$)")
_TIED = re.compile(r"\w–\w|[^\W\d]/[^\W\d]")  # a range's dash, or the slash of "and/or"
_LONGEST_ADDRESS = 400
_LONGEST_WORD = 80  # characters; no more of a line is searched, however long it is
_SUSPENDING = ("and", "or", "to", "und", "oder", "et", "ou")  # as in "pre- and post-war"


class Joiner:
    """Removes a hyphen at a line's end only if it split one word. `lines` are the document's."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._known = {word.lower() for line in lines for word in _WORD.findall(line)}

    def joined(self, lines: Iterable[str]) -> str:
        parts: list[str] = []
        end = ""  # of all the text so far, since an address may run over several lines
        for line in filter(None, map(str.strip, lines)):
            plain = without_strokes(unmarked(line)).strip() or line
            if parts and (joint := self._joint(end, plain[:_LONGEST_WORD])) is not None:
                parts[-1], end = parts[-1] + joint, end + joint
            elif parts:
                parts[-1], end = _LAST_HYPHEN.sub("", parts[-1]), end[:-1]
            parts.append(line)
            end = (end + plain[-_LONGEST_ADDRESS:])[-_LONGEST_ADDRESS:]
        return "".join(parts)

    def _joint(self, before: str, line: str) -> str | None:
        """What goes between the two: a space or nothing. None if the hyphen must go too."""
        if is_unspaced(before[-1]) and is_unspaced(line[0]):
            return ""
        last_word, end = before.split()[-1], before[-_LONGEST_WORD:]
        if is_address(last_word) or line.startswith("@"):
            return "" if continues_address(last_word, line) else " "
        if not re.search(r"\w[-‐]$|[^\W\d]—$", end):
            return "" if _TIED.fullmatch(end[-2:] + line[0]) else " "
        start, rest = _BROKEN.search(end), _REST.match(line)
        if not (start and rest):
            # Part of a code. After a number it may be a minus, as in "12.50-".
            return " " * bool(re.search(r"\d[.,]\d\d-$", end))
        return self._after_hyphen(start[2], rest[1])

    def _after_hyphen(self, start: str, rest: str) -> str | None:
        first, second = start.lower(), rest.lower()
        # Typesetters never split off a single letter, so the hyphen of "p-values" is the author's.
        has_lone_letter = min(len(first), len(second)) == 1
        if second in _SUSPENDING and (has_lone_letter or not commonness(first + second)):
            return " "
        is_name = rest[0].isupper() and not (start + rest).isupper()
        is_acronym = rest.islower() and any(map(str.isupper, start[1:]))  # as in "DNA-based"
        if is_name or f"{first}-{second}" in self._known:
            return ""
        if first + second in self._known:
            return None
        are_two_words = all(commonness(x) > 2 for x in (first, second))
        if has_lone_letter or is_acronym or (are_two_words and not commonness(first + second)):
            return ""
        return None
