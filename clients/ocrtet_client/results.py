"""What the service answers."""

from __future__ import annotations

from typing import Any, Literal

from pydantic import BaseModel, Field

Point = tuple[int, int]
Box = tuple[Point, Point, Point, Point]
"""Pixels of the image as a viewer shows it, clockwise from the text's own top left."""

Angle = Literal[0, 90, 180, 270]


class Word(BaseModel):
    """A run of characters between spaces, or one CJK character."""

    text: str
    confidence: float = Field(description="0 to 1.")
    box: Box


class Line(BaseModel):
    text: str
    confidence: float = Field(description="0 to 1.")
    box: Box = Field(description="Whole pixels, clockwise from the text's own top left.")
    block: int = Field(description="The line's paragraph, counted from 0.")
    words: list[Word]


class Page(BaseModel):
    number: int = Field(description="Counted from 1.")
    width: int
    height: int
    dpi: int | None = Field(description="That of the rendering or of the file.")
    angle: Angle = Field(description="How far the text is turned clockwise in the image.")
    text: str = Field(description="One row a line, with a blank line between paragraphs.")
    lines: list[Line] = Field(description="In reading order.")
    extras: dict[str, Any] = Field(
        default_factory=dict, description="Further outputs of the ensemble, by tensor name."
    )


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
