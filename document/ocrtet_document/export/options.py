"""The options of `format=pdf`."""

from __future__ import annotations

from pydantic import BaseModel, Field


class PdfOptions(BaseModel):
    pdfa: bool = Field(
        default=False,
        description="For `format=pdf`: write PDF/A-2b, or 3b if there are attachments. A PDF/A "
        "keeps its own part and level.",
    )
    upright: bool = Field(
        default=False, description="For `format=pdf`: turn pages so that their text stands upright."
    )
    jpeg_quality: int | None = Field(
        default=None,
        ge=1,
        le=100,
        description="For `format=pdf`: store as JPEG the pictures whose own compression PDF lacks, "
        "such as HEIC and WebP. By default they are stored without loss.",
    )
    break_signature: bool = Field(
        default=False,
        description="For `format=pdf`: change even a signed PDF, and remove its signature. By "
        "default that is refused.",
    )
