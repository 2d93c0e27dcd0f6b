"""Checking and correcting a result on the web page, with the downloads read back."""

import io
import json

import openpyxl
import pytest
from playwright.sync_api import expect

from support.browser import button, choose, downloaded, finished, press, read_with, retype
from support.corrections import pdftotext
from support.drawing import document, draw, encoded, png
from support.places import ROOT

pytestmark = pytest.mark.slow
STATEMENT = (ROOT / "docs/statement.png").read_bytes()


def doubting(*texts):
    def change(reply):
        for word in (word for line in reply["lines"] for word in line["words"]):
            word["confidence"] = 0.6 if word["text"] in texts else 1
            word["corrected"] = word["text"] == "mended"

    return change


def test_a_key_steps_through_low_confidence_and_corrected_words(page, server):
    image = png("plain words", "one blurred word", "plain again", "a mended word")
    read_with(page, server, image, doubting("blurred"))
    expect(page.locator("mark")).to_have_text(["blurred", "mended"])
    for key, text in [("n", "one blurred word"), ("n", "a mended word"), ("n", "one blurred word"), ("N", "a mended word")]:  # fmt: skip
        page.keyboard.press(key)
        expect(page.locator(".text > span:focus")).to_have_text(text)


@pytest.mark.parametrize("view", ["text", "document"])
def test_each_doubt_is_corrected_or_accepted_by_itself_until_none_is_left(page, server, view):
    read_with(page, server, png("pay Smith and Jones today", "a mended word"), doubting("Smith", "Jones"))  # fmt: skip
    page.get_by_label("View").select_option(view)
    press(page, "Next of 3 to check")
    page.keyboard.type("n\nJanes\n")
    expect(page.locator(".edited")).to_have_text("pay Smith and Janes today")
    expect(page.locator("mark")).to_have_text(["Smith", "mended"])
    page.keyboard.type("na")
    expect(page.locator("mark")).to_have_text(["Smith"])
    press(page, "Accept")
    expect(button(page, "Nothing to check")).to_be_disabled()
    (result,) = json.loads(downloaded(page, "json")[1])["pages"]
    words = [word for line in result["lines"] for word in line["words"]]
    assert " ".join(x["text"] for x in words) == "pay Smith and Janes today a mended word"
    assert [x["text"] for x in words if "extras" in x] == ["Smith", "mended"]


def test_a_correction_reaches_the_document_view_and_every_export_with_no_second_reading(
    page, server
):
    choose(page, STATEMENT)
    finished(page)
    read = server.metric("pages_total")
    page.get_by_text("Jasmine tea").focus()
    for typed, key in (("not this", "Escape"), ("Green <i>leaf tea", "Enter")):
        expect(page.get_by_text("Jasmine tea")).to_be_focused()
        page.keyboard.press("Enter")
        page.get_by_label("Text of the line").fill(typed)
        page.keyboard.press(key)
    expect(page.locator(".edited")).to_have_text("Green <i>leaf tea")
    page.get_by_label("View").select_option("document")
    expect(page.get_by_role("cell", name="Green <i>leaf tea")).to_be_visible()
    for format in ("text", "json", "alto", "markdown", "csv"):
        content = downloaded(page, format)[1]
        assert b"leaf" in content and b"Jasmine" not in content
    assert server.metric("pages_total") == read


def test_corrections_replace_their_lines_in_a_text_layer_that_is_otherwise_right(page, server):
    choose(page, server.post(STATEMENT, format="pdf").content)
    finished(page)
    for old, new in [("Jasmine tea", "Oolong tea"), ("1,250.00", "250.00"), ("Card sales", "")]:
        retype(page, page.get_by_text(old), new)
    text = pdftotext(downloaded(page, "pdf")[1])
    assert "Oolong tea" in text and " 250.00" in text and text.count("Steamed buns") == 1
    assert not any(old in text for old in ("Jasmine", "1,250", "Card"))


def test_cells_are_corrected_as_cells_by_keyboard_and_empty_ones_are_filled(page):
    choose(page, STATEMENT)
    finished(page)
    page.get_by_label("View").select_option("document")
    page.get_by_role("cell", name="Card sales").click()
    for arrow, typed in [("Right", "7,189.00"), ("Up", ""), ("Left", "Jasmine tea 2 kg")]:
        page.keyboard.press(f"Arrow{arrow}")
        page.keyboard.press("Enter")
        page.get_by_label("Text of the cell").fill(typed)
        page.keyboard.press("Enter")
    rows = list(openpyxl.load_workbook(io.BytesIO(downloaded(page, "xlsx")[1])).active.values)
    assert rows[2:4] == [("Jasmine tea 2 kg", None, None, 1065.5), ("Card sales", 7189, 642.25, 1707.75)]  # fmt: skip
    assert b"Card sales 7,189.00 642.25" in downloaded(page, "text")[1]


