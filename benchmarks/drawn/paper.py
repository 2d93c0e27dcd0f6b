"""A sheet to draw on, and what a screen or a scanner makes of it."""

import io
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

# From Debian's fonts-dejavu-core, fonts-liberation and fonts-wqy-microhei.
LATIN = [
    "DejaVuSans.ttf",
    "DejaVuSerif.ttf",
    "LiberationSans-Regular.ttf",
    "LiberationSans-Bold.ttf",
    "LiberationSerif-Regular.ttf",
]
MONO = ["DejaVuSansMono.ttf", "LiberationMono-Regular.ttf"]
CJK = ["wqy-microhei.ttc"]
_FINE = 3  # pages are drawn this much larger, and scaled down


@dataclass(frozen=True)
class Sample:
    data: bytes
    rows: list[str]
    """What each row of the page says, in reading order."""


@cache
def _fonts():
    return {path.name: path for path in Path("/usr/share/fonts").rglob("*.tt[fc]")}


def font_file(name):
    if name not in _fonts():
        raise SystemExit(f"Install the font {name}.")
    return _fonts()[name]


class Paper:
    """Places and sizes are in ems, so that one layout serves every resolution."""

    def __init__(self, chance, width, height, fonts=LATIN + MONO, pixels=(13, 14, 16, 22, 28)):
        if missing := set(fonts) - _fonts().keys():
            raise SystemExit(f"Install the fonts {', '.join(sorted(missing))}.")
        self.chance, self.pixels = chance, chance.choice(pixels)
        self.em, self._file = _FINE * self.pixels, _fonts()[chance.choice(fonts)]
        self.image = Image.new("RGB", (round(width * self.em), round(height * self.em)), "white")
        self.pen = ImageDraw.Draw(self.image)

    def font(self, size=1.0):
        return ImageFont.truetype(
            self._file, round(size * self.em), layout_engine=ImageFont.Layout.BASIC
        )

    def length(self, text):
        return self.font().getlength(text) / self.em

    def text(self, x, y, text, anchor="ls", size=1.0, ink="black"):
        """`y` is the baseline."""
        self.pen.text((x * self.em, y * self.em), text, ink, self.font(size), anchor)

    def rule(self, *ends):
        self.pen.line([end * self.em for end in ends], "black", max(_FINE, self.em // 16))

    def grid(self, xs, ys):
        for x in xs:
            self.rule(x, ys[0], x, ys[-1])
        for y in ys:
            self.rule(xs[0], y, xs[-1], y)

    def shown(self, image=None):
        image = image or self.image
        return image.resize((image.width // _FINE, image.height // _FINE), Image.Resampling.LANCZOS)

    def sample(self, rows, tilt=1.0):
        """One in three is a screenshot, and the others are scans: tilted, soft, noisy and lossy."""
        if self.chance.random() < 1 / 3:
            return Sample(encoded(self.shown(), "PNG"), rows)
        angle = self.chance.uniform(-tilt, tilt)
        image = self.shown(self.image.rotate(angle, Image.Resampling.BICUBIC, fillcolor="white"))
        image = image.filter(ImageFilter.GaussianBlur(self.chance.uniform(0.2, 0.5)))
        noise = np.random.default_rng(self.chance.getrandbits(32)).normal(0, 5, image.size[::-1])
        levels = 20 + 0.85 * np.asarray(image) + noise[..., None]
        scan = Image.fromarray(levels.clip(0, 255).astype(np.uint8))
        return Sample(encoded(scan, "JPEG", quality=self.chance.randint(55, 85)), rows)


def encoded(image, format, **options):
    image.save(file := io.BytesIO(), format, **options)
    return file.getvalue()
