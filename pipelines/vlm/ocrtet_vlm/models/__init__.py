"""A vision-language model as a picture and a prompt in, and text out, wherever it runs."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

from PIL import Image

from ocrtet_vlm.profiles import Profile, Task


@dataclass(frozen=True, slots=True)
class Question:
    task: Task
    picture: Image.Image
    font_size: float
    """In the picture's pixels. It tells how much text there can be, and how fine it is."""
    wording: str = ""
    """For a field: what is asked, after the profile's prompt."""

    def prompt(self, profile: Profile) -> str:
        return f"{profile.prompts[self.task]} {self.wording}".rstrip()

    @property
    def max_tokens(self) -> int:
        """Generous for the picture's size, so that only a model that loops reaches it."""
        if self.task == "field":
            return 100
        across, down = (side / self.font_size for side in self.picture.size)
        rows = max(1, down / 2)
        return min(4000 if self.task == "table" else 1000, round(60 + 7 * across * rows))


class NoAnswer(Exception):
    """Its message continues "The model could not read this, since", and quotes nothing."""


class Unreachable(NoAnswer):
    """The cause may pass, and other questions would fail now too."""


class Model(Protocol):
    at_once: int
    """How many questions it can usefully be asked side by side."""

    def answer(self, question: Question, seconds: float) -> str:
        """The whole answer. Raises `NoAnswer` if it is cut short, or takes longer than this."""


TOO_LONG = "its answer did not come to an end"
