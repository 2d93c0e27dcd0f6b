"""How a published graph wants its pixels."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Normalization:
    """(pixel / 255 - mean) / deviation, in its channel order."""

    mean: tuple[float, ...] = (0.5, 0.5, 0.5)
    deviation: tuple[float, ...] = (0.5, 0.5, 0.5)
    bgr: bool = True
