"""On receipts that lie at different angles, each amount stays in its label's row."""

import numpy as np

from ocrtet_client import Line, Page, Word
from ocrtet_ocr.geometry import rectangle, rotation
from ocrtet_structure.pipeline import deskewed_image, with_regions

ITEMS = ["Oak trays", "Tin mugs", "Rugs", "Slate mats", "Baskets", "Hinges", "Aprons"]


def line(text, left, top, degrees, corner):
    turn = rotation(np.radians(degrees)).T
    box = (rectangle(left, top, left + 12 * len(text), top + 24) @ turn + corner).astype(int)
    word = Word(text=text, confidence=1, box=box.tolist())
    return Line(text=text, confidence=1, box=word.box, block=int(degrees > 0), words=[word])


def test_the_tables_of_tilted_receipts_keep_their_rows():
    rows, lines = [], []
    for degrees, corner in ((-4, (60, 120)), (4, (90, 620))):
        for row, item in enumerate(ITEMS):
            rows.append([item, f"{10 + len(rows)}.50"])
            lines += [line(x, 300 * n, 34 * row, degrees, corner) for n, x in enumerate(rows[-1])]
    text = "\n".join(map(" ".join, rows))
    page = Page(number=1, width=600, height=1000, dpi=None, angle=0, text=text, lines=lines)
    image = deskewed_image(page, np.full((1000, 600, 3), 255, np.uint8))
    cells = [cell for x in with_regions(page, image, []).regions for cell in x.cells or []]
    assert [cell.text for cell in cells] == [text for row in rows for text in row]
