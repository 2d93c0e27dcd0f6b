"""Pairs, ticks and users' schemas."""

import numpy as np
import pytest
from PIL import Image, ImageDraw

from ocrtet_document.checkboxes import with_ticks
from ocrtet_document.deskew import deskew_of
from ocrtet_document.fields.schema import parse_schema
from ocrtet_fields.evidence import KEY
from support.typed import PITCH, extracted, typed_page, values

FORM = """
    Patient name: Ada Byron            Date of birth: 24.12.1985
    Policy No.      PX-20417           Weight: 61,5 kg
    Address:        12 Quay Street
                    Port Ellen
    Remarks:
    Sleeps badly.

    Smoker:   ☐ Yes   ☒ No
    Fee: 1.250,00 €
"""
QUESTIONS = """
    Question                Yes     No
    Do you have diabetes?
    Any allergies?
"""


def test_labels_get_the_values_beside_and_under_them():
    result = extracted(FORM)
    assert (result.schema_name, result.fields) == ("form", {})
    assert {x.label.value: x.value.value for x in result.pairs} == {"Patient name": "Ada Byron", "Date of birth": "24.12.1985", "Policy No.": "PX-20417", "Weight": "61,5 kg", "Address": "12 Quay Street Port Ellen", "Remarks": "Sleeps badly.", "Smoker": "☐ Yes ☒ No", "Fee": "1.250,00 €"}  # fmt: skip
    assert [(x.label, x.checked) for x in result.checkboxes] == [("Yes", False), ("No", True)]


def test_an_empty_field_does_not_take_the_next_label():
    pairs = extracted("Name:            Phone:\nCity:            Email: a@example.org").pairs
    assert [(x.label.value, x.value.value) for x in pairs] == [("Email", "a@example.org")]


def test_a_users_schema_gives_typed_values():
    schema = parse_schema("""
        fields:
          patient_name: text
          born: {type: date, labels: [Date of birth, Geburtsdatum]}
          policy: {type: code, labels: Policy No}
          weight: number
          address: text
          fee: amount
          non_smoker: {type: checkbox, labels: No}
          doctor: text
    """)
    result = extracted(FORM, schema=schema)
    assert values(result) == {"patient_name": "Ada Byron", "born": "1985-12-24", "policy": "PX-20417", "weight": "61.5", "address": "12 Quay Street Port Ellen", "fee": "1250.00", "non_smoker": "true"}  # fmt: skip
    assert result.types["doctor"] == "text"


@pytest.mark.parametrize(("answer", "found"), [("port ellen", "Port Ellen"), ("Port Said", None), ("Ell", None), ("250", None)])  # fmt: skip
def test_a_models_answer_counts_only_if_it_is_on_the_page(answer, found):
    page = typed_page(FORM)
    page.extras[KEY] = {"answers": {"town": answer}}
    assert values(extracted(page, schema=parse_schema("fields: {town: text}"))).get("town") == found


def drawn(page, draw_one):
    """Two rows of two, under Yes and No. The first and the last are marked."""
    image = Image.new("RGB", (page.width, page.height), "white")
    for number, (x, y) in enumerate((x, row * PITCH + 1) for row in (1, 2) for x in (246, 322)):
        draw_one(ImageDraw.Draw(image), (x, y, x + 17, y + 17), number in (0, 3))
    return with_ticks(page, deskew := deskew_of(page), deskew.image(np.asarray(image)))


def crossed(pen, box, is_marked):
    pen.rectangle(box, outline="black")
    for line in (box, (box[0], box[3], box[2], box[1]))[: 2 * is_marked]:
        pen.line(line, "black", 2)


def ticked(pen, box, is_marked):
    pen.rectangle(box, outline="black", width=2)
    if is_marked:
        pen.line([(box[0] + 4, box[1] + 8), (box[0] + 8, box[3] - 4), (box[2] + 3, box[1] - 4)], "navy", 2)  # fmt: skip


def dotted(pen, box, is_marked):
    pen.ellipse(box, outline="black", width=2)
    if is_marked:
        pen.ellipse((box[0] + 5, box[1] + 5, box[2] - 5, box[3] - 5), "black")


@pytest.mark.parametrize("style", [crossed, ticked, dotted])
def test_boxes_in_a_grid_are_named_by_their_row_and_column(style):
    page = drawn(typed_page(QUESTIONS), style)
    assert "diabetes? ☒ ☐" in page.text
    assert [(x.label, x.checked) for x in extracted(page).checkboxes] == [("Do you have diabetes?: Yes", True), ("Do you have diabetes?: No", False), ("Any allergies?: Yes", False), ("Any allergies?: No", True)]  # fmt: skip


def test_a_charts_key_and_a_masked_box_are_no_ticks():
    page = typed_page(QUESTIONS)
    assert drawn(page, lambda pen, box, _: pen.rectangle(box, "orange", "black")) is page
    page.redactions = [((200, 20), (400, 20), (400, 50), (200, 50))]
    assert "☒" not in drawn(page, crossed).text.partition("Any")[0]


def test_a_square_letter_that_was_read_is_left_alone():
    page = typed_page("Question                Yes     No\nRow                     日D     口D\nOther                   回D     田D")  # fmt: skip
    assert drawn(page, crossed) is page
