"""What a job was asked to do. It may hold callers' text, so it lies in the store."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field

from ocrtet_client.formats import EXTRACT, FORMATS, STRUCTURE, Format
from ocrtet_client.options import SCHEMA
from ocrtet_document.export.options import PdfOptions
from ocrtet_gateway.reading.extract import schema_in
from ocrtet_gateway.reading.options import ReadOptions


@dataclass(frozen=True, slots=True)
class JobRequest:
    query: dict[str, str] = field(default_factory=dict)
    """The options of `/ocr` as they were sent, except for `format`. A `schema` asks for fields."""
    formats: list[Format] = field(default_factory=list)
    source: str | None = None
    """The folder or prefix that the files' names are relative to, unless they were uploaded."""
    target: str | None = None
    webhook: str | None = None
    password: str | None = field(default=None, repr=False)
    """Encrypted, with a key that only the database has."""
    is_masked: bool = False
    """Whether the pipeline had a step that may mask when the job was accepted."""

    @classmethod
    def from_json(cls, data: bytes) -> JobRequest:
        return cls(**json.loads(data))

    def to_json(self) -> bytes:
        return json.dumps(asdict(self), sort_keys=True).encode()

    def options(self, format: Format = "json", **pdf_options: object) -> ReadOptions:
        """The options for one format. All the job's `formats` share one reading of each page."""
        given: dict[str, object] = {
            name: value
            for name, value in self.query.items()
            if name != SCHEMA and (format == "pdf" or name not in PdfOptions.model_fields)
        }
        if SCHEMA in self.query and not FORMATS[format].structured:
            given.setdefault("pipeline", EXTRACT)
        elif any(FORMATS[name].structured for name in self.formats):
            given.setdefault("pipeline", STRUCTURE)
        options = ReadOptions.parse(given | pdf_options | {"format": format})
        return (
            options.model_copy(update={SCHEMA: schema_in(self.query[SCHEMA])})
            if SCHEMA in self.query
            else options
        )
