"""Recognised lines to the page that callers get. No pixels are needed here."""

from __future__ import annotations

import numpy as np

from ocrtet.system.watchdog import with_progress
from ocrtet_client import Line, Page
from ocrtet_ocr.geometry import whole_pixels
from ocrtet_ocr.language.scripts import scripts_of_lines
from ocrtet_ocr.layout import arrange
from ocrtet_ocr.layout.gutters import split_at_gutters
from ocrtet_ocr.layout.words import inked_quad, split_words
from ocrtet_ocr.lines import Recognized, Settings


def build_page(recognized: Recognized, settings: Settings) -> Page:
    found, size = split_at_gutters(recognized.lines), (settings.width, settings.height)
    paragraphs = arrange(np.array([inked_quad(line) for line in found]), [x.text for x in found])
    boxes = whole_pixels(np.array([line.quad for line in found]).reshape(-1, 4, 2), *size)
    scripts = scripts_of_lines([line.text for line in found])
    lines = [
        Line(
            text=found[index].text,
            confidence=found[index].confidence,
            box=boxes[index],
            block=block,
            words=split_words(found[index], *size),
            source=found[index].source,
            script=scripts[index],
        )
        for block, rows in enumerate(paragraphs)
        for row in rows
        for index in with_progress(row)
    ]
    text = "\n\n".join(
        "\n".join(" ".join(found[index].text for index in row) for row in rows)
        for rows in paragraphs
    )
    return Page(
        number=1,
        width=settings.width,
        height=settings.height,
        dpi=settings.dpi,
        angle=recognized.angle,
        text=text.strip(),
        lines=lines,
        model=recognized.model,
        warnings=[*settings.warnings, *recognized.warnings],
    )
