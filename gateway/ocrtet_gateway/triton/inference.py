"""One page on its way to Triton."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from functools import cached_property

from ocrtet_client import Options
from ocrtet_gateway.context import RequestContext


@dataclass(frozen=True)
class Inference:
    """A run of the ensemble `model`, from `IMAGE` to `output` and whatever else it gives."""

    model: str
    output: str
    image: bytes
    options: Options
    context: RequestContext
    timeout: float
    """Seconds for each try, within the request's own deadline."""

    @cached_property
    def fingerprint(self) -> bytes:
        """Of all that the steps get. The gateway's own options, such as `format`, are left out."""
        names = {*Options.model_fields, *(self.options.model_extra or ())}
        digest = hashlib.sha256(f"{self.model} {self.options.model_dump(include=names)}".encode())
        digest.update(self.image)
        return digest.digest()
