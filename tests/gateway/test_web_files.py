"""Saving, reading again and continuing on the web page: no file and no result is lost."""

import io
import re
import zipfile

import pytest
from playwright.sync_api import expect

from support.browser import button, choose, choose_all, downloaded, finished, press, retype
from support.drawing import document, draw, encoded, png
from support.pdfs import pdf, sign, text

pytestmark = pytest.mark.slow
FOR_PROGRAMS = re.compile(r"POST|`|\w=|--\w")


def test_all_files_are_saved_in_one_zip_which_says_what_it_lacks(page):
    names = ["a.png", "a.jpg", "A.png", "Größe 发票.png", *(f"{n}.png" for n in range(8))]
    choose_all(page, [*((x, png(f"file {n + 20}")) for n, x in enumerate(names)), ("bad.png", b"?")])  # fmt: skip
    expect(button(page, "bad.png (not read)")).to_be_attached()
    with zipfile.ZipFile(io.BytesIO(downloaded(page, "text", by="Save all files")[1])) as archive:
        assert archive.namelist()[:4] == ["a.ocr.txt", "a (2).ocr.txt", "A (3).ocr.txt", "Größe 发票.ocr.txt"]  # fmt: skip
        assert [archive.read(x).decode() for x in archive.namelist()] == [f"file {n}" for n in range(20, 32)]  # fmt: skip
    expect(page.get_by_role("status")).to_contain_text("Saved 12 files")
    expect(page.get_by_role("alert")).to_contain_text(re.compile(r"Not saved: 1 file\.\s+bad\.png"))


def test_pages_stay_apart_and_nothing_empty_is_saved_or_copied(page):
    choose(page, document(["last word", "first word"]))
    finished(page)
    assert downloaded(page, "text")[1] == b"last word\n\f\nfirst word"
    press(page, "Copy")
    expect(page.get_by_role("status")).to_contain_text("Copied")
    saved = []
    page.on("download", lambda download: saved.append(download))
    for format, action in [("csv", "Download"), ("csv", "Copy"), ("xlsx", "Download")]:
        page.get_by_label("Format").select_option(format)
        press(page, action)
        expect(page.get_by_role("alert")).to_contain_text(f"No table was found, and {format}")
    choose(page, png(""), "blank.png")
    finished(page, "blank.png: 1 page")
    page.get_by_label("Format").select_option("text")
    press(page, "Copy")
    expect(page.get_by_role("alert")).to_contain_text("no text to copy")
    assert not saved and page.evaluate("navigator.clipboard.readText()") == "last word\n\nfirst word"  # fmt: skip


def test_reading_again_replaces_a_result_only_if_nothing_is_lost(page):
    choose(page, document(["page one", "page two"]))
    finished(page)
    pages, tabs = page.get_by_label("Pages", exact=True), page.locator("#files button")
    pages.fill("9")
    press(page, "Read again")
    expect(page.get_by_role("alert")).to_contain_text("Page 9 was asked for")
    expect(page.locator(".text")).to_have_text(["page one", "page two"])
    pages.fill("")
    with page.expect_response("**/ocr?*"):
        press(page, "Read again")
    finished(page)
    expect(tabs).to_have_count(1)
    retype(page, page.get_by_text("page one"), "corrected")
    press(page, "Read again")
    finished(page, "earlier reading is kept")
    pages.fill("2")
    press(page, "Read again")
    expect(tabs).to_have_text(["scan.pdf (2 pages read, corrected)", "scan.pdf (2 pages read)", "scan.pdf (1 page read)"])  # fmt: skip
    tabs.first.click()
    expect(page.locator(".text")).to_have_text(["corrected", "page two"])


def test_leaving_asks_first_and_the_api_docs_open_beside_the_page(page):
    press(page, "Try a sample")
    finished(page)
    with page.expect_popup():
        page.get_by_role("link", name="API docs").click()
    with page.expect_event("dialog") as asked:
        page.evaluate("setTimeout(() => location.reload())")
    asked.value.dismiss()
    assert asked.value.type == "beforeunload"
    expect(page.locator(".text")).to_contain_text("Jasmine tea")


