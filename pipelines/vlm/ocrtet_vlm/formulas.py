"""Formulas as LaTeX, checked against the characters that OCR or the PDF gave."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import groupby

import numpy as np

from ocrtet_client import Box, Line, Page, PageWarning, Region
from ocrtet_client.results import InlineFormula
from ocrtet_document.boxes import slice_box, spanning
from ocrtet_document.regions import DOUBTFUL, FORMULA_UNREAD, UNREAD
from ocrtet_document.text.latex import fault_of, tokens_of
from ocrtet_document.text.mathematics import (
    EQUATION_NUMBER,
    FUNCTIONS,
    RELATION,
    SYMBOL,
    is_plain,
    worded_fraction,
)
from ocrtet_document.text.words import PlacedWord, words_of
from ocrtet_vlm.models import NoAnswer
from ocrtet_vlm.requests import Request

_SURE, _PLAUSIBLE = 0.9, 0.4  # F1 of the letters and digits in both readings
_PROSE = ("paragraph", "list_item", "caption", "footnote")
_TAGS = re.compile(r"</?(?:formula|doctag|text|code|loc_\d+|end_of_utterance)>|<\|\w+\|>|</s>")
_DELIMITED = re.compile(r"(?:```(?:latex)?|\$\$?|\\[\[(])(.*?)(?:```|\$\$?|\\[\])])", re.DOTALL)
_ONE_ROW_ARRAY = re.compile(
    r"\\begin\{array\} ?\{[ lcr]*\} ?((?:(?!\\\\|\\begin).)*?) ?\\end\{array\}"
)
_ACCENT = re.compile(r"\\(?:d?dot|bar|hat|tilde|check|breve|acute|grave)\b")
_SHORT_WORD = re.compile(
    r"\W*(?:a[nst]?|b[ey]|do|i[fnst]|no|o[fnr]|[st]o|u[ps]|we)\W*", re.IGNORECASE
)
_MEASUREMENT = re.compile(r"%|[A-Z]{2}|\d ?[µμ][A-Za-z]|://")
_DOUBT = (
    "The LaTeX of this formula has letters or digits that OCR did not read, or lacks some that it "
    "did. Compare it with the page."
)


def displayed_formulas(page: Page) -> Iterator[Request]:
    for region in page.regions or []:
        if region.kind == "formula" and region.lines:
            lines = [page.lines[n] for n in region.lines]
            box, number = _without_number(region.box, lines)
            text = " ".join(line.text for line in lines if line is not number)
            tag = number.text[1:-1] if number else ""
            yield Request("formula", box, partial(_accept, region, text, tag), FORMULA_UNREAD)


def _without_number(box: Box, lines: list[Line]) -> tuple[Box, Line | None]:
    """The formula's number is taken from OCR, and the wide gap before it is not shown."""
    along = np.subtract(box[1], box[0])
    places = [np.subtract(x.box, box[0]) @ along / max(1, along @ along) for x in lines]
    last = int(np.argmax([place.min() for place in places]))
    numbers = [line for line in lines if EQUATION_NUMBER.fullmatch(line.text)]
    if len(lines) < 2 or len(numbers) != 1 or numbers[0] is not lines[last]:
        return box, None
    start = places[last].min()
    end = max(place.max() for n, place in enumerate(places) if n != last)
    return (slice_box(box, 0, (3 * start + end) / 4), lines[last]) if end < start else (box, None)


def _accept(region: Region, text: str, tag: str, answer: str) -> PageWarning | None:
    latex = latex_in(answer)
    agreement, has_same_figures = compare(latex, text)
    is_sure = agreement >= _SURE and has_same_figures
    if agreement < _PLAUSIBLE or not (is_sure or region.style == UNREAD):
        raise NoAnswer("its answer differs from what OCR read")
    region.latex, region.confidence = latex + rf" \tag{{{tag}}}" * bool(tag), round(agreement, 3)
    region.style = None if is_sure else DOUBTFUL
    return None if is_sure else PageWarning(code="formula_doubtful", detail=_DOUBT, box=region.box)


