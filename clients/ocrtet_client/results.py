"""The results that the service returns: pages with their lines, words and regions."""

from __future__ import annotations

from typing import Annotated, Any, ClassVar, Literal, TypeVar

from pydantic import BaseModel, Field, TypeAdapter, ValidationError, model_validator

Point = tuple[int, int]
Box = tuple[Point, Point, Point, Point]
"""Pixels of the image as a viewer shows it, clockwise from the text's own top left."""

Angle = Literal[0, 90, 180, 270]
RegionKind = Literal[
    "heading", "paragraph", "list_item", "table", "figure", "caption", "formula", "footnote",
    "code", "page_header", "page_footer",
]  # fmt: skip
TextSource = Literal["ocr", "pdf"]
_Script = Annotated[str, Field(pattern="^[A-Z][a-z]{3}$")]
LINK_PATTERN = r"^(?:https?://|mailto:|tel:)[A-Za-z0-9%/:?#@!$&*+,;=._~-]+$"
"""Only schemes that run nothing, and only characters that end no link in Markdown or HTML."""
_Link = Annotated[str, Field(pattern=LINK_PATTERN)]
_Picture = Annotated[str, Field(pattern="^data:image/(?:png|jpeg);base64,[A-Za-z0-9+/]+=*$")]
_Number = TypeVar("_Number", bound=float)
_Corner = tuple[_Number, _Number]


def box_of(
    left: _Number, top: _Number, right: _Number, bottom: _Number
) -> tuple[_Corner[_Number], _Corner[_Number], _Corner[_Number], _Corner[_Number]]:
    """Return an upright rectangle's corners, clockwise from the top left. Integers give a `Box`."""
    return (left, top), (right, top), (right, bottom), (left, bottom)


def add_extra(extras: dict[str, Any], name: str, value: Any) -> None:
    """Add a value. If the name is taken, append underscores so that neither value is lost."""
    while name in extras:
        name += "_"
    extras[name] = value


class _Extensible(BaseModel):
    """A record to which a user's step may add keys. They move into its `extras`."""

    _newer_fields: ClassVar[dict[str, TypeAdapter[Any]]] = {}
    """The types of the fields that the first release did not have.

    A step written for that release may use one of these names for a value of its own. A value
    that does not fit the field's type is therefore moved into `extras` instead of being refused.
    """

    @model_validator(mode="before")
    @classmethod
    def _move_added_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        added = given.keys() - cls.__pydantic_fields__.keys()
        for name in given.keys() & cls._newer_fields.keys():
            try:
                cls._newer_fields[name].validate_python(given[name])
            except ValidationError:
                added.add(name)
        if not added:
            return given
        extras = {} if "extras" in added else given.get("extras") or {}
        if not isinstance(extras, dict):
            return given  # the validation of `extras` will refuse it
        extras = dict(extras)
        for name in sorted(added):
            add_extra(extras, name, given[name])
        return {name: given[name] for name in given.keys() - added} | {"extras": extras}


_Extras = Annotated[
    dict[str, Any],
    Field(description="Keys that a step added. Absent if none.", exclude_if=lambda keys: not keys),
]


class PageWarning(BaseModel):
    """Something on the page that was left out, or may have been misread."""

    code: str = Field(description="Stable, for programs to act on.")
    detail: str = Field(description="The cause and the remedy. It holds no recognised text.")
    box: Box | None = Field(
        default=None,
        description="Its place on the page, if any.",
        exclude_if=lambda box: box is None,
    )


class Word(_Extensible):
    """A run of characters between spaces, or one CJK character."""

    text: str
    confidence: float = Field(description="The chance that it is right, from 0 to 1.")
    box: Box
    corrected: bool = Field(default=False, description="Whether a rule changed what was read.")
    struck_out: bool = Field(
        default=False,
        description="Whether a stroke runs through it. Absent if none does.",
        exclude_if=lambda struck_out: not struck_out,
    )
    link: _Link | None = Field(
        default=None,
        description="The address of the PDF's link that lies on it. Absent if none does.",
        exclude_if=lambda link: link is None,
    )
    extras: _Extras = {}

    _newer_fields: ClassVar = {
        "extras": TypeAdapter(dict),
        "corrected": TypeAdapter(bool),
        "struck_out": TypeAdapter(bool),
        "link": TypeAdapter(_Link | None),
    }


