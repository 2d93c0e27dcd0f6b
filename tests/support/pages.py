"""Results made up line by line, for the code that comes after recognition."""

import re

from ocrtet_client import Line, Page, Word
from ocrtet_client.results import box_of

SIDE = 900


def line(text, x, y, height=20):
    """Each character is half as wide as the line is high."""
    step = height // 2
    words = [
        Word(text=m[0], confidence=1, box=box_of(x + step * m.start(), y, x + step * m.end(), y + height))
        for m in re.finditer(r"\S+", text)
    ]  # fmt: skip
    box = box_of(x, y, x + step * len(text), y + height)
    return Line(text=text, confidence=1, box=box, block=0, words=words)


def page_of(lines, angle=0, **more):
    text = "\n".join(line.text for line in lines)
    return Page(**{"number": 1, "dpi": None} | more, width=SIDE, height=SIDE, angle=angle, text=text, lines=lines)  # fmt: skip
