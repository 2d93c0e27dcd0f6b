"""Tell mathematics from prose by its characters."""

from __future__ import annotations

import re
import unicodedata

from ocrtet_document.text.scripts import is_unspaced

RELATION = re.compile("(?<![<=>!])=(?![=>])|[≡≈≃≅≠≤≥≪≫∝∈∉⊂⊆∼]")
SYMBOL = re.compile("[∑∫∮∏√∂∇∞∀∃⊗⊕∧∨∩∪⟨⟩α-ωΓΔΘΛΞΠΣΦΨΩϵϕϑℏℓ\U0001d400-\U0001d7cb]")
EQUATION_NUMBER = re.compile(r"[(（][A-Z]?\.?\d{1,3}(?:[.-]\d{1,3}){0,2}[a-z]?[)）]")

_WORD = re.compile(r"(?<![\w(])[^\W\d_]{3,}(?![\w(])|[^\W\d_]{5,}(?=\()")
FUNCTIONS = {
    "sin",
    "cos",
    "tan",
    "sinh",
    "cosh",
    "tanh",
    "exp",
    "log",
    "det",
    "lim",
    "max",
    "min",
    "ln",
}
_PLAIN_TOKEN = re.compile(r"[^\W\d_]{3,}[,.:]?|[^\W\d_][⁰¹²³⁴-⁹]*[,.]?|[^\w√∑∫∏]*[\d.,]*[^\w√∑∫∏]*")


def is_plain(text: str) -> bool:
    """Whether it has only numbers, signs, words and lone letters, and so has lost no index."""
    return all(map(_PLAIN_TOKEN.fullmatch, re.sub("[=<>≤≥]", " ", text).split()))


def worded_fraction(text: str) -> float:
    """The fraction of its characters, other than spaces, that are in ordinary words."""
    words = [word for word in _WORD.findall(text) if _is_ordinary(word)]
    letters = sum(map(len, words)) + 2 * sum(map(is_unspaced, _WORD.sub("", text)))
    return min(1, letters / max(1, len("".join(text.split()))))


def _is_ordinary(word: str) -> bool:
    """Variables that stand side by side mix cases and scripts, or have letters of their own."""
    scripts = {unicodedata.name(letter, "?").split()[0] for letter in word}
    is_one_script = len(scripts) == 1 or any(map(is_unspaced, word))
    is_mixed_case = not (word[1:] == word[1:].lower() or word.isupper())
    is_own = "MATHEMATICAL" in scripts or word in FUNCTIONS
    return is_one_script and not is_own and (not is_mixed_case or len(word) > 6)
