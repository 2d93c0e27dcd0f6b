"""How a page is read. The gateway and the ensemble both validate with this one class."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, ClassVar, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator
from pydantic_core import InitErrorDetails

from ocrtet_client.errors import InvalidOptions

_Self = TypeVar("_Self", bound="Options")
_FOR_STEPS = "x_"
PDF_TEXT = "pdf_text"
"""The key under which the gateway hands a PDF page's own text to the ensemble."""


class Options(BaseModel):
    """Options for one page: the query string over REST, the `OPTIONS` tensor over gRPC.

    Any option named `x_NAME` is for users' steps, and reaches them unchecked.
    """

    model_config = ConfigDict(extra="allow", frozen=True, allow_inf_nan=False)
    _internal: ClassVar[tuple[str, ...]] = (PDF_TEXT,)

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
        default=0.75, ge=0, le=1, description="Lines read with less confidence are left out."
    )
    orientation: bool = Field(
        default=True, description="Look for turned pages and upside-down lines."
    )
    characters: str | None = Field(
        default=None,
        min_length=1,
        max_length=20_000,
        description="The only characters that may be read. Spaces are always allowed.",
    )
    dictionary: bool = Field(
        default=True, description="On English pages, let a word list settle doubtful letters."
    )
    detect_scale: float | None = Field(
        default=None,
        ge=0.05,
        le=4,
        description="Scale of the image that the detector sees. By default it follows the text.",
    )
    detect_threshold: float = Field(
        default=0.3, gt=0, lt=1, description="Probability above which a pixel counts as text."
    )
    box_threshold: float = Field(
        default=0.5, ge=0, le=1, description="Least mean probability of a line's pixels."
    )
    unclip_ratio: float = Field(
        default=1.6, ge=0, le=5, description="How far a box grows around the detected core."
    )

    @model_validator(mode="after")
    def _refuse_unknown(self: _Self) -> _Self:
        unknown = [
            InitErrorDetails(type="extra_forbidden", loc=(name,), input=value)
            for name, value in (self.model_extra or {}).items()
            if (not name.startswith(_FOR_STEPS) or name == _FOR_STEPS)
            and name not in self._internal
        ]
        if unknown:
            raise ValidationError.from_exception_data(type(self).__name__, unknown)
        return self

    @classmethod
    def parse(cls: type[_Self], given: Mapping[str, Any] | bytes) -> _Self:
        """Validate a mapping or a JSON object, raising `InvalidOptions` with every fault."""
        try:
            if isinstance(given, bytes):
                return cls.model_validate_json(given.strip() or b"{}")
            return cls.model_validate(given)
        except ValidationError as error:
            faults = [cls._describe(fault) for fault in error.errors()[:5]]
            raise InvalidOptions(" ".join(faults)) from None

    @classmethod
    def _describe(cls, fault: Mapping[str, Any]) -> str:
        if not fault["loc"]:
            return f"Options must be a JSON object: {fault['msg']}."
        name = str(fault["loc"][0])[:40]
        if fault["type"] == "extra_forbidden":
            known = ", ".join(cls.model_fields)
            return f"Unknown option {name!r}; choose from {known}, or x_NAME for your own steps."
        return f"Option {name!r}: {fault['msg'].removeprefix('Value error, ')}."