class Line(_Extensible):
    text: str
    confidence: float = Field(description="0 to 1.")
    box: Box = Field(description="Whole pixels, clockwise from the text's own top left.")
    block: int = Field(description="The line's paragraph, counted from 0.")
    words: list[Word]
    source: TextSource = Field(default="ocr", description="`pdf` for a PDF's embedded text.")
    script: _Script = Field(
        default="Zyyy", description="In ISO 15924, such as `Latn`. `Zyyy` if it has no letters."
    )
    extras: _Extras = {}

    _newer_fields: ClassVar = {
        "extras": TypeAdapter(dict),
        "source": TypeAdapter(TextSource),
        "script": TypeAdapter(_Script),
    }


class Cell(BaseModel):
    row: int = Field(description="Counted from 0, as is `column`.")
    column: int
    row_span: int = 1
    column_span: int = 1
    header: bool = False
    box: Box
    text: str = Field(description="With a newline between its lines.")
    words: list[tuple[int, int]] = Field(
        default=[], description="For each word, the index of its line and its index in that line."
    )
    correction: str | None = Field(
        default=None,
        description="For `/export`: the text that the cell should have. No reply has it.",
        exclude_if=lambda correction: correction is None,
    )


class InlineFormula(BaseModel):
    """A formula inside a line of prose."""

    line: int = Field(description="An index in the page's `lines`.")
    text: str = Field(description="The part of that line's text for which it stands.")
    latex: str


class Region(BaseModel):
    """A part of a page, such as a paragraph or a table. Every line is in exactly one."""

    kind: RegionKind
    box: Box
    lines: list[int] = Field(description="Indices in the page's `lines`, in reading order.")
    level: int | None = Field(
        default=None,
        description="Of a heading or a list item, from 1.",
        exclude_if=lambda level: level is None,
    )
    style: str | None = Field(
        default=None,
        description="A heading's font: its size in thousandths of the page's short side, and "
        "`bold` or `capitals`.",
        exclude_if=lambda style: style is None,
    )
    cells: list[Cell] | None = Field(
        default=None,
        description="A table's cells, row by row. They cover its grid, so some are empty.",
        exclude_if=lambda cells: cells is None,
    )
    confidence: float | None = Field(
        default=None,
        description="From 0 to 1: how far independent readings agree on a table's cells, or on a "
        "formula's `latex`. Absent if there was only one.",
        exclude_if=lambda confidence: confidence is None,
    )
    latex: str | None = Field(
        default=None,
        description="A displayed formula, as a vision-language model read it.",
        exclude_if=lambda latex: latex is None,
    )
    formulas: list[InlineFormula] = Field(
        default=[],
        description="The formulas inside its lines that such a model read. Absent if none.",
        exclude_if=lambda formulas: not formulas,
    )
    image: _Picture | None = Field(
        default=None,
        description="With `figures=embed`: a figure or an unread formula, as a data URL.",
        exclude_if=lambda image: image is None,
    )


class Page(_Extensible):
    number: int = Field(description="Counted from 1.")
    width: int
    height: int
    dpi: int | None = Field(description="The resolution of the rendering or of the file.")
    angle: Angle = Field(description="How far the text is turned clockwise in the image.")
    text: str = Field(description="One row a line, with a blank line between paragraphs.")
    lines: list[Line] = Field(description="In reading order.")
    model: str = Field(default="", description="The name of the model that read the page.")
    warnings: list[PageWarning] = Field(default_factory=list, description="Empty on a clean page.")
    regions: list[Region] | None = Field(
        default=None,
        description="In reading order. Only from the pipeline `ocr_structure`.",
        exclude_if=lambda regions: regions is None,
    )
    redactions: list[Box] | None = Field(
        default=None,
        description="The boxes of what the operator's own steps masked or removed. Absent if the "
        "pipeline has no such step.",
        exclude_if=lambda boxes: boxes is None,
    )
    extras: dict[str, Any] = Field(
        default_factory=dict, description="Further outputs of the ensemble, and keys that it added."
    )

    _newer_fields: ClassVar = {
        "model": TypeAdapter(str),
        "warnings": TypeAdapter(list[PageWarning]),
        "regions": TypeAdapter(list[Region] | None),
        "redactions": TypeAdapter(list[Box] | None),
    }


class Document(BaseModel):
    pages: list[Page]

    @property
    def text(self) -> str:
        """All pages, with a form feed between them."""
        return "\f".join(page.text for page in self.pages)


class Label(BaseModel):
    """One of a classifier's answers."""

    label: str
    confidence: float = Field(description="0 to 1.")


class Classification(BaseModel):
    classes: list[Label] = Field(description="The likeliest first.")
