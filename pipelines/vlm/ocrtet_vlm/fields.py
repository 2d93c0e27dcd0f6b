"""Ask the model for fields of a user's schema. `ocr_fields` looks for each answer on the page."""

from __future__ import annotations

import math
from collections.abc import Mapping
from statistics import median

from PIL import Image

from ocrtet import Array
from ocrtet_client import Page
from ocrtet_vlm.asking import Asker
from ocrtet_vlm.models import Question

_LONGEST_SIDE = 2000  # pixels


def answer_questions(
    page: Page, pixels: Array, questions: Mapping[str, str], asker: Asker
) -> dict[str, str]:
    """The answer is empty where the model says that the page lacks the field."""
    picture = Image.fromarray(pixels).rotate(page.angle, expand=True)
    picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    scale = max(picture.size) / max(page.width, page.height)
    size = scale * median([math.dist(x.box[0], x.box[3]) for x in page.lines] or [1])
    answers = asker.answers([Question("field", picture, size, x) for x in questions.values()])
    return {
        name: "" if answer.strip(" .").upper() == "NONE" else answer.strip()[:500]
        for name, answer in zip(questions, answers, strict=True)
        if isinstance(answer, str)
    }
