"""The pass that spells each word in one script."""

from __future__ import annotations

from dataclasses import replace

from ocrtet_ocr.language.homoglyphs import SCRIPTS, in_one_script
from ocrtet_ocr.readings import Reading
from ocrtet_ocr.recognize.draft import Draft, Line, Read


def spell_in_one_script(draft: Draft, read: Read) -> Draft:
    usual = next((x for x in draft.profile.scripts if x in SCRIPTS[1:]), None)
    if not usual:
        return draft
    allowed = draft.options.characters

    def respelled(line: Line) -> Line:
        pairs = zip(line.reading.characters, in_one_script(line.reading.text, usual), strict=True)
        characters = [c._replace(text=x) if x in (allowed or x) else c for c, x in pairs]
        return line.with_reading(Reading(characters, line.reading.length))

    return replace(draft, lines=list(map(respelled, draft.lines)))
