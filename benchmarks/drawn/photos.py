"""Phone photos of curled pages, open books, and several receipts on a table.

A photo is drawn backwards: each of its pixels is traced to a place on a flat sheet. The same trace
says whether a box in the photo lies on the word that it names.
"""

import random
import re
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from drawn.paper import LATIN, MONO, encoded, font_file
from drawn.words import WORDS


@dataclass(frozen=True)
class Sheet:
    grey: np.ndarray
    rows: list[str]
    """In reading order."""
    words: list[tuple[str, tuple[float, float, float, float]]]
    """Each with its left, top, right and bottom."""


Trace = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]
"""From x and y in the photo to x and y on a sheet."""


@dataclass(frozen=True)
class Photo:
    data: bytes
    sheets: list[tuple[Sheet, Trace]]
    """In reading order."""

    @property
    def rows(self):
        return [row for sheet, _ in self.sheets for row in sheet.rows]

    def lies_on(self, text, box):
        """Whether the box has its middle on a word with this text, and spans most of that word."""
        for sheet, trace in self.sheets:
            xs, ys = trace(*np.array(box, float).T)
            for word, (left, top, right, bottom) in sheet.words:
                spanned = min(right, xs.max()) - max(left, xs.min()) > 0.7 * (right - left)
                if word == text and spanned and top < ys.mean() < bottom:
                    return True
        return False


def _printed(size, font, pieces, rows, rules=()):
    """`pieces` are texts, each with its left end and its baseline."""
    image = Image.new("L", [round(side) for side in size], 255)
    pen, words = ImageDraw.Draw(image), []
    for text, x, y in pieces:
        pen.text((x, y), text, 0, font, "ls")
        for word in re.finditer(r"\S+", text):
            left, right = (x + font.getlength(text[:end]) for end in word.span())
            words.append((word[0], (left, y - 0.75 * font.size, right, y + 0.1 * font.size)))
    for rule in rules:
        pen.line(rule, 60, 1)
    return Sheet(np.asarray(image), rows, words)


def _font(chance, names, em):
    file = font_file(chance.choice(names))
    return ImageFont.truetype(file, em, layout_engine=ImageFont.Layout.BASIC)


def prose(chance, font, width, count, columns=1):
    """`width` is that of a column, in ems."""
    em, pitch, pieces = font.size, chance.uniform(1.25, 1.6), []
    for column, row in np.ndindex(columns, count):
        words, room = [], width * em * (1 if chance.random() < 0.9 else chance.uniform(0.4, 0.8))
        while font.getlength(" ".join(words)) < room:
            words.append(chance.choice(WORDS) if chance.random() < 0.95 else _amount(chance))
        place = (2.5 + column * (width + 2)) * em, (3 + row * pitch) * em
        pieces.append((" ".join(words[:-1]), *place))
    size = (3 + columns * (width + 2)) * em, (5 + count * pitch) * em
    return _printed(size, font, pieces, [text for text, _, _ in pieces])


def _amount(chance):
    return f"{chance.randint(1, 999)}.{chance.randint(10, 99)}"


def till_roll(chance, font, count):
    em, width, pitch = font.size, chance.uniform(17, 25), chance.uniform(1.3, 1.7)
    rows = [" ".join(chance.choices(WORDS, k=2)).title()]
    pieces = [(rows[0], (width * em - font.getlength(rows[0])) / 2, 2.5 * em)]
    for row in range(count):
        label = (
            " ".join(chance.choices(WORDS, k=chance.choice((1, 1, 2)))).capitalize()[:15].strip()
        )
        amount, y = _amount(chance), (4.7 + row * pitch) * em
        pieces += [(label, 1.5 * em, y), (amount, (width - 1.5) * em - font.getlength(amount), y)]
        rows.append(f"{label} {amount}")
    rules = [(1.5 * em, 3.2 * em, (width - 1.5) * em, 3.2 * em)] * (chance.random() < 0.5)
    return _printed((width * em, (6 + count * pitch) * em), font, pieces, rows, rules)


def _bend(chance, shape, steepest):
    """How far the paper sags at each fraction of its width, in widths."""
    t = np.linspace(0, 1, 200)
    sag = {
        "arc": (t - chance.uniform(0.35, 0.65)) ** 2,
        "spine": np.exp(-t / chance.uniform(0.12, 0.3)) + chance.uniform(0, 0.6) * t**2,
        "wave": np.sin(2 * np.pi * (chance.uniform(0.8, 1.8) * t + chance.random())),
        "book": np.exp(-abs(t - 0.5) / chance.uniform(0.06, 0.14)) + 1.5 * (t - 0.5) ** 2,
    }[shape]
    sag = sag[:: chance.choice((1, -1))] * chance.choice((1, -1))
    sag = (sag - sag.mean()) * steepest / abs(np.gradient(sag, t)).max()
    return lambda fractions: np.interp(fractions, t, sag)


