"""What the `quality` option trades. docs/performance.md describes each level."""

from __future__ import annotations

from dataclasses import dataclass

from ocrtet_ocr import views
from ocrtet_ocr.views import View


@dataclass(frozen=True, slots=True)
class QualityPreset:
    first_side: int = 800
    """The page's short side in the first detection pass, in pixels. More reads no better: the
    detector then runs lines across gutters."""
    small_text: float = 13
    """Lines thinner than this, in the detector's pixels, call for a pass at a larger scale."""
    small_letters: float = 30
    """About how many characters of such lines it takes."""
    wanted_text: float = 19
    """Their thickness in that pass."""
    low_height: bool = False
    """Whether a clear page is read at the model's lowest height. That confuses small signs."""
    width: float = 1.0
    """The fraction of the profile's `letter_width` and `ideograph_width` that characters get."""
    reread_below: float = 0.7
    """A word that has a character under this confidence is read again."""
    reread_unlisted_below: float = 0.9
    """The same for an unlisted word, and for any word of a crowded line."""
    reread_numbers_below: float = 0.98
    """The same for a number. One on which two recognisers differ is always read again."""
    confirmed: float = 0.7
    """A second reading that agrees, at this mean confidence, makes further ones needless.
    Numbers and unlisted words may need more."""
    views: tuple[View, ...] = (views.NEGATIVE, views.WIDE, views.BLURRED, views.LOOSE)
    """The view for that second reading, and then the further ones."""


PRESETS = {
    "fast": QualityPreset(
        first_side=640,
        small_text=11,
        small_letters=60,
        wanted_text=16,
        low_height=True,
        width=0.87,
        reread_below=0.6,
        reread_unlisted_below=0.8,
        confirmed=0,
        views=(views.NEGATIVE, views.WIDE),
    ),
    "balanced": QualityPreset(),
    "best": QualityPreset(
        reread_below=1.01,
        reread_unlisted_below=1.01,
        reread_numbers_below=1.01,
        confirmed=0.98,
        views=(
            *QualityPreset().views,
            views.FADED,
            views.SHEARED,
            views.NARROW,
            views.WIDE_NEGATIVE,
        ),
    ),
}
