"""The member that `ocr_extract` adds to `ocr`. It imports nothing large until its first page."""

from __future__ import annotations

import json
import logging
from typing import TYPE_CHECKING, Any

from ocrtet import Step, Tensors, bytes_tensor, json_tensor, read_bytes, read_json
from ocrtet.adapter import call_model
from ocrtet_client import BadInput, InvalidOptions, Page, PageWarning
from ocrtet_client.fields import BUILT_IN_SCHEMAS
from ocrtet_client.limits import MAX_PIXELS
from ocrtet_client.options import SCHEMA

if TYPE_CHECKING:
    from ocrtet_document.fields.schema import Schema

log = logging.getLogger("ocrtet")

_AS_ONE_LINE = {"mode": "recognize", "quality": "best", "orientation": False, "min_confidence": 0.5}
_UNASKED = PageWarning(
    code="vlm_unanswered",
    detail="Fields with `ask` may be missing. The model of --vlm has failed, takes no questions, "
    "or may not see a page that a step masks.",
)


class ExtractFields(Step):
    """Takes RESULT and OPTIONS, and gives FIELDS.

    With IMAGE, it first adds to the page what only pixels tell, and gives that as NEW_RESULT.
    Without, RESULT may also be a `WholeDocument` of such pages.
    """

    takes_turns = True
    requests_at_once = 2  # one may be waiting for another model

    def run(self, inputs: Tensors) -> Tensors:
        from ocrtet_document.fields.embedded import WholeDocument
        from ocrtet_fields.pipeline import extract

        given = read_bytes(inputs["OPTIONS"]).strip() if "OPTIONS" in inputs else b""
        options, result = json.loads(given or "{}"), inputs["RESULT"]
        schema = self._schema(options.get(SCHEMA, "auto"))
        try:
            record = read_json(result)
            document = WholeDocument.model_validate(
                {"pages": [record]} if "lines" in record else record
            )
        except (ValueError, TypeError):
            raise BadInput('RESULT must be a page of `ocr_extract`, or {"pages": […]}.') from None
        if "IMAGE" in inputs and "lines" in record:
            page = self._look_closer(document.pages[0], inputs["IMAGE"], schema, options)
            document.pages, result = [page], bytes_tensor(page.model_dump_json())
        return {
            "NEW_RESULT": result,
            "FIELDS": bytes_tensor(extract(document, schema).model_dump_json()),
        }

    def _schema(self, given: Any) -> str | Schema:
        from ocrtet_document.fields.schema import Schema, parse_schema

        if not isinstance(given, str):
            return parse_schema(json.dumps(given, ensure_ascii=False))
        known = {x["name"]: x for x in json.loads(self.context.parameters.get("schemas", "[]"))}
        if given in known:
            return Schema.model_validate(known[given])
        if given not in BUILT_IN_SCHEMAS:
            names = ", ".join([*BUILT_IN_SCHEMAS, *known])
            raise InvalidOptions(f"There is no schema {given[:64]!r}; choose from {names}.")
        return given

    def _look_closer(
        self, page: Page, image: Any, schema: str | Schema, options: dict[str, Any]
    ) -> Page:
        from ocrtet_document.pictures import visible_pixels
        from ocrtet_fields.evidence import KEY, Evidence, read_barcodes
        from ocrtet_fields.pipeline import look_closer

        limit = int(self.context.parameters.get("max_pixels", MAX_PIXELS))
        if (pixels := visible_pixels(read_bytes(image), page, limit)) is None:
            return page
        for_steps = {name: value for name, value in options.items() if name.startswith("x_")}
        page = look_closer(page, pixels, schema, lambda line: _read_line(line, for_steps))
        evidence = Evidence(barcodes=read_barcodes(page, pixels))
        if "has_vlm" in self.context.parameters and not isinstance(schema, str):
            evidence.answers = _ask(page, image, schema)
        if evidence != Evidence():
            page.extras[KEY] = evidence.model_dump(mode="json")
        return page


def _read_line(picture: bytes, options: dict[str, Any]) -> str:
    """Through the whole ensemble, with users' steps. If that fails, the first reading stays."""
    inputs = {"IMAGE": bytes_tensor(picture), "OPTIONS": json_tensor(_AS_ONE_LINE | options)}
    try:
        return str(read_json(call_model("ocr", inputs, ["RESULT"])["RESULT"])["text"])
    except (RuntimeError, LookupError, ValueError):
        log.warning("A figure could not be read again.")
        return ""


def _ask(page: Page, image: Any, schema: Schema) -> dict[str, str]:
    """Put to the model the questions of those fields that the rules do not find on this page."""
    from ocrtet_document.fields.embedded import WholeDocument
    from ocrtet_fields.pipeline import extract

    questions = {name: spec.ask for name, spec in schema.fields.items() if spec.ask}
    found = extract(WholeDocument(pages=[page]), schema).fields if questions else {}
    if not (page.lines and (questions := {k: x for k, x in questions.items() if k not in found})):
        return {}
    inputs = {
        "IMAGE": image,
        "RESULT": bytes_tensor(page.model_dump_json()),
        "QUESTIONS": json_tensor(questions),
    }
    answers: dict[str, str] = read_json(call_model("ocr_vlm", inputs, ["ANSWERS"])["ANSWERS"])
    page.warnings += [_UNASKED] * (len(answers) < len(questions))
    return answers
