"""Links, formulas and references to footnotes inside a part's text.

Each is set between Unicode noncharacters, so that it travels with its text through all joining.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

from ocrtet_document.text.words import PlacedWord

Kind = Literal["text", "link", "formula", "footnote"]
_STARTS: dict[Kind, str] = {"link": "\ufdd0", "formula": "\ufdd1", "footnote": "\ufdd2"}
_KINDS = {start: kind for kind, start in _STARTS.items()}
_TEXT_START, END = "\ufdd3", "\ufdd4"
_MARKS = re.compile("[\ufdd0-\ufdd4]")
_SPAN = re.compile(f"([\ufdd0-\ufdd2])([^\ufdd0-\ufdd4]*){_TEXT_START}([^\ufdd0-\ufdd4]*){END}")
_FOOTNOTE_MARK = re.compile(r"(?<=[^\W\d_])[.,;:][⁰¹²³⁴-⁹]{1,3}$")
_CLOSING_PUNCTUATION = re.compile(r"(?<=[^\W_])[.,;:]+$")


class Span(NamedTuple):
    kind: Kind
    text: str
    """As it is printed."""
    target: str = ""
    """A link's address, a formula's LaTeX or a footnote's label."""


def marked(kind: Kind, text: str, target: str) -> str:
    return f"{_STARTS[kind]}{harmless(target)}{_TEXT_START}{text}{END}"


def harmless(text: str) -> str:
    """Recognised text must not pass for our marks."""
    return _MARKS.sub("\ufffd", text)


def unmarked(text: str) -> str:
    return _SPAN.sub(r"\3", text)


def with_links(words: Sequence[PlacedWord]) -> list[PlacedWord]:
    """A footnote's mark at the end of a word is no part of its link."""

    def linked(word: PlacedWord, address: str) -> PlacedWord:
        text = _FOOTNOTE_MARK.sub("", word.text)
        return word._replace(text=marked("link", text, address) + word.text[len(text) :])

    return [linked(word, word.link) if word.link else word for word in words]


def spans_of(text: str) -> Iterator[Span]:
    """The whole text, in order. The words of one link are one span."""
    spans: list[Span] = []
    place = 0
    for found in _SPAN.finditer(text):
        span = Span(_KINDS[found[1]], found[3], found[2])
        between, place = text[place : found.start()], found.end()
        is_same_link = spans and span.kind == "link" and spans[-1][::2] == span[::2]
        if is_same_link and not between.strip():
            spans.append(span._replace(text=between + span.text))
        else:
            spans += [Span("text", between), span]
    spans.append(Span("text", text[place:]))
    for (kind, target), run in groupby(spans, lambda span: (span.kind, span.target)):
        joined = "".join(span.text for span in run)
        ending = _CLOSING_PUNCTUATION.search(joined[-20:]) if kind == "link" else None
        rest = ending[0] if ending else ""
        pieces = Span(kind, joined.removesuffix(rest), target), Span("text", rest)
        yield from (piece for piece in pieces if piece.text)


def outside_spans(
    pattern: re.Pattern[str], replace: Callable[[re.Match[str]], str], text: str
) -> str:
    """`pattern.sub`, on the text that is in no link or formula."""
    pieces, place = [], 0
    for found in _SPAN.finditer(text):
        pieces += [pattern.sub(replace, text[place : found.start()]), found[0]]
        place = found.end()
    return "".join([*pieces, pattern.sub(replace, text[place:])])
