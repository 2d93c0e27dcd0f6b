"""The steps that `ocrtet new-step` writes, and the example repositories."""

import json
import runpy
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from PIL import Image

from support.drawing import draw, encoded, png, texts_of
from support.places import ROOT


def test_new_steps_work_beside_before_and_after(extended):
    image = png("faded words", ink=(250, 250, 250), paper=(255, 255, 255))
    (page,) = extended.post(image, pipeline="stacked").json()["pages"]
    assert page["text"] == "faded words"  # too faint to be read without the contrast step
    assert page["extras"] == {
        "light": {"brightness": pytest.approx(1, abs=0.01)},
        "count": {"words": 2},
    }


@pytest.mark.parametrize("name", ["light", "contrast", "count"])
def test_the_written_test_passes_without_a_server(repository, name):
    runpy.run_path(str(repository / name / f"test_{name}.py"), run_name="__main__")


def test_a_step_that_raises_fails_only_its_own_request(extended):
    images = [png("fine", canvas=(width, 90)) for width in (400, 401, 402, 403)]
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda image: extended.post(image, pipeline="risky"), images))
    assert [reply.status_code for reply in replies] == [200, 500, 400, 200]
    assert replies[0].json()["pages"][0]["extras"]["moody"] == "plain 文字"
    assert replies[2].json()["detail"] == "Too wide; narrow it."
    assert "secret" not in replies[1].text and "model.py" not in replies[1].text
    assert "RuntimeError: a secret of the server" in extended.log and "Traceback" in extended.log


def ean13(digits):
    left = ["0001101", "0011001", "0010011", "0111101", "0100011", "0110001", "0101111", "0111011", "0110111", "0001011"]  # fmt: skip
    right = [code.translate(str.maketrans("01", "10")) for code in left]
    assert digits[0] == "0"  # which needs no parity pattern
    halves = "".join(left[int(d)] for d in digits[1:7]), "".join(right[int(d)] for d in digits[7:])
    bars = np.array([255 * (bit == "0") for bit in "101{}01010{}101".format(*halves)], np.uint8)
    return Image.fromarray(bars[None]).resize((190, 90), Image.Resampling.NEAREST)


def test_the_barcode_example(extended):
    image = draw(["Parcel label"], canvas=(700, 420))
    code = Image.fromarray(cv2.QRCodeEncoder.create().encode("order 1234"))
    image.paste(code.resize((200, 200), Image.Resampling.NEAREST), (30, 150))
    image.paste(ean13("0123456789012"), (400, 200))
    (page,) = extended.post(encoded(image), pipeline="codes").json()["pages"]
    assert page["text"].startswith("Parcel label")
    assert [code["text"][-10:] for code in page["extras"]["barcodes"]] == [
        "order 1234",
        "3456789012",
    ]


def test_the_masking_example_through_a_nested_ensemble(extended):
    reply = extended.post(
        png("Mail anna@example.org", "Call 415-555-2671 today"), pipeline="nested"
    )
    assert texts_of(reply)[0].split() == ["Mail", "*" * 16, "Call", "*" * 12, "today"]
    assert not any(part in json.dumps(reply.json()) for part in ("anna", "example", "555-"))


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("+44 20 7946 0958", "*** ** **** ****"),
        ("电话13812345678。", "电话***********。"),
        ("(415) 555-2671", "***** ********"),
        (
            "2025-03-14 12:30, 1,234.50 12.50 13.75 4.25",
            "2025-03-14 12:30, 1,234.50 12.50 13.75 4.25",
        ),
    ],
)
def test_what_the_masking_example_takes_for_a_phone(text, masked):
    example = runpy.run_path(str(ROOT / "examples/mask_contacts/mask_contacts/1/model.py"))
    assert example["mask"](text) == masked
