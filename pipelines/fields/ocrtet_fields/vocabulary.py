"""The words of all languages, and finding them in a text as OCR gives it."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import yaml

from ocrtet_document.text.scripts import is_unspaced

_LISTS = ("months", "currencies")
_LOOK_ALIKES = str.maketrans("01l|", "oiii")
_WORD = re.compile(r"[^\W\d_]{7,30}")
_TYPO_LETTERS = 8
_JOINABLE_LETTERS = 5  # a word this long counts even where OCR has joined it to the next


@cache
def _folded_character(character: str) -> str:
    plain = unicodedata.normalize("NFKD", "o" if character == "º" else character)
    return plain.lower()[:1] if plain[:1].isascii() else character.lower()[:1]


def folded(text: str) -> str:
    """In lower case and without accents, with each character in its own place."""
    return "".join(map(_folded_character, text))


def bare(text: str) -> str:
    """Only the letters and digits of `folded`."""
    return "".join(filter(str.isalnum, folded(text)))


def find_text(text: str, wanted: str) -> tuple[int, int] | None:
    """Where `wanted` stands as whole words, whatever its case, accents, spaces and punctuation."""
    lower, key = folded(text), bare(wanted)
    places = [n for n, character in enumerate(lower) if character.isalnum()]
    for found in (
        re.finditer(f"(?={re.escape(key)})", "".join(lower[n] for n in places)) if key else ()
    ):
        start, end = places[found.start()], places[found.start() + len(key) - 1] + 1
        neighbours = text[start - 1 : start] + text[end : end + 1]
        is_in_a_number = re.match(r"[.,/-]\d", text[end:]) or re.search(r"\d[.,/-]$", text[:start])
        if not is_in_a_number and not any(x.isalnum() and not is_unspaced(x) for x in neighbours):
            return start, end + (text[end : end + 1] == wanted[-1] == ".")
    return None


@dataclass(frozen=True, slots=True)
class Match:
    start: int
    end: int
    roles: frozenset[str]
    word: str


class Vocabulary:
    """Spaces and punctuation do not count, nor does OCR's confusing O with 0, or I with l and 1."""

    def __init__(self, words: Mapping[str, Iterable[str]], allows_typos: bool = False) -> None:
        roles: dict[str, set[str]] = defaultdict(set)
        for role, listed in words.items():
            for word in filter(None, map(bare, listed)):
                roles[word.translate(_LOOK_ALIKES)].add(role)
        self._exact = {bare(word) for listed in words.values() for word in listed}
        self._roles = {word: frozenset(found) for word, found in roles.items()}
        self._starts = {word[:end] for word in roles for end in range(1, len(word) + 1)}
        long = [word for word in roles if allows_typos and len(word) >= _TYPO_LETTERS]
        self._near = {variant: word for word in long for variant in _with_one_less(word)}

    def find(self, text: str) -> list[Match]:
        """The longest at each place, without overlaps. None crosses a tab, except in Chinese."""
        lower = folded(text)
        places = [n for n, character in enumerate(lower) if character.isalnum()]
        letters = "".join(lower[n] for n in places).translate(_LOOK_ALIKES)
        matches, first = [], 0
        while first < len(letters):
            found = list(self._starting_at(text, letters, places, first))
            found += self._misspelt_at(
                text, letters, places, first, len(found[-1].word) if found else 0
            )
            matches += found[-1:]
            first += len(found[-1].word) if found else 1
        return matches

    def _starting_at(
        self, text: str, letters: str, places: list[int], first: int
    ) -> Iterator[Match]:
        start = places[first]
        if not _is_boundary(text, start):
            return
        for last in range(first, len(letters)):
            word, end = letters[first : last + 1], places[last] + 1
            if word not in self._starts or ("\t" in text[start:end] and word.isascii()):
                return
            is_joined = len(word) >= _JOINABLE_LETTERS and self._continues(text, letters, last, end)
            if word in self._roles and (_is_boundary(text, end) or is_joined):
                digits = sum(map(str.isdigit, text[start:end]))
                is_long_enough = len(word) > 3 and 4 * digits <= len(word)
                if is_long_enough or bare(text[start:end]) in self._exact:
                    yield Match(start, end, self._roles[word], word)

    def _misspelt_at(
        self, text: str, letters: str, places: list[int], first: int, longer_than: int
    ) -> list[Match]:
        """A whole word with one letter wrong, missing or added."""
        start = places[first]
        if not (self._near and _is_boundary(text, start) and (found := _WORD.match(text, start))):
            return []
        word = letters[first : first + len(found[0])]
        known = next(filter(None, map(self._near.get, _with_one_less(word))), None)
        if not known or len(word) <= longer_than + 1:
            return []
        return [Match(start, found.end(), self._roles[known], word)]

    def _continues(self, text: str, letters: str, last: int, end: int) -> bool:
        """Whether a currency or another known word follows at once, as in TOTALEUR."""
        rest = letters[last + 1 : last + 20]
        is_known = any(rest[:n] in self._roles for n in range(3, len(rest) + 1))
        return is_known or bool(re.match(r"[A-Z]{2,3}(?![A-Za-z])", text[end:]))


def _with_one_less(word: str) -> list[str]:
    return [word, *(word[:n] + word[n + 1 :] for n in range(len(word)))]


def _is_boundary(text: str, place: int) -> bool:
    before, after = text[place - 1 : place], text[place : place + 1]
    if not (before.isalpha() and after.isalpha()) or is_unspaced(before) or is_unspaced(after):
        return True
    return before.islower() and after.isupper()


@cache
def _languages() -> dict[str, dict[str, list[str]]]:
    folder = files("ocrtet_fields").joinpath("languages")
    texts = {x.name[:-4]: x.read_text("utf-8") for x in folder.iterdir() if x.name.endswith(".yml")}
    return {
        language: {
            role: [word.strip() for word in words.split(",")]
            for role, words in yaml.load(text, yaml.BaseLoader).items()
        }
        for language, text in sorted(texts.items())
    }


@cache
def vocabulary(*roles: str, allows_typos: bool = False) -> Vocabulary:
    """The words that have these roles, in every language."""
    known = _languages().values()
    return Vocabulary(
        {role: [x for words in known for x in words.get(role, [])] for role in roles}, allows_typos
    )


@cache
def month_numbers() -> dict[str, int]:
    lists = (words.get("months", []) for words in _languages().values())
    return {
        x: n for months in lists for n, names in enumerate(months, 1) for x in folded(names).split()
    }


@cache
def currency_names() -> Vocabulary:
    """Each name's role is its ISO code."""
    names = defaultdict(list)
    for words in _languages().values():
        for code, _, name in (entry.partition(" ") for entry in words.get("currencies", [])):
            names[code].append(name)
    return Vocabulary(names)


def language_of(texts: Iterable[str]) -> str | None:
    """The language with the most different words in the texts, counting none that others share."""
    words = {match.word: match.roles for text in texts for match in _by_language().find(text)}
    own = [
        min(roles) for word, roles in words.items() if len(roles) == 1 and len(word.encode()) > 3
    ]
    return max(sorted(set(own)), key=own.count, default=None)


@cache
def _by_language() -> Vocabulary:
    return Vocabulary(
        {
            language: [x for role, listed in words.items() if role not in _LISTS for x in listed]
            for language, words in _languages().items()
        }
    )
