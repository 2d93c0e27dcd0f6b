"""The ranges from which int8 networks are built, as benchmarks/calibrate.py measured them.

Each file is for one published graph, known by its SHA-256. Any other graph stays in float.
"""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ocrtet.graphs.quantizing import Ranges

_FOLDER = Path(__file__).parent
_DIGITS = 12


def load_ranges(sha256: str) -> dict[str, Ranges]:
    """By layer. Empty if that graph has not been calibrated."""
    for path in _FOLDER.glob(f"*-{sha256[:_DIGITS]}.npz"):
        with np.load(path) as layers:
            return {name: Ranges(*rows) for name, rows in layers.items()}
    return {}


def save_ranges(name: str, sha256: str, ranges: Mapping[str, Ranges]) -> Path:
    path = _FOLDER / f"{name}-{sha256[:_DIGITS]}.npz"
    layers: dict[str, Any] = {layer: np.array(x, np.float16) for layer, x in ranges.items()}
    np.savez_compressed(path, **layers)
    return path
