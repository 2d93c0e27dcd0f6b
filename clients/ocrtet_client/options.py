"""How a page is read. The gateway and the ensemble both validate with this one class."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, ClassVar, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator
from pydantic_core import InitErrorDetails

from ocrtet_client.errors import InvalidOptions

_Model = TypeVar("_Model", bound=BaseModel)
_Self = TypeVar("_Self", bound="Options")
_STEP_OPTION_PREFIX = "x_"
_VLM_TASK = "(formulas|tables|handwriting)"
PDF_TEXT = "pdf_text"
"""The key under which the gateway sends a PDF page's embedded text to the ensemble."""
SCHEMA = "schema"
"""The option that tells `ocr_extract` which fields to find."""


class Options(BaseModel):
    """Options for one page: the query string over REST, the `OPTIONS` tensor over gRPC.

    Any option named `x_NAME` is for users' steps, and reaches them unchecked.
    """

    model_config = ConfigDict(extra="allow", frozen=True, allow_inf_nan=False)
    _internal: ClassVar[tuple[str, ...]] = (PDF_TEXT, SCHEMA)

    mode: Literal["full", "detect", "recognize"] = Field(
        default="full",
        description="`detect` gives boxes without text; `recognize` reads the image as one line.",
    )
    language: str = Field(
        default="auto",
        min_length=1,
        max_length=400,
        description="`auto` chooses among the loaded recognisers, line by line. Tags such as "
        "`ru` or `ar,en` skip that search.",
    )
    quality: Literal["fast", "balanced", "best"] = Field(
        default="balanced", description="Trades accuracy against time."
    )
    min_confidence: float = Field(
        default=0.3,
        ge=0,
        le=1,
        description="Lines read with less confidence are left out. With 0, even boxes that seem to "
        "hold no text are returned.",
    )
    orientation: bool = Field(
        default=True, description="Look for rotated pages and upside-down lines."
    )
    characters: str | None = Field(
        default=None,
        min_length=1,
        max_length=20_000,
        description="The only characters that may be read. Spaces are always allowed.",
    )
    dictionary: bool = Field(
        default=True,
        description="On English pages, correct low-confidence letters with a word list.",
    )
    vlm_reads: str | None = Field(
        default=None,
        pattern=f"^(none|{_VLM_TASK}(,{_VLM_TASK})*)$",
        description="What the model of --vlm reads: `none`, or any of `formulas,tables,"
        "handwriting`. By default it reads formulas.",
    )
    detect_scale: float | None = Field(
        default=None,
        ge=0.05,
        le=4,
        description="Scale at which the detector sees the image. By default it depends on "
        "the size of the text.",
    )
    detect_threshold: float = Field(
        default=0.3, gt=0, lt=1, description="Probability above which a pixel counts as text."
    )
    box_threshold: float = Field(
        default=0.5, ge=0, le=1, description="Minimum mean probability of a line's pixels."
    )
    unclip_ratio: float = Field(
        default=1.6, ge=0, le=5, description="How far each detected box is expanded."
    )

    @property
    def needs_vlm(self) -> bool:
        return self.vlm_reads not in (None, "none")

    @model_validator(mode="after")
    def _refuse_unknown(self: _Self) -> _Self:
        unknown = [
            InitErrorDetails(type="extra_forbidden", loc=(name,), input=value)
            for name, value in (self.model_extra or {}).items()
            if (not name.startswith(_STEP_OPTION_PREFIX) or name == _STEP_OPTION_PREFIX)
            and name not in self._internal
        ]
        if unknown:
            raise ValidationError.from_exception_data(type(self).__name__, unknown)
        return self

    @classmethod
    def parse(cls: type[_Self], given: Mapping[str, Any] | bytes) -> _Self:
        """Validate a mapping or a JSON object, raising `InvalidOptions` for any problems."""
        return parse_options(cls, given)


def parse_options(kind: type[_Model], given: Mapping[str, Any] | bytes) -> _Model:
    """`Options.parse` for any model. The error describes the first five problems."""
    try:
        if isinstance(given, bytes):
            return kind.model_validate_json(given.strip() or b"{}")
        return kind.model_validate(given)
    except ValidationError as error:
        raise InvalidOptions(" ".join(_describe(kind, x) for x in error.errors()[:5])) from None


def _describe(kind: type[BaseModel], problem: Mapping[str, Any]) -> str:
    if not problem["loc"]:
        return f"Options must be a JSON object: {problem['msg']}."
    name = str(problem["loc"][0])[:40]
    if problem["type"] != "extra_forbidden":
        return f"Option {name!r}: {problem['msg'].removeprefix('Value error, ')}."
    names = (field.alias or name for name, field in kind.model_fields.items())
    more = ", or x_NAME for your own steps" if issubclass(kind, Options) else ""
    return f"Unknown option {name!r}; choose from {', '.join(names)}{more}."
