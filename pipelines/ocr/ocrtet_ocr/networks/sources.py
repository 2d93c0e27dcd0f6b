"""A published PP-OCR graph, with what its file does not say."""

from __future__ import annotations

from dataclasses import dataclass, field

from ocrtet.weights.registry import Source
from ocrtet_ocr.networks.normalization import Normalization
from ocrtet_ocr.networks.profiles import Profile


@dataclass(frozen=True)
class OcrSource(Source):
    profile: Profile = field(default_factory=Profile)
    normalization: Normalization = field(default_factory=Normalization)
    alphabet: tuple[str, ...] | None = None
    """None where the graph carries its own."""
