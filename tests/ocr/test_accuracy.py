"""A floor under accuracy that needs no evaluation data: drawn pages of words in no word list."""

import io
import random
from collections import Counter

import pytest
from PIL import Image, ImageFilter

from ocrtet_document.text.english import commonness
from support.drawing import draw, encoded


def made_up_words(count, seed):
    """Names and amounts. They leave out what this font makes ambiguous: l and I, 0 and O."""
    chance = random.Random(seed)
    while count:
        name = "".join(chance.choice("bdfghkpstvz") + chance.choice("aeiou") for _ in range(3))
        amount = "{}{}{}.{}{}".format(*chance.choices("123456789", k=5))
        if not commonness(name):
            count -= 1
            yield chance.choice([name, name, name.title(), amount])


def as_scanned(image):
    tilted = image.rotate(1.3, Image.Resampling.BICUBIC, True, fillcolor="white")
    soft = tilted.filter(ImageFilter.GaussianBlur(0.9))
    return Image.open(io.BytesIO(encoded(soft, "JPEG", quality=45)))


@pytest.mark.parametrize(
    ("size", "wear"), [(14, lambda image: image), (26, as_scanned)], ids=["screen", "scan"]
)
def test_words_that_only_the_networks_can_know(read, size, wear):
    words = list(made_up_words(120, seed=size))
    page = read(wear(draw([" ".join(words[n : n + 6]) for n in range(0, 120, 6)], size)))
    misread = Counter(words) - Counter(page["text"].split())
    assert misread.total() <= 3, misread
