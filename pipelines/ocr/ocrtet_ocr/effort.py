"""What the `quality` option trades. docs/performance.md has what each level costs."""

from __future__ import annotations

import math
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Effort:
    first_side: int
    """The page's short side at the detector's first look, in pixels."""
    small_text: float
    """Lines thinner than this, in the detector's pixels, call for a closer look."""
    small_letters: float
    """About how many characters of such lines it takes."""
    wanted_text: float
    """Their thickness at that closer look."""
    clear: float
    """A page whose sample reads this surely at the quick height is read at that height."""
    letter_width: float
    """Lines are narrowed until a Latin letter has this many of the recogniser's pixels."""
    ideograph_width: float
    """The same for a CJK character."""
    doubt: float
    """A line read with less confidence is read again, wider and at full height."""


# A larger first look reads no better: the detector then runs lines across gutters.
EFFORTS = {
    "fast": Effort(640, 11, 60, 16, clear=0.93, letter_width=14, ideograph_width=22, doubt=0.8),
    "balanced": Effort(
        800, 13, 30, 19, clear=0.985, letter_width=16, ideograph_width=26, doubt=0.95
    ),
    "best": Effort(
        800, 13, 10, 19, clear=math.inf, letter_width=18, ideograph_width=32, doubt=0.97
    ),
}
