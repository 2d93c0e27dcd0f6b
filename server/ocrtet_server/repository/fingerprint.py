"""A digest of all that affects a model's answers. Callers use it to notice outdated results."""

from __future__ import annotations

import hashlib
from importlib.metadata import version
from pathlib import Path

from ocrtet.system.files import sha256_of
from ocrtet.weights.manifest import FILE_NAME
from ocrtet_server.repository.models import Model

# These differ between machines or runs, and change only how fast or whether a page is read.
_IRRELEVANT = (
    "threads",
    "devices",
    "step_timeout",
    "shared_memory_bytes",
    "compiled_dir",
    "question_timeout",
    "page_timeout",
)


def add_fingerprint(model: Model, run_folder: Path) -> None:
    """Set the parameter `fingerprint` in a config that has been tuned."""
    facts: list[object] = [version("ocrtet"), [step.model_name for step in model.steps]]
    for name, parameter in sorted(model.config.parameters.items()):
        value = parameter.string_value
        if value.startswith(str(run_folder)):  # a link to weights, which the manifest describes
            manifest = Path(value, FILE_NAME)
            value = manifest.is_file() and sha256_of(manifest)
        if name not in _IRRELEVANT and not name.startswith("max_"):
            facts.append((name, value))
    facts += [(str(x.relative_to(model.folder)), sha256_of(x)) for x in model.files]
    digest = hashlib.sha256(repr(facts).encode()).hexdigest()
    model.config.parameters["fingerprint"].string_value = digest
