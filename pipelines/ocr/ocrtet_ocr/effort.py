"""What the `quality` option trades. docs/performance.md has what each level costs."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Effort:
    first_side: int
    """The page's short side at the detector's first look, in pixels."""
    first_zoom: float
    """The most that the first look enlarges a small image."""
    small_text: float
    """Lines thinner than this, in the detector's pixels, call for a closer look."""
    small_letters: float
    """About how many characters of such lines it takes."""
    wanted_text: float
    """Their thickness at that closer look."""
    squeeze: float
    """Lines are first read at this share of their natural width."""
    doubt: float
    """A squeezed line read with less confidence is read again at its natural width."""


EFFORTS = {
    "fast": Effort(640, 1.0, 11, 60, 16, squeeze=0.65, doubt=0.8),
    "balanced": Effort(800, 1.0, 14, 30, 20, squeeze=0.8, doubt=0.9),
    "best": Effort(1120, 1.5, 18, 10, 26, squeeze=1.0, doubt=0.0),
}
