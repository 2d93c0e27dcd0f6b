"""Turn a page into a classifier's input, and the classifier's scores into labels."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import numpy as np
from PIL import Image
from pydantic import BaseModel, BeforeValidator, Field, PositiveFloat, ValidationError

from ocrtet import Array
from ocrtet.system.text_files import read_text
from ocrtet_client import Label, SetupError
from ocrtet_client.errors import describe_invalid


def _per_channel(text: Any) -> Any:
    """Split a parameter such as `[0.5, 0.4, 0.3]`. A single number applies to all channels."""
    if not isinstance(text, str):
        return text
    numbers = text.strip("[]() ").replace(",", " ").split()
    return numbers * 3 if len(numbers) == 1 else numbers


_Number = TypeVar("_Number")
_PerChannel = Annotated[tuple[_Number, _Number, _Number], BeforeValidator(_per_channel)]


class Recipe(BaseModel):
    """A classifier's preprocessing, as parameters of its config. The defaults are ImageNet's."""

    size: int = Field(default=224, gt=0)
    crop: float = Field(default=0.875, ge=0, le=1)
    """The central square's side, as a fraction of the short side. 0 stretches the whole image."""
    mean: _PerChannel[float] = (0.485, 0.456, 0.406)
    std: _PerChannel[PositiveFloat] = (0.229, 0.224, 0.225)
    channels: Literal["rgb", "bgr"] = "rgb"
    layout: Literal["nchw", "nhwc"] = "nchw"
    activation: Literal["auto", "softmax", "sigmoid", "none"] = "auto"
    """`auto` applies softmax unless the scores are probabilities already."""
    top_k: int = Field(default=5, gt=0)

    @classmethod
    def of(cls, parameters: Mapping[str, str]) -> Recipe:
        try:
            return cls.model_validate(dict(parameters))
        except ValidationError as error:
            raise SetupError(f"Classifier parameter {describe_invalid(error)}.") from None


def network_input(page: Array, recipe: Recipe) -> Array:
    """Crop, resize and normalise a uint8 RGB page [H, W, 3] into one float32 row of a batch."""
    height, width = page.shape[:2]
    if recipe.crop:
        side = max(1, round(min(height, width) * recipe.crop))
        top, left = (height - side) // 2, (width - side) // 2
        page = page[top : top + side, left : left + side]
    square = Image.fromarray(page).resize((recipe.size,) * 2, Image.Resampling.BICUBIC)
    pixels = np.asarray(square)[..., :: -1 if recipe.channels == "bgr" else 1]
    values = ((pixels / 255 - recipe.mean) / recipe.std).astype(np.float32)
    return np.asarray(values.transpose(2, 0, 1) if recipe.layout == "nchw" else values)


def top_classes(scores: Array, labels: Sequence[str], recipe: Recipe) -> dict[int, Label]:
    """Return the `top_k` labels by class number, the likeliest first."""
    scores = scores.astype(np.float64).ravel()
    if len(scores) != len(labels):
        raise SetupError(
            f"The classifier has {len(scores)} classes and {len(labels)} labels; "
            "list one label on each line, in the order of its classes."
        )
    normalised = scores.min() >= 0 and abs(scores.sum() - 1) < 0.01
    if recipe.activation == "sigmoid":
        scores = (1 + np.tanh(scores / 2)) / 2  # the sigmoid, in a form that cannot overflow
    elif recipe.activation == "softmax" or (recipe.activation == "auto" and not normalised):
        scores = np.exp(scores - scores.max())
        scores /= scores.sum()
    best = np.argsort(-scores, kind="stable")[: recipe.top_k].tolist()
    return {n: Label(label=labels[n], confidence=round(float(scores[n]), 4)) for n in best}


def read_labels(path: Path) -> list[str]:
    """Read one label from each line, ignoring blank lines and surrounding spaces."""
    return [label for line in read_text(path).split("\n") if (label := line.strip())]
