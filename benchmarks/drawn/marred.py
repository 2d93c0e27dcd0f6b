"""Print that is stamped over, faxed, or made of dots."""

import math

import numpy as np
from PIL import Image, ImageChops, ImageDraw

from drawn import words
from drawn.paper import CJK, LATIN, MONO, Paper, Sample, encoded


def _numbered(paper, count, pitch=1.6):
    rows = [
        f"{paper.chance.randint(1000, 9999)} {words.phrase(paper.chance, 4)}" for _ in range(count)
    ]
    for number, row in enumerate(rows):
        paper.text(2, 3 + pitch * number, row)
    return rows


def _overprint(paper, text, centre, size, degrees, ink):
    font = paper.font(size)
    side = round(1.5 * max(font.getlength(text), font.size))
    mark = Image.new("RGB", (side, side), "white")
    ImageDraw.Draw(mark).text((side / 2, side / 2), text, ink, font, "mm")
    layer = Image.new("RGB", paper.image.size, "white")
    corner = [round(paper.em * x - side / 2) for x in centre]
    layer.paste(mark.rotate(degrees, Image.Resampling.BICUBIC, fillcolor="white"), corner)
    paper.image.paste(ImageChops.multiply(paper.image, layer))


def sealed(chance):
    """A round seal over black text. The rows leave out the seal's own words."""
    paper = Paper(chance, 19, 13, CJK, pixels=(18, 24, 30))
    x, y, radius = chance.uniform(6, 9), chance.uniform(5.5, 7), chance.uniform(3.2, 4.5)
    ink = chance.choice([(220, 30, 35), (235, 70, 70), (205, 45, 60), (60, 80, 215)])
    ring = [paper.em * v for v in (x - radius, y - radius, x + radius, y + radius)]
    paper.pen.ellipse(ring, outline=ink, width=paper.em // 7)
    for place, character in enumerate("样本科技发展有限公司"):
        angle = math.radians(24 * place - 108)
        centre = x + 0.74 * radius * math.sin(angle), y - 0.74 * radius * math.cos(angle)
        _overprint(paper, character, centre, radius / 3.2, -math.degrees(angle), ink)
    _overprint(paper, "★", (x, y), radius / 1.6, 0, ink)
    rows = chance.sample(words.CHINESE, 4)
    for number, row in enumerate(rows):
        paper.text(2, 4 + 1.8 * number, row)
    return paper.sample(rows)


def watermarked(chance):
    """The rows leave out the watermark."""
    paper = Paper(chance, 30, 21, LATIN, pixels=(16, 22))
    rows, grey, degrees = (
        _numbered(paper, 10),
        (chance.randint(175, 215),) * 3,
        chance.randint(20, 45),
    )
    if chance.random() < 0.3:
        _overprint(paper, "DRAFT COPY", (14, 10), 4, degrees, grey)
    else:
        for x, y in np.ndindex(3, 4):
            _overprint(
                paper, "do not share", (3 + 11 * x + y % 2 * 4, 2 + 6 * y), 1.3, degrees, grey
            )
    return paper.sample(rows)


def fax(chance):
    """At 204 by 98 dpi, in black and white."""
    paper = Paper(chance, 36, 17, LATIN, pixels=(28, 31, 34))
    rows, shown = _numbered(paper, 8), paper.shown().convert("L")
    low = shown.resize((shown.width, round(shown.height * 98 / 204)), Image.Resampling.BOX)
    bilevel = low.point(lambda level: 255 * (level > 150)).convert("1")
    return Sample(encoded(bilevel, "TIFF", compression="group3", dpi=(204, 98)), rows)


def dot_matrix(chance):
    rows = [f"{chance.randint(1111, 9999)} {words.phrase(chance, 2).upper()}" for _ in range(5)]
    font = Paper(chance, 1, 1, MONO[:1], pixels=(4,)).font()
    grid = Image.new("1", (200, 85))
    for number, row in enumerate(rows):
        ImageDraw.Draw(grid).text((6, 4 + 15 * number), row, 1, font)
    pitch = 3 * chance.choice([3, 4, 5])
    image = Image.new("L", (grid.width * pitch, grid.height * pitch), 255)
    for y, x in np.argwhere(np.asarray(grid)).tolist():
        ImageDraw.Draw(image).circle((x * pitch, y * pitch), 0.38 * pitch, 50)
    return Sample(encoded(image.reduce(3), "PNG"), rows)