def test_a_line_that_was_left_out_is_typed_into_its_box(page, server):
    def leave_out(reply):
        detail = "Text may have been left out here. Check it by eye, or pass min_confidence=0."
        reply["warnings"] = [{"code": "unreadable_text", "detail": detail, "box": reply["lines"].pop(1)["box"]}]  # fmt: skip
        reply["text"] = "first line\nthird line"

    read_with(page, server, png("first line", "second line", "third line"), leave_out)
    expect(page.locator(".warning")).not_to_contain_text("min_confidence")
    page.locator("polygon.warned").dblclick()
    page.keyboard.type("typed line\n")
    expect(page.locator(".text > span")).to_have_text(["first line", "typed line", "third line"])
    expect(page.get_by_text("typed line")).to_be_focused()
    expect(button(page, "Nothing to check")).to_be_visible()
    assert pdftotext(downloaded(page, "pdf")[1]) == "first line typed line third line"


@pytest.mark.parametrize("degrees", [0, 90, 180])
def test_a_line_is_added_in_a_box_that_is_drawn(page, degrees):
    image = draw(["the first line of text", "", "the third line of text"])
    choose(page, encoded(image.rotate(degrees, expand=True)))
    finished(page)
    above, below = (page.locator("polygon").nth(n).bounding_box() for n in (0, 1))
    top = (above["y"] + below["y"]) / 2
    for typed in ("dropped\x1b", "a drawn line\n"):
        press(page, "Add line")
        page.mouse.move(above["x"] + 200, top + above["height"]), page.mouse.down()
        page.mouse.move(above["x"], top), page.mouse.up()
        page.get_by_label("Text of the new line").fill(typed[:-1])
        page.keyboard.press("Enter" if typed[-1] == "\n" else "Escape")
    expected = "the first line of text a drawn line the third line of text"
    assert downloaded(page, "text")[1].decode().split() == expected.split()
    assert pdftotext(downloaded(page, "pdf")[1]) == expected


def test_corrections_outlast_a_slow_server_and_one_that_is_down(page):
    choose(page, png("first line", "second line", "third line"))
    finished(page)
    held, spans = [], page.locator(".text > span")
    page.route("**/export?*", lambda route: held.append(route))
    retype(page, spans.nth(0), "one")
    retype(page, spans.nth(1), "two")
    spans.nth(2).dblclick()
    page.locator(".editor").fill("three")
    for _ in range(2):  # the first reply lacks the second correction, so the page asks again
        with page.expect_response("**/export?*"):
            while not held:
                page.wait_for_timeout(20)
            held.pop().continue_()
    expect(page.locator(".editor")).to_have_value("three")
    page.route("**/export?*", lambda route: route.fulfill(status=502))
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("The correction is kept")
    assert downloaded(page, "text")[1] == b"one\ntwo\nthree"
    page.unroute("**/export?*")
    assert pdftotext(downloaded(page, "pdf")[1]) == "one two three"


def test_text_that_is_still_being_typed_goes_into_a_download_and_survives_a_new_file(page):
    choose(page, png("first line", "second line"), "a.png")
    finished(page)
    page.get_by_text("first line").dblclick()
    page.locator(".editor").fill("one")
    choose(page, png("another file"), "b.png")
    finished(page, "b.png: 1 page read")
    press(page, "a.png (1 page read, corrected)")
    page.get_by_text("second line").dblclick()
    page.locator(".editor").fill("two")
    with page.expect_download() as download:
        press(page, "Download")
    assert download.value.path().read_text() == "one\ntwo"


def test_the_keyboard_keeps_its_place_across_pages(page):
    choose(page, document(["page one", "page two", "page three"]))
    finished(page)
    page.get_by_text("page one").click()
    for key, text in [("ArrowDown", "page two"), ("PageDown", "page three"), ("ArrowUp", "page two"), ("PageUp", "page one")]:  # fmt: skip
        page.keyboard.press(key)
        expect(page.get_by_text(text)).to_be_focused()
    expect(page.locator("polygon.linked")).not_to_have_css("stroke", "none")