def test_continue_takes_the_mended_options_and_resumes_every_file_that_can_be_read(page):
    pages = page.get_by_label("Pages", exact=True)
    pages.fill("7")
    choose_all(page, [("a.pdf", document(["one", "two"])), ("b.pdf", document(["three", "four"])), ("c.png", b"?")])  # fmt: skip
    expect(button(page, "c.png (not read)")).to_be_attached()
    pages.fill("2")
    page.get_by_label("Language").select_option("en")
    asked = []
    page.on("request", lambda request: "/ocr?" in request.url and asked.append(request.url))
    press(page, "Continue")
    press(page, "b.pdf (1 page read)")
    expect(page.locator(".text")).to_have_text("four")
    assert len(asked) == 2 and all("language=en" in url for url in asked)
    press(page, "c.png (not read)")
    expect(button(page, "Continue")).to_be_hidden()


def test_other_pages_after_a_stop_keep_what_was_read_and_corrected(page, server):
    file = document(["page one", "page two", "page three"])
    first = server.post(file, format="ndjson", preview=800, pages="1").content
    page.route("**/ocr?*", lambda route: route.fulfill(headers={"X-Page-Count": "3"}, body=first), times=1)  # fmt: skip
    choose(page, file)
    finished(page, "1 of 3")
    retype(page, page.get_by_text("page one"), "corrected")
    page.get_by_label("Pages", exact=True).fill("1,3")
    press(page, "Continue")
    finished(page, "2 pages read")
    expect(page.locator(".text")).to_have_text(["corrected", "page three"])


def test_stop_and_continue_pass_the_focus_on_and_a_double_click_counts_once(page):
    choose(page, png("first file"), "a.png")
    finished(page)
    saved, held = [], []
    page.on("download", lambda download: saved.append(download))
    button(page, "Download").dblclick(delay=150)
    page.route("**/ocr?*", lambda route: held.append(route))
    choose_all(page, [("b.png", png("second file")), ("c.png", png("third file"))])
    press(page, "a.png (1 page read)")
    expect(page.get_by_role("progressbar")).to_be_visible()
    button(page, "Stop").dblclick()
    expect(button(page, "Continue")).to_be_focused()
    button(page, "Continue").dblclick()
    expect(button(page, "Stop")).to_be_focused()
    page.unroute("**/ocr?*")
    page.keyboard.type("\n\n")
    expect(button(page, "c.png (1 page read)")).to_be_attached()
    expect(page.get_by_text("first file")).to_be_focused()
    assert len(saved) == 1


def test_errors_name_what_the_page_offers(page):
    alert, pages = page.get_by_role("alert"), page.get_by_label("Pages", exact=True)
    for file, ranges, words in [
        (b"not a picture", "", "Choose a PDF, or an image"),
        (png("a"), "4", "the file has 1. Correct Pages"),
        (png("a"), "first", "Pages"),
    ]:
        pages.fill(ranges)
        choose(page, file, name := f"{ranges}.png")
        expect(alert).to_contain_text(re.compile(f"^{name}: .*{words}"))
        expect(alert).not_to_contain_text(FOR_PROGRAMS)
    pages.fill("")
    choose(page, pdf(text("A signed page"), change=sign))
    finished(page, "1 page read")
    retype(page, page.get_by_text("A signed page"), "A corrected page")
    page.get_by_label("Format").select_option("pdf")
    press(page, "Download")
    expect(alert).to_contain_text("tick Drop signature")
    expect(alert).not_to_contain_text(FOR_PROGRAMS)


def test_a_fax_keeps_its_shape_and_a_phone_shows_every_tool(page):
    page.set_viewport_size({"width": 390, "height": 750})
    upright = draw(["a line of a fax", "and another line"], size=40, canvas=(600, 600))
    choose(page, encoded(upright.rotate(180).resize((600, 300)), "TIFF", dpi=(200, 100)))
    finished(page)
    picture = page.locator("#viewer svg").bounding_box()
    assert picture["height"] == pytest.approx(picture["width"], abs=2)
    for tool in (page.get_by_label("Upright"), *page.locator(".tools button").all()):
        expect(tool).to_be_in_viewport(ratio=1)
