"""Azure's models and query strings as the request of a job."""

from __future__ import annotations

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from ocrtet_client import InvalidOptions, JobNotFound
from ocrtet_client.formats import STRUCTURE
from ocrtet_client.options import SCHEMA
from ocrtet_gateway.api.drop_ins import ANY_TEXT
from ocrtet_gateway.jobs.request import JobRequest

API_VERSION = "2024-11-30"
ContentFormat = Literal["text", "markdown"]
IndexType = Literal["textElements", "unicodeCodePoint", "utf16CodeUnit"]
_MODELS = {
    "prebuilt-read": {},
    "prebuilt-layout": {"pipeline": STRUCTURE},
    "prebuilt-invoice": {SCHEMA: "invoice"},
    "prebuilt-receipt": {SCHEMA: "receipt"},
}
_ALWAYS_ON = "ocrHighResolution"  # every page is read at the size that its text needs


class ModelNotFound(InvalidOptions):
    code = "model_not_found"
    http_status = 404


class AnalyzeOptions(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, extra="forbid")

    api_version: Literal["2024-11-30"] = Field(default="2024-11-30", alias="api-version")
    overload: str | None = Field(default=None, alias="_overload", description="SDKs may send it.")
    output_content_format: ContentFormat = "text"
    string_index_type: IndexType = "textElements"
    output: Literal["pdf", ""] = Field(default="", description="`pdf` adds a searchable PDF.")
    pages: str = Field(default="", description="As in `1-3,7`.")
    locale: str = Field(default="", description="A language tag. By default it is found.")
    features: str = Field(default="", description=f"Only `{_ALWAYS_ON}`.")

    def job_request(self, model: str) -> JobRequest:
        if model not in _MODELS:
            raise ModelNotFound(f"There is no such model; choose from {', '.join(_MODELS)}.")
        if lacking := set(self.features.replace(",", " ").split()) - {_ALWAYS_ON}:
            raise InvalidOptions(f"This server lacks the feature {min(lacking)[:40]!r}; drop it.")
        query = {"min_confidence": str(ANY_TEXT), "pages": self.pages, "language": self.locale}
        query |= {"break_signature": "true" if self.output else "", **_MODELS[model]}
        return JobRequest({k: x for k, x in query.items() if x}, ["pdf"] if self.output else [])


class ResultId(BaseModel):
    """It carries what only shapes the reply, so that an analysis is a job like any other."""

    job: str
    content_format: ContentFormat
    index_type: IndexType
    unit: Literal["inch", "pixel"]

    @classmethod
    def parse(cls, text: str) -> ResultId:
        try:
            return cls.model_validate(dict(zip(cls.model_fields, text.split("-"), strict=True)))
        except ValueError:
            raise JobNotFound(
                "There is no such result; use the id in Operation-Location."
            ) from None

    def __str__(self) -> str:
        return "-".join(self.model_dump().values())
