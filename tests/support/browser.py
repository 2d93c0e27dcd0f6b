"""Use the web page in a real Chromium."""

import json

from playwright.sync_api import expect

expect.set_options(timeout=30_000)


def choose(page, data, name="scan.pdf"):
    choose_all(page, [(name, data)])


def choose_all(page, files):
    page.set_input_files("#file", [{"name": name, "mimeType": "", "buffer": x} for name, x in files])  # fmt: skip


def finished(page, words="read"):
    expect(page.get_by_role("status")).to_contain_text(words)
    expect(page.get_by_role("button", name="Stop")).to_be_hidden()


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def press(page, name):
    button(page, name).click()


def downloaded(page, format, by="Download"):
    page.get_by_label("Format").select_option(format)
    with page.expect_download() as download:
        press(page, by)
    return download.value.suggested_filename, download.value.path().read_bytes()


def retype(page, item, text):
    item.dblclick()
    page.locator(".editor").fill(text)
    page.keyboard.press("Enter")


def read_with(page, server, image, change):
    """Show a real reply after a `change`, since no image gets the same doubts on every CPU."""
    reply = server.post(image, format="ndjson", preview=800).json()
    for word in (word for line in reply["lines"] for word in line["words"]):
        word.update(confidence=1, corrected=False)
    change(reply)
    page.route("**/ocr?*", lambda route: route.fulfill(headers={"X-Page-Count": "1"}, body=json.dumps(reply) + "\n"))  # fmt: skip
    choose(page, image, "a.png")
    finished(page)
