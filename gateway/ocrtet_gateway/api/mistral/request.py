"""The body of Mistral's POST /ocr."""

from __future__ import annotations

import re
from typing import Annotated, Literal

from pydantic import AliasChoices, AliasPath, BaseModel, Field, NonNegativeInt

from ocrtet_client import InvalidOptions
from ocrtet_client.formats import STRUCTURE
from ocrtet_gateway.api.drop_ins import ANY_TEXT
from ocrtet_gateway.reading.options import ReadOptions

_PageList = Annotated[str, Field(pattern=r"^[\d ,-]*$", max_length=3000)]


class _Document(BaseModel):
    file_id: str | None = None
    url: str | None = Field(
        default=None,
        validation_alias=AliasChoices("document_url", AliasPath("image_url", "url"), "image_url"),
    )


class OcrRequest(BaseModel, extra="allow"):
    model: str | None = None
    id: str | None = None
    document: _Document
    pages: list[NonNegativeInt] | _PageList | None = None
    include_image_base64: bool | None = None
    image_limit: NonNegativeInt | None = None
    image_min_size: NonNegativeInt | None = None
    table_format: Literal["markdown", "html"] | None = None
    extract_header: bool | None = None
    extract_footer: bool | None = None
    include_blocks: bool | None = None
    confidence_scores_granularity: Literal["page"] | None = None

    def options(self) -> ReadOptions:
        if lacking := [name for name, value in (self.model_extra or {}).items() if value]:
            raise InvalidOptions(
                f"This server lacks the option {lacking[0][:40]!r}; drop it. "
                "For fields, use POST /extract."
            )
        pages = ",".join(map(str, self.pages)) if isinstance(self.pages, list) else self.pages
        given = {"pipeline": STRUCTURE, "min_confidence": ANY_TEXT}
        given |= {"figures": "embed"} if self.include_image_base64 else {}
        # Mistral counts pages from 0.
        given |= {"pages": re.sub(r"\d+", lambda x: str(int(x[0]) + 1), pages)} if pages else {}
        return ReadOptions.parse(given)