def inline_formulas(page: Page) -> Iterator[Request]:
    """Only those that plain text cannot spell: `n = 25` and `5 µm` stay as they are."""
    for region in (region for region in page.regions or [] if region.kind in _PROSE):
        for number in region.lines:
            for is_prose, run in groupby(words_of(page.lines[number]), _is_prose):
                words = list(run)
                text = "".join(" " * x.spaced + x.text for x in words).strip().rstrip(".,;:")
                if not is_prose and _needs_latex(text):
                    accept = partial(_accept_inline, region, number, text)
                    box = spanning(words[0].box, words[-1].box)
                    yield Request("formula", box, accept, FORMULA_UNREAD)


def _is_prose(word: PlacedWord) -> bool:
    is_short = _SHORT_WORD.fullmatch(word.text)
    return bool(is_short or word.link or word.struck_out) or worded_fraction(word.text) > 0.5


def _needs_latex(text: str) -> bool:
    has_operator = RELATION.search(text) or (SYMBOL.search(text) and re.search("[+−/^∑∫√∂]", text))
    has_variable = any(map(str.isalpha, text))
    return bool(has_operator and has_variable) and not (is_plain(text) or _MEASUREMENT.search(text))


def _accept_inline(region: Region, line: int, text: str, answer: str) -> None:
    """A sentence has no place for a mark of doubt, so a doubtful answer is not used."""
    latex = re.sub(r"(?:\\[,;: ]|(?<!\\right)(?<!\\right )[.,;:]|\s)+$", "", latex_in(answer))
    agreement, has_same_figures = compare(latex, text)
    # The tail of a letter in the line above looks like an accent.
    has_new_accent = _ACCENT.search(latex) and not any(
        map(_is_accent, unicodedata.normalize("NFKD", text))
    )
    if agreement < _SURE or not has_same_figures or has_new_accent or fault_of(latex):
        raise NoAnswer("its answer differs from what OCR read")
    region.formulas = [*region.formulas, InlineFormula(line=line, text=text, latex=latex)]


def _is_accent(character: str) -> bool:
    return unicodedata.category(character) in ("Mn", "Sk", "Lm")


def latex_in(answer: str) -> str:
    """Without the tags or delimiters that models put around it."""
    latex = _TAGS.sub("", answer).strip()
    while delimited := _DELIMITED.fullmatch(latex):
        latex = delimited[1].strip()
    latex = " ".join(latex.split()).replace(r"\hdots", r"\dots")  # few viewers know the former
    if one_row := _ONE_ROW_ARRAY.fullmatch(latex):
        latex = re.sub(r"(?<!\\)& ?", "", one_row[1])
    if (r"\\" in latex or re.search(r"(?<!\\)&", latex)) and r"\begin" not in latex:
        latex = rf"\begin{{aligned}} {latex} \end{{aligned}}"
    if fault := fault_of(latex):
        raise NoAnswer(f"its answer is no LaTeX: {fault}")
    return latex


def compare(latex: str, text: str) -> tuple[float, bool]:
    """The F1 of their characters, in any order, and whether digits and signs are equal."""
    bare = re.sub(r"(\\begin *\{array\}) *\{[^{}]*\}", r"\1", latex)
    ours, theirs = _characters(text), _characters("".join(map(_as_printed, tokens_of(bare))))
    agreement = 2 * (ours & theirs).total() / max(1, ours.total() + theirs.total())
    return agreement, all(map(str.isalpha, (ours - theirs) + (theirs - ours)))


def _characters(text: str) -> Counter[str]:
    plain = re.sub("[−–]", "-", unicodedata.normalize("NFKD", text).casefold())
    return Counter(character for character in plain if character.isalnum() or character in "+-=")


def _as_printed(token: str) -> str:
    if not token.startswith("\\") or token[1:] in FUNCTIONS:
        return token
    name = token[1:].removeprefix("var").upper().replace("LAMBDA", "LAMDA")
    with suppress(KeyError):
        return unicodedata.lookup(f"GREEK SMALL LETTER {name}")
    return {r"\ell": "l", r"\hbar": "h"}.get(token, "")
