"""Tell whether a web or e-mail address runs on into the next line.

Addresses are broken with no hyphen, mostly beside a slash or a point. They also end with those, so
the break joins only what cannot end an address, or what cannot be a word of the sentence.
"""

from __future__ import annotations

import re

_ADDRESS = re.compile(
    r"(?:https?|ftp):|://|\bwww\.|\bdoi:|\b10\.\d{4,5}/|\w@|\w\.[a-z]{2,}/", re.IGNORECASE
)
_NEW_ADDRESS = re.compile(r"(?:https?|ftp):|www\.|doi:|[\w.+-]+@", re.IGNORECASE)
_CANNOT_END = re.compile(r"(?:://|https?:|\bwww\.|[-‐_=&#@~%+])$")
_CANNOT_BEGIN = re.compile(r"//?\w|[._?&#=%~-]\w")
_CHARACTERS = re.compile(r"[\w/.?&#=%~+:-]+")
_PATH = re.compile(r"\w[/_=&#%?]\w|\w[/=&]$|\w\w\.[a-z]{2}")
_PROSE = re.compile(r"and/or|his/her|he/she|\d\d?/\d\d?(?:/\d+)?")


def is_address(word: str) -> bool:
    return _ADDRESS.search(word) is not None


def continues_address(address: str, line: str) -> bool:
    """`address` is the last word of the line before, and `line` is not empty."""
    word, *more = line.split()
    piece = word.rstrip(".,;:!?)]>\"'”’")
    if piece.startswith("@"):  # with no domain, it is someone's handle
        return bool(re.fullmatch(r"@[\w-]+(?:\.[\w-]+)+", piece)) and address[-1].isalnum()
    if _NEW_ADDRESS.match(piece) and not address.endswith(("://", "=", "-")):
        return False
    if _CANNOT_END.search(address):
        return True
    if not _CHARACTERS.fullmatch(piece) or not re.search(r"[\w/.?]$", address):
        return False
    if _CANNOT_BEGIN.match(piece) or (_PATH.search(piece) and not _PROSE.fullmatch(piece)):
        return True
    if address.endswith("."):  # a sentence would begin with a capital, unless with a name
        return piece.isalpha() and piece.islower()
    is_code = bool(re.search(r"\d", piece)) or piece.count("-") > 1
    return address.endswith("/") and is_code and (not more or piece != word or len(piece) > 10)
