"""The page at /, in a real Chromium."""

import base64
import shutil

import pikepdf
import pytest
from playwright.sync_api import expect, sync_playwright

from running import Running
from support.drawing import changed, document, png
from support.places import need

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    path = need(shutil.which("chromium") or shutil.which("chromium-browser"), "Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-quic"])


@pytest.fixture
def page(browser, server):
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
        page, asked, errors = context.new_page(), [], []
        page.on("request", lambda request: asked.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(server.url)
        yield page
    assert not errors and all(
        url.startswith(("http://127.0.0.1", "data:", "blob:")) for url in asked
    )


def choose(page, data, name="scan.pdf"):
    page.set_input_files(
        "#file", {"name": name, "mimeType": "application/octet-stream", "buffer": data}
    )


def test_the_sample_by_keyboard_with_linked_boxes_copy_and_download(page):
    for key in ["Tab"] * 4 + ["Enter"]:
        page.keyboard.press(key)
    expect(page.get_by_role("status")).to_contain_text("1 page read")
    page.locator("polygon").first.hover()
    expect(page.locator("span.linked")).to_have_text("Harbour Tea House")
    page.locator(".text span").first.focus()
    page.keyboard.press("ArrowDown")
    expect(page.locator("polygon").nth(1)).to_have_class("linked")
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_role("status")).to_have_text("Copied")
    assert "Total 11.70" in page.evaluate("navigator.clipboard.readText()")
    page.get_by_label("Format").select_option("pdf")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    assert download.value.path().read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    "event",
    ["new ClipboardEvent('paste', {clipboardData: d})", "new DragEvent('drop', {dataTransfer: d})"],
)
def test_paste_and_drop_on_a_phone(page, event):
    page.set_viewport_size({"width": 360, "height": 700})
    script = """data => { const d = new DataTransfer();
        d.items.add(new File([Uint8Array.from(atob(data), c => c.charCodeAt(0))], '<b>.png'));
        document.dispatchEvent(EVENT); }"""
    page.evaluate(
        script.replace("EVENT", event), base64.b64encode(png("see <b>this</b> here")).decode()
    )
    expect(page.locator(".text")).to_contain_text("<b>")
    assert page.locator("b").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_errors_a_key_and_a_password(page, server):
    choose(page, b"not a picture")
    expect(page.get_by_role("alert")).to_contain_text("not an image")
    with Running("gateway", "--triton", server.grpc, "--api-key", "sesame") as gateway:
        page.goto(gateway.url)
        choose(
            page,
            changed(document(["page one", "page two"]), encryption=pikepdf.Encryption(user="pw")),
        )
        for label, secret in (("API key", "sesame"), ("PDF password", "pw")):
            expect(page.get_by_label(label)).to_be_focused()
            page.keyboard.type(secret + "\n")
        expect(page.locator(".text")).to_have_text(["page one", "page two"])


def test_the_api_docs_need_no_other_host(page, server):
    page.goto(f"{server.url}/docs")
    expect(page.locator(".opblock-summary-path").first).to_contain_text("/ocr")
