"""PaddleX's request bodies as our options, and our pages as its results."""

from __future__ import annotations

import math
from typing import Any

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from ocrtet_client import Box, InvalidOptions, Page
from ocrtet_client.options import parse_options
from ocrtet_document.boxes import bounds
from ocrtet_gateway.api.drop_ins import ANY_TEXT
from ocrtet_gateway.api.paddlex import pictures
from ocrtet_gateway.reading.options import ReadOptions

_UPSIDE_DOWN_COSINE = -0.7  # a line within about 45 degrees of the opposite direction


class Body(BaseModel):
    """As in PaddleX, unknown fields are ignored."""

    model_config = ConfigDict(alias_generator=to_camel, allow_inf_nan=False)
    log_id: str | None = None
    visualize: bool | None = None


class OcrBody(Body):
    file: str
    use_doc_orientation_classify: bool | None = None
    use_doc_unwarping: bool | None = None
    use_textline_orientation: bool | None = None
    text_det_limit_side_len: int | None = None
    text_det_limit_type: str | None = None
    text_det_thresh: float | None = None
    text_det_box_thresh: float | None = None
    text_det_unclip_ratio: float | None = None
    text_rec_score_thresh: float | None = None
    return_word_box: bool | None = None

    def options(self) -> ReadOptions:
        if self.use_doc_unwarping:
            raise InvalidOptions(
                "This server lacks useDocUnwarping; drop it. Curled pages are read without it, "
                "with boxes in the picture that was sent."
            )
        orientation = (self.use_doc_orientation_classify, self.use_textline_orientation)
        threshold = self.text_rec_score_thresh
        given = {
            "orientation": orientation != (False, False),
            # PaddleX takes a 0 here for "the default".
            "detect_threshold": self.text_det_thresh or None,
            "box_threshold": self.text_det_box_thresh or None,
            "unclip_ratio": self.text_det_unclip_ratio or None,
            "min_confidence": ANY_TEXT if threshold is None else threshold,
        }
        return parse_options(ReadOptions, {name: x for name, x in given.items() if x is not None})


class ClassifyBody(Body):
    image: str
    topk: int | None = Field(default=None, gt=0)


def page_result(page: Page, body: OcrBody, options: ReadOptions) -> dict[str, Any]:
    drawn = pictures.page_pictures(page, body.use_doc_orientation_classify is not False)
    warnings = page.model_dump(mode="json", include={"warnings"}) if page.warnings else {}
    return {"prunedResult": _pruned_result(page, body, options), **drawn, **warnings}


def _pruned_result(page: Page, body: OcrBody, options: ReadOptions) -> dict[str, Any]:
    lines = page.lines
    turn_page = body.use_doc_orientation_classify is not False
    turn_lines = body.use_textline_orientation is not False
    result: dict[str, Any] = {
        "model_settings": {
            "use_doc_preprocessor": turn_page,
            "use_textline_orientation": turn_lines,
        }
    }
    if turn_page:
        settings = {"use_doc_orientation_classify": True, "use_doc_unwarping": False}
        result["doc_preprocessor_res"] = {"model_settings": settings, "angle": page.angle}
    result |= {
        "dt_polys": [line.box for line in lines],
        "text_det_params": {
            "limit_side_len": body.text_det_limit_side_len or 64,
            "limit_type": body.text_det_limit_type or "min",
            "thresh": options.detect_threshold,
            "max_side_limit": 4000,
            "box_thresh": options.box_threshold,
            "unclip_ratio": options.unclip_ratio,
        },
        "text_type": "general",
        "textline_orientation_angles": [
            int(_is_upside_down(line.box, page.angle)) if turn_lines else -1 for line in lines
        ],
        "text_rec_score_thresh": body.text_rec_score_thresh or 0.0,
        "return_word_box": bool(body.return_word_box),
        "rec_texts": [line.text for line in lines],
        "rec_scores": [line.confidence for line in lines],
        "rec_polys": [line.box for line in lines],
        "rec_boxes": [bounds([line.box]) for line in lines],
    }
    if body.return_word_box:
        result["text_word_boxes"] = [[bounds([w.box]) for w in line.words] for line in lines]
        result["text_word"] = [[word.text for word in line.words] for line in lines]
    return result


def _is_upside_down(box: Box, page_angle: int) -> bool:
    (x0, y0), (x1, y1) = box[:2]
    return math.cos(math.atan2(y1 - y0, x1 - x0) - math.radians(page_angle)) < _UPSIDE_DOWN_COSINE
