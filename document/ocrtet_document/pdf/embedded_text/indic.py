"""Put the glyphs of Indic scripts from the order in which they are drawn into that of typing.

A vowel sign such as Devanagari ि is drawn before its consonants and typed after them. A reph, the
r that begins a syllable, is drawn last and typed first. Thai and Lao are typed as they are drawn.
"""

from __future__ import annotations

import unicodedata
from collections import Counter
from dataclasses import replace

from ocrtet_document.pdf.embedded_text.characters import is_indic
from ocrtet_document.pdf.embedded_text.glyphs import Font, Glyph, box_around

_PRE_BASE = frozenset(
    "\u093f\u094e"  # Devanagari
    "\u09bf\u09c7\u09c8"  # Bengali
    "\u0a3f\u0abf\u0b47"  # Gurmukhi, Gujarati and Odia
    "\u0bc6\u0bc7\u0bc8"  # Tamil
    "\u0d46\u0d47\u0d48"  # Malayalam
    "\u0dd9\u0ddb"  # Sinhala
    "\u1031\u103c\u1084"  # Myanmar, with its medial r
    "\u17c1\u17c2\u17c3"  # Khmer
)
_REPHS = ("र्", "র্", "ર્", "ର୍")
_VIRAMAS = "\u094d\u09cd\u0a4d\u0acd\u0b4d\u0bcd\u0d4d\u0dca\u1039\u17d2"
_NUKTAS = "\u093c\u09bc\u0a3c\u0abc\u0b3c"
_MEDIALS = "\u103b\u103c\u103d\u103e"  # of Myanmar
_SINHALA_VIRAMA = "\u0dca"
_JOINER = "\u200d"
# Unicode composes the other scripts' two-part vowels by itself.
_KHMER_VOWELS = {"\u17c1\u17b6": "\u17c4", "\u17c1\u17b8": "\u17be"}


def put_in_typing_order(words: list[list[Glyph]]) -> None:
    """Reorder each word's glyphs in place, unless their font is in typing order already."""
    words = [word for word in words if any(is_indic(glyph.text) for glyph in word)]
    typed = _fonts_in_typing_order(words)
    for word in words:
        _move_rephs(word)
        for index in reversed(range(len(word))):
            if _is_pre_base(word[index]) and word[index].style.font not in typed:
                _move_vowel_sign(word, index)


def _fonts_in_typing_order(words: list[list[Glyph]]) -> set[Font]:
    """Programs that do not shape text draw it as typed. A sign with one consonant shows which."""
    votes: Counter[Font] = Counter()
    for word in words:
        for index, glyph in enumerate(word):
            if _is_pre_base(glyph):
                before = word[index - 1].text or "" if index else ""
                after = word[index + 1].text or "" if index + 1 < len(word) else ""
                follows_one = any(c in _NUKTAS + _MEDIALS or _is_consonant(c) for c in before[-1:])
                precedes_one = any(c in _MEDIALS or _is_consonant(c) for c in after[:1])
                is_set_back = follows_one and glyph.start < word[index - 1].start
                votes[glyph.style.font] += follows_one + is_set_back - precedes_one
    return {font for font, count in votes.items() if count > 0}


def _is_pre_base(glyph: Glyph) -> bool:
    return (glyph.text or "")[:1] in _PRE_BASE


def _is_consonant(character: str) -> bool:
    return is_indic(character) and unicodedata.category(character) == "Lo"


def _binds(first: Glyph, second: Glyph) -> bool:
    """Whether the two belong to one cluster of consonants."""
    before, after = (first.text or " ").rstrip(_JOINER)[-1:], (second.text or " ")[0]
    if after in _VIRAMAS + _NUKTAS + _MEDIALS + _JOINER:
        return True
    return before in _VIRAMAS and _is_consonant(after)


def _move_vowel_sign(word: list[Glyph], index: int) -> None:
    last = index + 1
    if last == len(word) or not _is_consonant((word[last].text or " ")[0]):
        return
    while last + 1 < len(word) and _binds(word[last], word[last + 1]):
        if _is_typed_after(word[last + 1 : last + 3], word[index]):
            break
        last += 1
    word.insert(last, sign := word.pop(index))
    rest = word[last + 1].text or "" if last + 1 < len(word) else ""
    if vowel := _KHMER_VOWELS.get((sign.text or "") + rest):
        word[last : last + 2] = [_joined(sign, word[last + 1], vowel)]


def _joined(first: Glyph, second: Glyph, text: str) -> Glyph:
    return replace(first, text=text, end=second.end, box=box_around([first, second]))


def _is_typed_after(following: list[Glyph], sign: Glyph) -> bool:
    """Sinhala's virama is a part of its long vowels too, and Myanmar's medials have a set order."""
    text = "".join(glyph.text or " " for glyph in following)
    if text[0] == _SINHALA_VIRAMA:
        return text[1:2] != _JOINER
    return text[0] in _MEDIALS and text[0] > (sign.text or "") >= _MEDIALS[0]


def _move_rephs(word: list[Glyph]) -> None:
    """A reph has no width, unlike the same two characters where they are drawn as a letter."""
    for index, glyph in enumerate(word):
        if glyph.text in _REPHS and glyph.end - glyph.start < 0.2 * glyph.style.size and index:
            first = index - 1
            while first and (
                not _is_consonant((word[first].text or " ")[0])
                or _binds(word[first - 1], word[first])
            ):
                first -= 1
            word.insert(first, word.pop(index))
