"""A recogniser's traits, as data. The pipeline asks the profile, and never the model's name."""

from __future__ import annotations

from pydantic import (
    BaseModel,
    ConfigDict,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    ValidationError,
)

from ocrtet.weights.manifest import Entry
from ocrtet_client.errors import SetupError, describe_invalid

LINE_HEIGHT = 48
"""The height in pixels at which every PP-OCR recogniser since v4 reads a line."""


class Profile(BaseModel):
    """The defaults are cautious, for a model that we know nothing of."""

    model_config = ConfigDict(frozen=True)

    heights: tuple[PositiveInt, ...] = (LINE_HEIGHT,)
    """The line heights at which it reads clear print well. A lower one is faster."""
    widths: tuple[PositiveInt, ...] = (56, 96, 136, 184, 240, 312, 400, 512, 656, 840, 1080)
    """The input widths that it is compiled for."""
    letter_width: PositiveFloat = 16
    """The input pixels that it needs for a Latin letter. With fewer, CTC drops letters."""
    ideograph_width: PositiveFloat = 26
    """The same for a CJK character."""
    width_scales: tuple[PositiveFloat, PositiveFloat] = (0.55, 1.4)
    """How far a line may be narrowed and stretched. Joined scripts read best stretched."""
    margin: NonNegativeFloat = 0
    """Added to a line's height, as a fraction of it, to take in marks above and below."""
    scripts: tuple[str, ...] = ()
    """What it reads, as ISO 15924 codes. Empty where that is not known."""
    infer_spaces: bool = True
    """A workaround: it omits spaces, so take them from weak hints and from gaps in the ink."""
    soften_edges: bool = True
    """A workaround: it sees extra letters in hard-edged strokes, so blur them a little."""
    skips_latin: bool = False
    """A workaround: it skips Latin words, 0 to 9 and punctuation among its own letters."""


V4 = Profile(scripts=("Hans", "Latn"))
V6 = Profile(
    heights=(LINE_HEIGHT, 32), scripts=("Hans", "Hant", "Jpan", "Latn"), infer_spaces=False
)
V6_BESIDE_V4 = V6.model_copy(update={"margin": 0.25})
"""The detector of v4 draws tighter boxes, which cut off accents."""
V6_TINY = V6.model_copy(update={"scripts": ("Hans", "Latn")})

_V5 = Profile(margin=0.15, infer_spaces=False, soften_edges=False)
_BY_SCRIPT: dict[str, dict[str, object]] = {
    "Arab": {"width_scales": (1.4, 1.8), "skips_latin": True},
    "Deva": {"width_scales": (1.2, 1.6)},
    "Thai": {"width_scales": (1.0, 1.4), "margin": 0.25},
    "Taml": {"width_scales": (1.0, 1.4)},
    "Telu": {"width_scales": (1.0, 1.4)},
    "Kore": {"letter_width": 26},
}

# By catalogue name, and by `Global.model_name` in PaddlePaddle's exports.
_KNOWN = {
    "ppocr-v4": V4,
    "ppocr-v4-server": V4,
    "ppocr-v6-tiny": V6_TINY,
    "ppocr-v6-small": V6,
    "ppocr-v6-fast": V6,
    "ppocr-v6-medium": V6,
    "PP-OCRv4_mobile_rec": V4,
    "PP-OCRv4_server_rec": V4,
    "PP-OCRv6_tiny_rec": V6_TINY,
    "PP-OCRv6_small_rec": V6,
    "PP-OCRv6_medium_rec": V6,
}


def profile_named(model: str) -> Profile:
    return _KNOWN.get(model, Profile())


def profile_for_script(script: str) -> Profile:
    """That of a recogniser like PP-OCRv5's for one script."""
    return _V5.model_copy(update={"scripts": (script,), **_BY_SCRIPT.get(script, {})})


def profile_of(entry: Entry) -> Profile:
    """The manifest's own. Folders that were converted before profiles existed go by their name."""
    try:
        return Profile.model_validate(profile_named(entry.model).model_dump() | entry.profile)
    except ValidationError as error:
        raise SetupError(
            f"The manifest's profile has a wrong {describe_invalid(error)}; "
            "correct it, or remove it for the default."
        ) from None
