"""What the `quality` option trades. docs/performance.md has what each level costs."""

from __future__ import annotations

import math
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Effort:
    first_side: int = 800
    """The page's short side in the first detection pass, in pixels. More reads no better: the
    detector then runs lines across gutters."""
    small_text: float = 13
    """Lines thinner than this, in the detector's pixels, call for a pass at a larger scale."""
    small_letters: float = 30
    """About how many characters of such lines it takes."""
    wanted_text: float = 19
    """Their thickness in that pass."""
    clear: float = 0.985
    """A page whose sample reads this surely at the model's lowest height is read at that height."""
    extra_letter_width: float = 0
    """Added to the profile's `letter_width`."""
    extra_ideograph_width: float = 0
    """Added to the profile's `ideograph_width`."""
    doubt: float = 0.95
    """A line read with less confidence is read again, wider and at full height."""


EFFORTS = {
    "fast": Effort(
        first_side=640,
        small_text=11,
        small_letters=60,
        wanted_text=16,
        clear=0.93,
        extra_letter_width=-2,
        extra_ideograph_width=-4,
        doubt=0.8,
    ),
    "balanced": Effort(),
    "best": Effort(
        small_letters=10, clear=math.inf, extra_letter_width=2, extra_ideograph_width=6, doubt=0.97
    ),
}
