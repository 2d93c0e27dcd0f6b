"""Pages from text that is laid out in a test, as a typewriter would print it."""

import re
from textwrap import dedent

from ocrtet_client import Line, Page, Word
from ocrtet_client.results import box_of
from ocrtet_document.fields.embedded import Embedded, WholeDocument
from ocrtet_fields.pipeline import extract

WIDTH, HEIGHT, PITCH = 10, 20, 26


def typed_page(text, number=1):
    """Two spaces or more end a line, as they do for the detector."""
    lines = []
    for row, content in enumerate(dedent(text).strip("\n").split("\n")):
        for run in re.finditer(r"\S+(?: \S+)*", content):

            def box(start, end, run=run, top=row * PITCH):
                left = run.start()
                return box_of((left + start) * WIDTH, top, (left + end) * WIDTH, top + HEIGHT)

            words = [Word(text=x[0], confidence=0.95, box=box(*x.span())) for x in re.finditer(r"\S+", run[0])]  # fmt: skip
            lines.append(Line(text=run[0], confidence=0.95, box=box(0, len(run[0])), block=0, words=words))  # fmt: skip
    whole = "\n".join(line.text for line in lines)
    return Page(number=number, width=1200, height=1700, dpi=None, angle=0, text=whole, lines=lines)


def extracted(*texts, schema="auto", **embedded):
    pages = [typed_page(x, n) if isinstance(x, str) else x for n, x in enumerate(texts, 1)]
    return extract(WholeDocument(pages=pages, embedded=Embedded(**embedded)), schema)


def values(result):
    """A star marks what is verified."""
    return {name: x.value + "*" * x.verified for name, x in result.fields.items()}


def items(result):
    return [tuple(x[k].value for k in ("description", "quantity", "amount") if k in x) for x in result.items]  # fmt: skip
