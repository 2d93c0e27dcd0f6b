"""The member that --vlm adds to `ocr_structure`."""

from __future__ import annotations

import json
import os

from ocrtet import Step, Tensors, json_tensor, read_bytes, read_json
from ocrtet_client import InvalidOptions, Page, SetupError
from ocrtet_client.limits import MAX_PIXELS
from ocrtet_document.pictures import visible_pixels
from ocrtet_vlm.asking import Asker
from ocrtet_vlm.fields import answer_questions
from ocrtet_vlm.models import Model
from ocrtet_vlm.pipeline import read_regions, requests_for
from ocrtet_vlm.profiles import Task, profile_for

_TASKS: dict[str, Task] = {"formulas": "formula", "tables": "table", "handwriting": "text"}


class ReadRegions(Step):
    """Takes IMAGE, RESULT and OPTIONS, and gives NEW_RESULT. A page of prose passes untouched."""

    takes_turns = True
    requests_at_once = 64  # they only wait for the model

    def load(self) -> None:
        parameters = self.context.parameters
        if not (name := parameters.get("model")):
            raise SetupError("ocr_vlm has no model; start the server with --vlm MODEL.")
        self._name, self._profile = name, profile_for(name, parameters)
        seconds = (float(parameters.get(x, 120)) for x in ("question_timeout", "page_timeout"))
        self._asker = Asker(self._open_model(), *seconds)

    def run(self, inputs: Tensors) -> Tensors:
        given = read_bytes(inputs["OPTIONS"]).strip() if "OPTIONS" in inputs else b""
        if "QUESTIONS" in inputs:
            return {"ANSWERS": json_tensor(self._answer(inputs))}
        wanted = (json.loads(given or "{}").get("vlm_reads") or "formulas").split(",")
        for word in wanted:
            if word in _TASKS and _TASKS[word] not in self._profile.prompts:
                raise InvalidOptions(
                    f"Option 'vlm_reads': this model reads {word} worse than OCR; leave that out."
                )
        page = Page.model_validate_json(read_bytes(inputs["RESULT"]))
        limit = int(self.context.parameters.get("max_pixels", MAX_PIXELS))
        requests = requests_for(page, wanted)
        pixels = visible_pixels(read_bytes(inputs["IMAGE"]), page, limit) if requests else None
        if pixels is None:
            return {"NEW_RESULT": inputs["RESULT"]}
        read_regions(page, pixels, requests, self._asker)
        changed = {"regions", "warnings", *(["lines", "text"] if "handwriting" in wanted else [])}
        changes = page.model_dump(mode="json", include=changed)
        return {"NEW_RESULT": json_tensor(read_json(inputs["RESULT"]) | changes)}

    def close(self) -> None:
        self._asker.close()

    def _answer(self, inputs: Tensors) -> dict[str, str]:
        """For `ocr_fields`. A question that the model fails at is left out."""
        page = Page.model_validate_json(read_bytes(inputs["RESULT"]))
        limit = int(self.context.parameters.get("max_pixels", MAX_PIXELS))
        pixels = visible_pixels(read_bytes(inputs["IMAGE"]), page, limit)
        # What OCR misread may have slipped past a step that masks, so no whole page is shown then.
        if pixels is None or page.redactions is not None or "field" not in self._profile.prompts:
            return {}
        return answer_questions(page, pixels, read_json(inputs["QUESTIONS"]), self._asker)

    def _open_model(self) -> Model:
        if url := self.context.parameters.get("url"):
            from ocrtet_vlm.models.remote import RemoteModel

            return RemoteModel(self._name, self._profile, url, os.environ.get("OCRTET_VLM_KEY"))
        from ocrtet_vlm.models.local import LocalModel

        placement, device = self.context.placement, "cpu"
        if placement.runtime == "cuda":
            device = f"cuda:{placement.device or 0}"
        elif placement.device is not None and self.context.parameters.get("torch_mode") != "cpu":
            device = f"npu:{placement.device}"
        return LocalModel(self._name, self._profile, device, placement.threads)
