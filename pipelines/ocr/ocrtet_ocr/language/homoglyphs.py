"""Letters that look alike in Latin, Greek and Cyrillic.

A word that mixes them looks right, and no search finds it.
"""

from __future__ import annotations

import re
from collections import Counter

from ocrtet_document.text.english import commonness
from ocrtet_ocr.language.scripts import script_of

SCRIPTS = ("Latn", "Cyrl", "Grek")
# Each group has one shape, in the order of SCRIPTS.
_ALIKE = (
    "AАΑ BВΒ CС- EЕΕ HНΗ IІΙ JЈ- KКΚ MМΜ N-Ν OОΟ PРΡ SЅ- TТΤ XХΧ YУΥ Z-Ζ -ГΓ -ПΠ -ФΦ ËЁ- ÏЇΪ "
    "aа- cс- eе- iі- jј- oоο pр- sѕ- v-ν xх- yу- -кκ -фφ ëё- ïїϊ ó-ό"
)
_HOMOGLYPHS = {
    letter: {script: other for script, other in zip(SCRIPTS, group, strict=True) if other != "-"}
    for group in _ALIKE.split()
    for letter in group.replace("-", "")
}
# These differ a little, and a recogniser still takes one for the other.
_NEARLY_ALIKE = frozenset("mtkrnubhwмткгпиьнвИ")
_LETTERS = re.compile(r"[^\W\d_]+")
_ROMAN_NUMERAL = re.compile("[IVXLC]{2,}")
_NOT_PROSE = re.compile(r"[\d@_/\\]|\w\.\w\w")


def looks_latin(letter: str) -> bool:
    return "Latn" in _HOMOGLYPHS.get(letter, ())


def has_lookalike(letter: str) -> bool:
    return letter in _HOMOGLYPHS or letter in _NEARLY_ALIKE


def could_be_foreign(word: str) -> bool:
    """Whether each of its Latin letters has a Cyrillic or Greek one of much the same shape."""
    return all(has_lookalike(x) or script_of(x) != "Latn" for x in word)


def words_in(text: str) -> list[re.Match[str]]:
    return list(_LETTERS.finditer(text))


def in_one_script(text: str, usual: str) -> str:
    """Each word in the one script that can spell it.

    Where several can, a word of prose follows its neighbours. One that stands alone is in the
    `usual` script, unless it is English.
    A code stays in the script that it was mostly read in, since nothing shows which is meant.
    """
    words = words_in(text)
    choices = [_scripts_that_spell(word[0]) for word in words]
    letters = list(text)
    for index, (word, possible) in enumerate(zip(words, choices, strict=True)):
        if not possible:
            continue
        as_read = Counter(map(script_of, word[0])).most_common(1)[0][0]
        token = text[: word.start()].rpartition(" ")[2] + text[word.start() :].partition(" ")[0]
        around = [*_first_certain(choices[:index][::-1]), *_first_certain(choices[index + 1 :])]
        if _NOT_PROSE.search(token):
            own = _first_certain([_scripts_that_spell(x) for x in _LETTERS.findall(token)])
            preferred = [*own, as_read]
        elif _ROMAN_NUMERAL.fullmatch(word[0]):
            preferred = ["Latn"]
        elif not around and len(word[0]) > 3 and commonness(_spelled(word[0], "Latn")) < 3:
            preferred = [usual]
        else:
            preferred = around[:1] if len(set(around)) == 1 else [as_read]
        script = next(x for x in (*preferred, as_read, usual, *possible) if x in possible)
        letters[slice(*word.span())] = _spelled(word[0], script)
    return "".join(letters)


def _spelled(word: str, script: str) -> str:
    return "".join(_HOMOGLYPHS.get(letter, {}).get(script, letter) for letter in word)


def _scripts_that_spell(word: str) -> list[str]:
    return [x for x in SCRIPTS if all(x in _HOMOGLYPHS.get(c, [script_of(c)]) for c in word)]


def _first_certain(choices: list[list[str]]) -> list[str]:
    return next((possible for possible in choices if len(possible) == 1), [])
