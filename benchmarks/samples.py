"""Drawn pages for the benchmarks that need no data."""

import io
import random

from PIL import Image, ImageDraw, ImageFont

_WORDS = ["anchor", "basket", "copper", "dinner", "engine", "forest", "hammer", "meadow"]


def page(size, lines, seed=0, words=3):
    """That many lines, spread evenly over columns."""
    chance, font = random.Random(seed), ImageFont.load_default(22)
    image = Image.new("L", size, 255)
    columns = max(1, size[0] // (110 * words))
    rows = -(-lines // columns)
    for number in range(lines):
        place = 20 + number // rows * 110 * words, 15 + number % rows * (size[1] - 20) / rows
        ImageDraw.Draw(image).text(place, " ".join(chance.choices(_WORDS, k=words)), 0, font)
    return image


def encoded(image, format="PNG", copies=1):
    file = io.BytesIO()
    image.save(file, format, save_all=copies > 1, append_images=[image] * (copies - 1))
    return file.getvalue()
