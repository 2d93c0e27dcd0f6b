"""Map a PDF's character codes to the Unicode text that a reader sees."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache
from string import ascii_letters, digits

from ocrtet_document.text.scripts import has_right_to_left

_WINGDINGS = dict(
    zip(b"lnoqpuv\x9f\xa7\xa8\xd8\xe0\xe8\xfb\xfc\xfd\xfe", "●■☐❑☐◆❖•▪☐➢→➔✗✓☒☑", strict=True)
)
_SYMBOL = {
    **{code: chr(code) for code in b"!%&()+,./0123456789:;<=>?[]{|}"},
    **dict(zip(b"*-\xa3\xae\xb0\xb1\xb3\xb4\xb7\xb8\xb9\xbb", "*−≤→°±≥×•÷≠≈", strict=True)),
    **dict(zip(b"abcdefghiklmnpqrstuwxyzDFGLPSW", "αβχδεφγηικλμνπθρστυωξψζΔΦΓΛΠΣΩ", strict=True)),
}
# Ligatures, Arabic letters in one of their shapes, and CJK radicals that stand in for ideographs.
_SHAPES = re.compile("[\ufb00-\ufdff\ufe70-\ufefc\u2f00-\u2fdf]")
# Radicals that fonts share with an ideograph, though Unicode does not equate the two.
_RADICALS = dict(
    zip(
        "⺟⺠⻄⻅⻆⻉⻋⻓⻔⻘⻙⻚⻛⻜⻝⻢⻣⻤⻥⻦⻧⻨⻩⻬⻮⻰⻳",
        "母民西见角贝车长门青韦页风飞食马骨鬼鱼鸟卤麦黄齐齿龙龟",
        strict=True,
    )
)
_ADOBE_DOTLESS_J = 0xF6BE  # a private code from before Unicode had the letter
_INDIC = re.compile("[\u0900-\u0eff\u1000-\u109f\u1780-\u17ff]")
COMMON_ASCII = frozenset((ascii_letters + digits + "!%&'()*+,-./:;=?@[]").encode())
"""The codes that TeX's text encodings share with ASCII."""
RAISED = str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")


@lru_cache(maxsize=1 << 14)
def meaning_of(code: int, font: str) -> str | None:
    """Empty for a code that shows nothing, and None for one whose meaning is unknown."""
    if code > 0x10FFFF:
        return None
    private = 0xF020 <= code <= 0xF0FF
    if code & 0xFF == 0x20 and private:
        return ""
    if "wingdings" in font.lower() and (private or code < 0x100):
        return None if re.search("[23]", font) else _WINGDINGS.get(code & 0xFF)
    if private and "symbol" in font.lower():
        return _SYMBOL.get(code & 0xFF)
    character = chr(code)
    kind = unicodedata.category(character)
    if character == "\xad":  # a soft hyphen, which is kept only if it is painted
        return "-"
    if code == _ADOBE_DOTLESS_J:
        return "ȷ"
    if kind in ("Cc", "Co", "Cn") or character == "\ufffd":
        return None
    if kind == "Cf" and character not in "\u200c\u200d":
        return ""
    if _SHAPES.match(character):
        return unicodedata.normalize("NFKC", character).strip()
    return _RADICALS.get(character, character)


def ligature_text(parts: list[str]) -> str:
    text = "".join(parts).encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
    if not has_right_to_left(text):
        return text
    # pdfium reverses most right-to-left ligatures along with their line.
    marks = "".join(filter(unicodedata.combining, text))
    letters = "".join(c for c in text if c not in marks)
    return (letters if re.fullmatch("ل[اأإآ]|ا?لله", letters) else letters[::-1]) + marks[::-1]


def is_like_prose(text: str) -> bool:
    """Whether it is mostly words, with the share of vowels that languages in Latin letters have."""
    letters = "".join(re.findall("[a-z]{3,}", text))
    vowels = sum(map(letters.count, "aeiou"))
    return len(letters) >= max(20, 0.4 * len(text)) and 0.28 < vowels / len(letters) < 0.55


def is_indic(text: str | None) -> bool:
    """Whether it begins with a character of a script of India or South-East Asia."""
    return bool(text and _INDIC.match(text))


def is_wide(text: str | None) -> bool:
    """Whether it starts with a character that is one em wide. Hangul is too, unlike in `is_cjk`."""
    return unicodedata.east_asian_width(text[0]) in "WF" if text else False
