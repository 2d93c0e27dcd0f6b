"""The page at / in Debian's Firefox, over plain WebDriver: Playwright cannot drive that build."""

import shutil
import subprocess
from contextlib import suppress

import httpx
import pytest

from running import free_port, wait_for
from support.places import ROOT, need, tool

pytestmark = pytest.mark.slow
ENTER = "\ue007"


@pytest.fixture
def firefox(tmp_path):
    """Sends a command of the session, and gives its value."""
    need(shutil.which("firefox-esr"), "Firefox")
    port = free_port()
    command = [tool("geckodriver") / "bin/geckodriver", f"--port={port}", f"--websocket-port={free_port()}"]  # fmt: skip
    options = {
        "binary": "/usr/lib/firefox-esr/firefox-esr",
        "args": ["-headless"],
        "prefs": {"browser.download.folderList": 2, "browser.download.dir": str(tmp_path)},
    }
    with (
        subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as driver,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=120, trust_env=False) as http,
    ):

        def is_up():
            with suppress(httpx.TransportError):
                return http.get("/status")

        def send(path, **body):
            reply = http.post(path, json=body)
            assert reply.is_success, reply.text
            return reply.json()["value"]

        try:
            wait_for(is_up)
            wishes = {"moz:firefoxOptions": options, "timeouts": {"implicit": 60_000}}
            session = "/session/" + send("/session", capabilities={"alwaysMatch": wishes})["sessionId"]  # fmt: skip
            try:
                yield lambda path, **body: send(f"{session}/{path}", **body)
            finally:
                http.delete(session)
        finally:
            driver.terminate()


def test_reading_correcting_the_document_view_and_a_download(firefox, server, tmp_path):
    def on(xpath):
        (element,) = firefox("element", using="xpath", value=xpath).values()
        return f"element/{element}"

    firefox("url", url=server.url)
    firefox(on("//*[@id='file']") + "/value", text=str(ROOT / "docs/statement.png"))
    firefox(on("//span[.='Jasmine tea']") + "/click")
    on("//*[local-name()='polygon'][contains(@class, 'linked')]")
    firefox(on("//button[.='Correct line']") + "/click")
    firefox(on("//div[@class='text']//input") + "/value", text=" leaf" + ENTER)
    firefox(on("//option[.='Document']") + "/click")
    on("//td[contains(., 'leaf')]")
    firefox(on("//option[.='Markdown']") + "/click")
    firefox(on("//button[.='Download']") + "/click")
    saved = tmp_path / "statement.ocr.md"
    wait_for(lambda: saved.exists() and "leaf" in saved.read_text())
