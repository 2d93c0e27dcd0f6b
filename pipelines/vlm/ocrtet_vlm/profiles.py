"""What to say to each kind of model."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, get_args

Task = Literal["formula", "table", "text", "field"]


@dataclass(frozen=True, slots=True)
class Profile:
    prompts: Mapping[Task, str]
    """A model has none for a task at which it is worse than OCR. Tables must come as OTSL."""
    table_request: Mapping[str, object] = field(default_factory=dict)
    """Further fields of the request to a server, when it is about a table."""


_WITH_TAGS = {"skip_special_tokens": False}  # or vLLM drops the tags of OTSL
_PROFILES = {
    "docling": Profile(
        {"formula": "Convert formula to LaTeX.", "table": "Convert table to OTSL."}, _WITH_TAGS
    ),
    "paddleocr-vl": Profile(
        {"formula": "Formula Recognition:", "table": "Table Recognition:", "text": "OCR:"},
        _WITH_TAGS,
    ),
}
"""By a part of the model's name."""
_GENERAL = Profile(
    {
        "formula": "Write this formula in LaTeX. Answer with the LaTeX alone.",
        "table": "Write this table in OTSL: <fcel> and its text for each cell, <ecel> for an empty "
        "one, <lcel> or <ucel> for one that is merged with the cell to its left or above it, and "
        "<nl> after each row. Answer with the OTSL alone.",
        "text": "Transcribe this line exactly. Answer with its text alone.",
        "field": "Answer with only the words that are printed on this page, exactly as they stand "
        "there, or with NONE.",
    }
)


def profile_for(model: str, parameters: Mapping[str, str]) -> Profile:
    """A parameter such as `formula_prompt` replaces the profile's own prompt."""
    profile = next((x for name, x in _PROFILES.items() if name in model.lower()), _GENERAL)
    own = {task: text for task in get_args(Task) if (text := parameters.get(f"{task}_prompt"))}
    return replace(profile, prompts={**profile.prompts, **own})
