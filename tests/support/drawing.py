"""Inputs drawn on the spot, so that the right answer is known."""

import io
import random
from pathlib import Path

import pikepdf
from PIL import Image, ImageDraw, ImageFont

from support.places import need

WORDS = [
    "anchor", "basket", "copper", "dinner", "engine", "forest", "hammer", "jacket",
    "kitchen", "meadow", "orange", "pepper", "rocket", "sunset", "thunder", "window",
]  # fmt: skip
CHINESE = ["春天的风吹过山谷", "我们今天去图书馆看书", "这个城市有很多公园", "明天早上八点开会"]


def font(size, text=""):
    if text.isascii():
        return ImageFont.load_default(size)
    found = next(Path("/usr/share/fonts").rglob("wqy-microhei.ttc"), None)
    return ImageFont.truetype(need(found, "the font package fonts-wqy-microhei"), size)


def sentences(count, words=5, seed=0):
    """Each starts with its own number."""
    chance = random.Random(seed)
    # No zeros: in this font the recognisers cannot tell one from the letter O.
    numbers = [number for number in range(2345, 9999, 11) if "0" not in str(number)][:count]
    return [f"{number} {' '.join(chance.choices(WORDS, k=words))}" for number in numbers]


def draw(
    lines, size=28, canvas=None, at=(30, 24), ink="black", paper="white", mode="RGB", pitch=1.7
):
    face = font(size, "".join(lines))
    width = round(max(map(face.getlength, lines))) + 2 * at[0]
    image = Image.new(mode, canvas or (width, round(len(lines) * pitch * size) + 2 * at[1]), paper)
    for row, line in enumerate(lines):
        ImageDraw.Draw(image).text((at[0], at[1] + row * pitch * size), line, ink, face)
    return image


def encoded(image, format="PNG", **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def png(*lines, **options):
    return encoded(draw(lines, **options))


def document(texts, format="PDF", **options):
    """A scan with one line on each page."""
    first, *rest = (draw([text], canvas=(640, 160)) for text in texts)
    resolution = {"resolution": 100} if format == "PDF" else {"dpi": (100, 100)}
    return encoded(first, format, save_all=True, append_images=rest, **resolution | options)


def texts_of(reply):
    assert reply.status_code == 200, reply.text
    return [page["text"] for page in reply.json()["pages"]]


def changed(data, change=lambda pdf: None, **saving):
    """A PDF after an edit."""
    with pikepdf.open(io.BytesIO(data)) as pdf:
        change(pdf)
        pdf.save(file := io.BytesIO(), **saving)
    return file.getvalue()
