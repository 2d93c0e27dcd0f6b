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
from support.graphs import channel_means
from support.triton import infer

STORED = Path(__file__).with_name("stored")
OPTIONS = {
    "mode": "full", "quality": "balanced", "min_confidence": 0.5, "orientation": True, "characters": None,
    "dictionary": True, "detect_scale": None, "detect_threshold": 0.3, "box_threshold": 0.5, "unclip_ratio": 1.6,
}  # fmt: skip


@pytest.fixture(scope="module")
def theirs(tmp_path_factory):
    """One server for all of it. Both examples call their ensemble ocr, so each is renamed."""
    models = shutil.copytree(STORED / "model_repository", tmp_path_factory.mktemp("own") / "models")
    for example in ("barcodes", "mask_contacts"):
        shutil.copytree(STORED / "examples" / example / example, models / example)
        config = (STORED / "examples" / example / "ocr/config.pbtxt").read_text()
        (models / f"with_{example}").mkdir()
        (models / f"with_{example}/config.pbtxt").write_text(config.replace('name: "ocr"\n', ""))
    shutil.copytree(STORED / "added_models", models, dirs_exist_ok=True)
    for model in ("colours_page", "means"):
        channel_means(models / model / "1/model.onnx")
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


def test_their_ensemble_reads_as_the_default_one_does(theirs, server):
    """Their configs state bf16 and the default is often int8, so numbers may differ a little."""
    image = png("copper window", "Total 12.75")
    got, expected = (dict(leaves(x.post(image).json())) for x in (theirs, server))
    assert got.keys() == expected.keys()
    for path, value in expected.items():
        tolerance = 2 if "box" in path else 0.02 if "confidence" in path else None
        assert got[path] == (pytest.approx(value, abs=tolerance) if tolerance else value), path


def leaves(value, path=()):
    if isinstance(value, (dict, list)) and value:
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, (*path, key))
    else:
        yield path, value


@pytest.mark.slow
def test_at_their_precision_it_reads_exactly_as_ours_does(theirs):
    image = png("copper window", "Total 12.75")
    with Running("serve", "--precision", "bf16") as ours:
        assert theirs.post(image).json() == ours.post(image).json()


def test_the_classifier_that_add_model_wrote(theirs):
    green = encoded(Image.new("RGB", (64, 64), (0, 255, 0)))
    reply = theirs.post(green, "/classify", pipeline="colours")
    assert reply.json()["classes"][0]["label"] == "green"


def test_the_plain_model_that_add_model_wrote(theirs):
    planes = np.arange(3, dtype=np.float32).repeat(32 * 32).reshape(1, 3, 32, 32)
    assert infer(theirs, "means", {"x": planes}).as_numpy("y").tolist() == [[0, 1, 2]]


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
