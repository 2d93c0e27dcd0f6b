"""What the configs of Triton's loaded models tell about its answers."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from typing import Any

from ocrtet_client.formats import REDACTIONS

Configs = Mapping[str, Any]
"""The configs of one Triton's models, by name."""


def fingerprint_of(tritons: Sequence[Configs]) -> str:
    """A hash that changes whenever the server might read a page differently."""
    parts = {
        f"{name} {config.parameters['fingerprint'].string_value}"
        for configs in tritons
        for name, config in configs.items()
    }
    return hashlib.sha256(repr([version("ocrtet"), *sorted(parts)]).encode()).hexdigest()


def may_redact(model: str, configs: Configs) -> bool:
    """Whether the model is, or contains, the step that reports what users' steps masked."""
    steps = configs[model].ensemble_scheduling.step if model in configs else []
    return model == REDACTIONS or any(may_redact(step.model_name, configs) for step in steps)
