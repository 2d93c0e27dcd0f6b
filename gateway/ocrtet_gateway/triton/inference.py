"""One page to be sent to Triton."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass

from ocrtet.system.caching import cached_property
from ocrtet_client import Options
from ocrtet_gateway.context import Context


@dataclass(frozen=True)
class Inference:
    """One run of the ensemble `model`, which takes `image` as `input` and gives `output`."""

    model: str
    output: str
    image: bytes
    options: Options
    context: Context
    timeout: float
    """Seconds for each attempt. The context's deadline applies as well."""
    input: str = "IMAGE"

    @cached_property
    def digest(self) -> bytes:
        """A hash of what the steps receive, and so not of gateway options such as `format`."""
        names = {*Options.model_fields, *(self.options.model_extra or ())}
        digest = hashlib.sha256(f"{self.model} {self.options.model_dump(include=names)}".encode())
        digest.update(self.image)
        return digest.digest()
