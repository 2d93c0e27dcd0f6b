"""Convert bytes and JSON to and from Triton's BYTES tensors."""

from __future__ import annotations

import json
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Tensors = dict[str, Array]
"""One request's tensors by name, each with its leading batch axis."""


def bytes_tensor(value: bytes | str) -> Array:
    """A BYTES tensor of shape [1, 1]."""
    # NumPy's own bytes type would drop trailing zero bytes.
    return np.array([[value.encode() if isinstance(value, str) else value]], dtype=object)


def json_tensor(value: Any) -> Array:
    """A BYTES tensor of shape [1, 1] that holds `value` as JSON."""
    return bytes_tensor(json.dumps(value, ensure_ascii=False, separators=(",", ":")))


def read_bytes(tensor: Array) -> bytes:
    """The one value of a BYTES tensor."""
    return bytes(tensor.item())


def read_json(tensor: Array) -> Any:
    """The JSON in a BYTES tensor of one value."""
    return json.loads(read_bytes(tensor))