def _laid(chance, sheet, centre, degrees, bend=None, perspective=0.0):
    """Seen from nearby, the top and the bottom of a curled sheet bend by different amounts."""
    height, width = sheet.grey.shape
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    lean_x, lean_y = (chance.uniform(-perspective, perspective) / side for side in (width, height))
    fading = chance.choice((0, chance.uniform(-1.5, 1.5))) / max(width, height)

    def trace(x, y):
        x, y = x - centre[0], y - centre[1]
        x, y = cos * x + sin * y, cos * y - sin * x
        depth = np.maximum(1 + lean_x * x + lean_y * y, 0.1)
        x, y = x / depth + width / 2, y / depth
        if bend:
            y = y - width * bend(x / width) * (1 + fading * y)
        return x, y + height / 2

    return sheet, trace


def _table(chance, size, kind):
    noise = np.random.default_rng(chance.getrandbits(32))
    level = {
        "dark": (25, 100),
        "light": (195, 225),
        "wood": (110, 190),
        "cloth": (90, 200),
        "white": (238, 250),
    }[kind]
    table = np.full((*size[::-1], 3), chance.uniform(*level), np.float32)
    grain = {"wood": (6, size[1] // 7), "cloth": (size[0] // 9, size[1] // 9)}.get(kind)
    if grain:
        pattern = noise.normal(0, chance.uniform(8, 25), grain[::-1]).astype(np.float32)
        table = (table + cv2.resize(pattern, size)[..., None]) * np.float32([1, 0.85, 0.65])
    return table


def _photographed(chance, size, sheets, table, shadow=0.0):
    x, y = np.meshgrid(*(np.arange(side, dtype=np.float32) + 0.5 for side in size))
    image = _table(chance, size, table)
    for sheet, trace in sheets:
        places = [np.float32(values) - 0.5 for values in trace(x, y)]
        grey, cover = (
            cv2.remap(source, *places, cv2.INTER_LINEAR)[..., None].astype(np.float32)
            for source in (sheet.grey, np.full_like(sheet.grey, 255))
        )
        if shadow:
            image *= (
                1
                - shadow
                / 255
                * cv2.GaussianBlur(np.roll(cover, (2, 1), (0, 1)), (0, 0), 3)[..., None]
            )
        image = image * (1 - cover / 255) + 0.1 * cover + 0.87 * grey
    way = chance.uniform(0, 2 * np.pi)
    along = ((x / size[0] - 0.5) * np.cos(way) + (y / size[1] - 0.5) * np.sin(way)).astype("f")
    edge = np.tanh((along - chance.uniform(-0.2, 0.4)) / chance.choice((0.02, 0.1, 0.3)))
    image *= 1 - chance.uniform(0, 0.2) * (1 + edge[..., None])
    image = cv2.GaussianBlur(image, (0, 0), chance.uniform(0.3, 0.7))
    image += 3 * np.random.default_rng(chance.getrandbits(32)).standard_normal((*x.shape, 1), "f")
    picture = Image.fromarray(image.clip(0, 255).astype(np.uint8))
    return Photo(encoded(picture, "JPEG", quality=chance.randint(70, 92)), sheets)


def _alone(chance, sheet, shape, steepest, turn=0):
    height, width = sheet.grey.shape
    size = (round(1.15 * width), round(1.1 * height + 0.2 * width))[:: -1 if turn % 180 else 1]
    degrees, bend = turn + chance.uniform(-5, 5), _bend(chance, shape, steepest)
    laid = _laid(chance, sheet, np.divide(size, 2), degrees, bend, chance.choice((0, 0.15)))
    return _photographed(chance, size, [laid], chance.choice(("dark", "light", "wood")))


def curled_page(chance, turn=0, columns=1):
    font = _font(chance, LATIN, chance.choice((18, 22, 26, 34)))
    width = chance.uniform(26, 40) if columns == 1 else 20
    sheet = prose(chance, font, width, chance.randint(9, 18), columns)
    shape = chance.choice(("arc", "spine", "wave"))
    return _alone(chance, sheet, shape, chance.uniform(0.15, 0.35 + 0.2 * (shape != "wave")), turn)


def curled_columns(chance):
    return curled_page(chance, columns=2)


def turned_page(chance):
    return curled_page(chance, turn=chance.choice((90, 180, 270)))


def open_book(chance):
    font = _font(chance, LATIN, chance.choice((18, 22, 26)))
    left, right = (prose(chance, font, 24, 13) for _ in range(2))
    height, width = max(len(left.grey), len(right.grey)), left.grey.shape[1]
    gutter = 1 - 0.5 * np.exp(-abs(np.arange(2 * width) - width) / (2 * font.size))
    grey = np.hstack(
        [np.pad(x.grey, ((0, height - len(x.grey)), (0, 0)), "edge") for x in (left, right)]
    )
    moved = [(word, (a + width, b, c + width, d)) for word, (a, b, c, d) in right.words]
    spread = Sheet((grey * gutter).astype(np.uint8), left.rows + right.rows, left.words + moved)
    return _alone(chance, spread, "book", chance.uniform(0.3, 0.7))


def curled_receipt(chance):
    sheet = till_roll(chance, _font(chance, MONO + LATIN[:1], chance.choice((20, 26, 32))), 12)
    return _alone(chance, sheet, chance.choice(("arc", "spine")), chance.uniform(0.15, 0.45))


def receipts(
    chance, tilt=None, curl=0.0, turns=(0,), tables=("dark", "light", "wood", "cloth"), shadow=0.0
):
    """Two or three side by side, or four in a grid."""
    across, down = chance.choice(((2, 1), (2, 1), (3, 1), (2, 2)))
    em, tilt = chance.choice((18, 22, 26)), tilt or chance.choice((2, 6, 20))
    sheets = [
        till_roll(chance, _font(chance, MONO + LATIN[:1], em), chance.randint(4, 9))
        for _ in range(across * down)
    ]
    angles = [chance.uniform(-tilt, tilt) + chance.choice(turns) for _ in sheets]
    extents = [
        cv2.boundingRect(cv2.boxPoints(((0, 0), sheet.grey.shape[::-1], angle)))[2:]
        for sheet, angle in zip(sheets, angles, strict=True)
    ]
    cell = np.max(extents, axis=0) + em * np.array([chance.uniform(1, 4), 2 + 6 * curl])
    laid = [
        _laid(
            chance,
            sheet,
            (np.array(divmod(number, across)[::-1]) + 0.5) * cell + em,
            angle,
            _bend(chance, "arc", curl) if curl else None,
        )
        for number, (sheet, angle) in enumerate(zip(sheets, angles, strict=True))
    ]
    size = tuple(round(side) for side in cell * (across, down) + 2 * em)
    return _photographed(chance, size, laid, chance.choice(tables), shadow)


def touching_receipts(chance):
    """Each of two lies against the other or over its margin, and casts a thin shadow."""
    em = chance.choice((18, 22, 26))
    sheets = [
        till_roll(chance, _font(chance, MONO + LATIN[:1], em), chance.randint(5, 12))
        for _ in range(2)
    ]
    (first, left), (second, right) = (sheet.grey.shape for sheet in sheets)
    size = left + right + 6 * em, max(first, second) + 8 * em
    xs = 3 * em + left / 2, (3 + chance.uniform(-0.5, 0.5)) * em + left + right / 2
    laid = [
        _laid(chance, sheet, (x, size[1] / 2 + chance.uniform(-2, 2) * em), chance.uniform(-2, 2))
        for sheet, x in zip(sheets, xs, strict=True)
    ]
    table = chance.choice(("dark", "light", "wood", "cloth"))
    return _photographed(chance, size, laid, table, chance.choice((0, 0.3)))


def white_table(chance):
    """Only their shadows show where the receipts end."""
    return receipts(chance, tables=("white",), shadow=chance.uniform(0.15, 0.35))


def curled_receipts(chance):
    return receipts(chance, curl=chance.uniform(0.15, 0.35))


def turned_receipts(chance):
    return receipts(chance, turns=(0, 0, 0, 90, 180))


PHOTOS = {
    kind.__name__: kind
    for kind in (
        curled_page,
        curled_columns,
        turned_page,
        open_book,
        curled_receipt,
        receipts,
        curled_receipts,
        turned_receipts,
        touching_receipts,
        white_table,
    )
}


def photo(kind: str, seed: int) -> Photo:
    return PHOTOS[kind](random.Random(f"{kind} {seed}"))
