"""A user's copy of the released configs and examples, on today's code."""

import json
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from running import Running
from support.drawing import draw, encoded, png
from support.triton import infer

STORED = Path(__file__).with_name("stored")
OPTIONS = {
    "mode": "full", "quality": "balanced", "min_confidence": 0.5, "orientation": True, "characters": None,
    "dictionary": True, "detect_scale": None, "detect_threshold": 0.3, "box_threshold": 0.5, "unclip_ratio": 1.6,
}  # fmt: skip


@pytest.fixture(scope="module")
def theirs(tmp_path_factory):
    """Both examples name their ensemble ocr, so here each gets a name of its own."""
    models = shutil.copytree(STORED / "model_repository", tmp_path_factory.mktemp("own") / "models")
    for example in ("barcodes", "mask_contacts"):
        shutil.copytree(STORED / "examples" / example / example, models / example)
        config = (STORED / "examples" / example / "ocr/config.pbtxt").read_text()
        (models / f"with_{example}").mkdir()
        (models / f"with_{example}/config.pbtxt").write_text(config.replace('name: "ocr"\n', ""))
    with Running("serve", "--repository", models) as running:
        yield running


def json_of(result, name):
    assert result.as_numpy(name).shape == (1, 1)
    return json.loads(result.as_numpy(name).item())


def test_the_tensors_and_json_between_the_steps(theirs):
    image = draw(["copper window", "Total 12.75"])
    sent = {"IMAGE": encoded(image, dpi=(150, 150)), "OPTIONS": b'{"min_confidence": 0.5}'}
    first = infer(theirs, "ocr_preprocess", sent)
    page, settings = first.as_numpy("PAGE"), json_of(first, "SETTINGS")
    assert page.dtype == np.uint8 and np.array_equal(page, np.asarray(image)[None])
    released = {"options": OPTIONS, "width": image.width, "height": image.height, "dpi": 150}
    assert settings["options"].items() >= OPTIONS.items()
    assert (settings | {"options": OPTIONS}).items() >= released.items()

    # From here on each step gets only the released keys, as from a user's step in between.
    inputs = {"PAGE": page, "SETTINGS": json.dumps(released).encode()}
    quads = infer(theirs, "ocr_detect", inputs).as_numpy("QUADS")
    assert (quads.dtype, quads.shape) == (np.float32, (1, 2, 4, 2))
    found = json_of(infer(theirs, "ocr_recognize", inputs | {"QUADS": quads}), "LINES")
    keys = ("quad", "text", "confidence", "spans", "confidences", "vertical")
    lines = [{key: line[key] for key in keys} for line in found["lines"]]
    assert sorted(line["text"] for line in lines) == ["Total 12.75", "copper window"]
    for line in lines:
        assert np.shape(line["quad"]) == (4, 2) and line["vertical"] is False
        assert np.shape(line["spans"]) == (len(line["text"]), 2) == (len(line["confidences"]), 2)

    recognized = json.dumps({"angle": found["angle"], "lines": lines}).encode()
    last = infer(theirs, "ocr_postprocess", {"LINES": recognized, "SETTINGS": inputs["SETTINGS"]})
    result = json_of(last, "RESULT")
    facts = {"number": 1, "width": image.width, "height": image.height, "dpi": 150, "angle": 0}
    assert result.items() >= (facts | {"text": "copper window\nTotal 12.75", "extras": {}}).items()
    assert result["lines"][0].keys() >= {"text", "confidence", "box", "block", "words"}
    assert result["lines"][0]["words"][0].keys() >= {"text", "confidence", "box"}


def test_their_ensemble_reads_as_ours_does(theirs):
    image = png("copper window", "Total 12.75")
    with Running("serve", "--precision", "bf16") as ours:  # which the released configs state
        assert theirs.post(image).json() == ours.post(image).json()


def test_their_barcode_example(theirs):
    image = draw(["Parcel label"], canvas=(400, 380))
    code = Image.fromarray(cv2.QRCodeEncoder.create().encode("order 1234"))
    image.paste(code.resize((200, 200), Image.Resampling.NEAREST), (30, 150))
    (page,) = theirs.post(encoded(image), pipeline="with_barcodes").json()["pages"]
    assert page["text"].startswith("Parcel label")
    assert [code["text"] for code in page["extras"]["barcodes"]] == ["order 1234"]


def test_their_mask_example_finds_every_line_and_word_in_the_text(theirs):
    image = draw(["Mail anna@example.org", "Call 415-555-2671 today"], canvas=(800, 150))
    image.paste(draw(["left", "right"]), (600, 0))
    reply = theirs.post(encoded(image), pipeline="with_mask_contacts")
    words = ["Mail", "*" * 16, "left", "Call", "*" * 12, "today", "right"]
    (page,) = reply.json()["pages"]
    assert page["text"].split() == words
    assert [word["text"] for line in page["lines"] for word in line["words"]] == words
    assert "anna" not in reply.text and "555-" not in reply.text
