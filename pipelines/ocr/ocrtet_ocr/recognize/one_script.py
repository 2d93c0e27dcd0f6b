"""The passes that choose among characters of one shape, so that a search finds each word."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace

import cv2
import numpy as np

from ocrtet_ocr.language.homoglyphs import SCRIPTS, in_one_script
from ocrtet_ocr.language.tags import languages_in
from ocrtet_ocr.language.variants import in_usual_forms
from ocrtet_ocr.readings import Reading
from ocrtet_ocr.recognize.coverage import ink_of
from ocrtet_ocr.recognize.draft import Draft, Line, Read

_ZEROS = re.compile(r"(?<!\d )(?<!\S)[0OОΟ]{2,}(?!\S)(?! \d)")
_ROUND = 0.8  # a capital O is wider than this for its height, and a zero is narrower


def spell_in_one_script(draft: Draft, read: Read) -> Draft:
    usual = next((x for x in draft.profile.scripts if x in SCRIPTS[1:]), None)
    if not usual:
        return draft
    return _with_texts(draft, (in_one_script(_with_os(draft, x), usual) for x in draft.lines))


def use_usual_forms(draft: Draft, read: Read) -> Draft:
    tags = [language.tag for language in languages_in(draft.options.language)]
    for script in draft.profile.scripts:
        texts = [line.reading.text for line in draft.lines]
        if (usual := in_usual_forms(texts, script, tags)) != texts:
            draft = _with_texts(draft, usual)
    return draft


def _with_os(draft: Draft, line: Line) -> str:
    """A word of nothing but O, such as the Russian for a limited company, reads as zeros."""

    def measured(word: re.Match[str]) -> str:
        ink, characters = ink_of(draft, line), line.reading.characters[slice(*word.span())]
        left, _, wide, high, _ = cv2.connectedComponentsWithStats(ink.view(np.uint8))[2][1:].T
        middles = (left + wide / 2) / ink.shape[1]
        own = (middles > characters[0].start) & (middles < characters[-1].end)
        is_round = own.sum() == len(characters) and np.median((wide / high)[own]) > _ROUND
        return word[0].replace("0", "O") if is_round else word[0]

    return _ZEROS.sub(measured, line.reading.text)


def _with_texts(draft: Draft, texts: Iterable[str]) -> Draft:
    allowed = draft.options.characters

    def respelled(line: Line, text: str) -> Line:
        pairs = zip(line.reading.characters, text, strict=True)
        characters = [c._replace(text=x) if x in (allowed or x) else c for c, x in pairs]
        return line.with_reading(Reading(characters, line.reading.length))

    return replace(draft, lines=list(map(respelled, draft.lines, texts)))
