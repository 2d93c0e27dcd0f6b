import shutil

import pytest
from playwright.sync_api import sync_playwright

from support.places import need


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
