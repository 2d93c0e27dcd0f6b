"""A page and its lines during recognition. Each stage takes a `PageState` and returns a new one."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from ocrtet import Array, report_progress
from ocrtet_client import Options
from ocrtet_document.text.scripts import is_cjk
from ocrtet_ocr.geometry import aspects, padded, rotated
from ocrtet_ocr.networks.profiles import LINE_HEIGHT, Profile
from ocrtet_ocr.quality import PRESETS, QualityPreset
from ocrtet_ocr.readings import Reading
from ocrtet_ocr.recognize.engine.pooling import Read
from ocrtet_ocr.recognize.engine.reader import LineCrop, Reader
from ocrtet_ocr.recognize.ink import Coverage, LineInk, PageInk
from ocrtet_ocr.scenes import is_scene
from ocrtet_ocr.views import Filter

HIGH_CONFIDENCE = 0.9
"""Text that is read in the wrong orientation, or is no text, seldom reaches this confidence."""
LOW_CONFIDENCE = 0.8
"""A line under this confidence has been read badly, and may have lost many characters."""
DOUBTFUL = 0.75
"""A line under this confidence is returned only if it seems to be text, and with a warning."""

_FIRST_WIDTH_SCALE = 0.85  # until calibration has shown how wide the page's type is
_UNREAD = Reading()

SkipReason = Literal["specks", "unchecked_text"]


@dataclass(frozen=True, slots=True, eq=False)
class LineState:
    quad: Array
    """As it was detected."""
    orientation: int = 0
    """Quarter turns clockwise from the quad to the direction of reading: 1 runs down the page."""
    vertical: bool = False
    """Whether it is a column of upright characters."""
    readings: Mapping[int, Reading] = field(default_factory=dict)
    """The best reading so far in each orientation that was tried."""
    filters: tuple[Filter, ...] = ()
    """Applied to its pixels before every reading."""
    quick_reading: Reading | None = None
    """What `Reader.quick` read, once the main recogniser has taken over."""

    @property
    def aspect(self) -> float:
        """Its length in the direction of reading, over its height."""
        return float(aspects(rotated(self.quad, self.orientation)))

    @property
    def reading(self) -> Reading:
        return self.readings.get(self.orientation, _UNREAD)

    def with_reading(self, reading: Reading) -> LineState:
        return replace(self, readings={**self.readings, self.orientation: reading})

    def oriented(self, orientation: int) -> LineState:
        return replace(self, orientation=orientation % 4)


class ForeignLine(NamedTuple):
    """A line with signs of another script, which no recogniser for one has read."""

    line: LineState
    scripts: Sequence[str]
    """Those that it may be in. Empty if it may be in any."""
    unavailable: Sequence[Reader]
    """The recognisers that were wanted for it and could not be had."""


@dataclass(frozen=True, slots=True, eq=False)
class PageState:
    """The lines of a page that one recogniser reads, and how it reads them."""

    pixels: Array
    options: Options
    reader: Reader
    read: Read
    """Runs the recognisers, in batches that other pages may share."""
    page_ink: PageInk
    lines: Sequence[LineState]
    characters: str | None = None
    """The only characters that may be read, or None for all."""
    orientation: int = 0
    """That of most of the page."""
    height: int = LINE_HEIGHT
    """With `width_scale`, the size at which lines are first read."""
    width_scale: float = _FIRST_WIDTH_SCALE
    is_scene: bool = False
    """Whether it is a photograph with a few signs in it."""
    uses_quick_reader: bool = False
    """Whether `reader.quick` reads in place of `reader` for now."""
    fallback: PageState | None = None
    """For a single-script recogniser: the page as the model's own recogniser would read it."""
    skipped: Mapping[LineState, SkipReason] = field(default_factory=dict)
    """Lines that get only their first reading. The value is the code of their warning."""
    foreign: Sequence[ForeignLine] = ()
    rejected: Sequence[LineState] = ()
    """Lines that are left out, being under `min_confidence` or no text."""

    @classmethod
    def start(
        cls,
        pixels: Array,
        quads: Array,
        options: Options,
        reader: Reader,
        read: Read,
        fallback: Reader | None = None,
    ) -> PageState:
        lines = list(map(LineState, quads))
        page = cls(pixels, options, reader, read, PageInk(pixels), lines, options.characters)
        page = replace(page, is_scene=is_scene(pixels, quads))
        if fallback and fallback is not reader and not reader.is_multilingual:
            page = replace(page, fallback=replace(page, reader=fallback))
        return replace(page, uses_quick_reader=bool(reader.quick))

    @property
    def profile(self) -> Profile:
        return self.reader.profile

    @property
    def preset(self) -> QualityPreset:
        return PRESETS[self.options.quality]

    @property
    def active_reader(self) -> Reader:
        return (self.uses_quick_reader and self.reader.quick) or self.reader

    @property
    def has_cjk(self) -> bool:
        """Whether any line has a confident CJK character. A lone one could be a dash or a plus."""
        return any(
            is_cjk(c.text) and c.text.isalpha() and c.confidence > HIGH_CONFIDENCE
            for line in self.lines
            if len(line.reading.characters) > 1
            for c in line.reading.characters
        )

    @property
    def has_homoglyphs(self) -> bool:
        """Whether its recogniser is for Cyrillic or Greek, which share letter shapes with Latin."""
        return any(script in ("Cyrl", "Grek") for script in self.profile.scripts)

    @property
    def has_native_digits(self) -> bool:
        """Whether its numbers are mostly in other digits than 0 to 9."""
        digits = [x for line in self.lines for x in line.reading.text if x.isdecimal()]
        return sum(not x.isascii() for x in digits) > max(2, len(digits) / 2)

    def allows(self, character: str) -> bool:
        return self.characters is None or character in self.characters

    def with_lines(self, lines: Iterable[LineState]) -> PageState:
        return replace(self, lines=list(lines))

    def crop(self, line: LineState, width_scale: float = 1, height: int = LINE_HEIGHT) -> LineCrop:
        report_progress()  # nearly every loop over a page's lines comes through here
        quad = padded(rotated(line.quad, line.orientation), self.active_reader.profile.margin)
        width_scale = max(width_scale, self.profile.width_scales[0])
        return LineCrop(self.pixels, quad, width_scale, self.characters, height, line.filters)

    def read_lines(self, lines: Iterable[LineState]) -> list[LineState]:
        """Read each line in its orientation, unless it has been read in that one already."""
        lines = list(lines)
        unread = [line for line in lines if line.orientation not in line.readings]
        crops = (self.crop(line, self.width_scale, self.height) for line in unread)
        readings = dict(
            zip(unread, self.read([(self.active_reader, crop) for crop in crops]), strict=True)
        )
        return [line.with_reading(readings[line]) if line in readings else line for line in lines]

    def ink(self, line: LineState) -> LineInk:
        return self.page_ink.of_line(self.crop(line).quad)

    def coverage(self, line: LineState) -> Coverage:
        return self.ink(line).coverage(line.reading)
