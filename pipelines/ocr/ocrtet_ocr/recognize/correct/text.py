"""Corrections that need only the text: the rules of `language/`, applied to a page."""

from __future__ import annotations

from collections.abc import Iterable

from ocrtet_ocr.language import spelling
from ocrtet_ocr.language.homoglyphs import SCRIPTS, in_one_script
from ocrtet_ocr.language.tags import languages_in
from ocrtet_ocr.language.variants import in_usual_forms
from ocrtet_ocr.readings import Reading
from ocrtet_ocr.recognize.state import LineState, PageState


def spell_in_one_script(page: PageState) -> PageState:
    """A word that mixes Latin with Cyrillic or Greek looks right, and no search finds it."""
    usual = next((x for x in page.profile.scripts if x in SCRIPTS[1:]), None)
    if not usual:
        return page
    return _with_texts(page, (in_one_script(line.reading.text, usual) for line in page.lines))


def use_usual_forms(page: PageState) -> PageState:
    """Choose among the characters of one script that share a shape, by the page's language."""
    tags = [language.tag for language in languages_in(page.options.language)]
    for script in page.profile.scripts:
        texts = [line.reading.text for line in page.lines]
        if (usual := in_usual_forms(texts, script, tags)) != texts:
            page = _with_texts(page, usual)
    return page


def apply_word_list(page: PageState) -> PageState:
    if not (page.options.dictionary and spelling.is_english(x.reading for x in page.lines)):
        return page
    return page.with_lines(
        line.with_reading(spelling.respelled(line.reading, page.characters)) for line in page.lines
    )


def _with_texts(page: PageState, texts: Iterable[str]) -> PageState:
    """Each text has as many characters as its line."""

    def respelled(line: LineState, text: str) -> LineState:
        pairs = zip(line.reading.characters, text, strict=True)
        characters = [c._replace(text=x) if page.allows(x) else c for c, x in pairs]
        return line.with_reading(Reading(characters, line.reading.length))

    return page.with_lines(map(respelled, page.lines, texts))
