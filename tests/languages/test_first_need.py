"""A server with no flags, which fetches from a mock hub what its pages turn out to need."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import PurePosixPath
from types import SimpleNamespace

import pytest
from PIL import Image, ImageDraw, ImageFont

from ocrtet_server.weights.catalogue import LAYOUT, MODELS, RECOGNIZERS, SECOND, SLANET
from running import Running, wait_for
from support.drawing import encoded, png, texts_of
from support.pdfs import pdf, table
from support.places import WEIGHTS, language_weights, need_fonts, ocrtet
from support.web import serving

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("weights")]

V4 = [file.name for file in MODELS["ppocr-v4"].files.values()]
V6 = RECOGNIZERS[SECOND].file.name
ENGLISH = "Please pay the invoice before Monday"
GERMAN = "Jürgen Müller zahlt 10,00 € für Äpfel"
RUSSIAN = ["Просим оплатить счет до конца месяца", "Поставщик товара из Москвы"]
TABLE = pdf(table([["Name", "Due"], ["Ada", "12.50"], ["Bo", "7.25"], ["Cy", "3.10"]], ruled=True))


def picture(*lines):
    image = Image.new("RGB", (820, 50 + 50 * len(lines)), "white")
    face = ImageFont.truetype(need_fonts(), 28)
    ImageDraw.Draw(image).text((30, 20), "\n".join(lines), "black", face, spacing=20)
    return encoded(image)


def published(name):
    path = WEIGHTS / name
    return (200, {}, path.read_bytes()) if path.is_file() else (404, {}, b"")


@contextmanager
def mock_hub(cache):
    """It has the test weights, until a test replaces `answer`, which takes a file's name."""
    hub = SimpleNamespace(answer=published, asked=[])

    def answer(path):
        hub.asked.append(name := PurePosixPath(path).name)
        return hub.answer(name)

    with serving(answer) as (url, _):
        hub.env = {"HF_ENDPOINT": url, "MODELSCOPE_ENDPOINT": url}
        hub.env |= {"OCRTET_WEIGHTS_DIR": "", "OCRTET_CACHE_DIR": cache}
        yield hub


def warnings_of(reply):
    return " ".join(warning["detail"] for warning in reply.json()["pages"][0]["warnings"])


def test_with_no_flags_each_page_gets_what_it_needs_and_no_more(tmp_path):
    with mock_hub(tmp_path) as hub, Running("serve", "--step-timeout=4", env=hub.env) as server:
        fingerprint = server.client.get("/fingerprint").json()
        assert texts_of(server.post(picture(ENGLISH, GERMAN))) == [f"{ENGLISH}\n{GERMAN}"]
        assert hub.asked == [*V4, V6]

        # The hub has no Cyrillic recogniser, and the page says what to do about that.
        assert "cyrillic_PP-OCRv5_rec_mobile.onnx" in warnings_of(server.post(picture(*RUSSIAN)))

        # A download that outlasts --step-timeout serves both first requests, and delays no other.
        hub.asked.clear()
        released = threading.Event()
        hub.answer = lambda name: released.wait(8) and published(name)
        with ThreadPoolExecutor() as threads:
            replies = [threads.submit(server.post, TABLE, format="markdown") for _ in range(2)]
            wait_for(lambda: hub.asked)
            threading.Timer(6, released.set).start()
            assert texts_of(server.post(png(ENGLISH))) == [ENGLISH]
            assert not any(reply.done() for reply in replies)
        assert all("| Ada | 12.50 |" in reply.result().text for reply in replies), server.log
        # Table Transformer's two files have one name on the hub.
        assert hub.asked[0] == LAYOUT.name and hub.asked.count(LAYOUT.name) == 1
        assert set(hub.asked[1:]) == {SLANET.name, "model.safetensors"}
        assert "loading it again" not in server.log
        assert server.client.get("/fingerprint").json() == fingerprint


def test_a_server_that_starts_without_the_hub_recovers_with_it(tmp_path):
    (folder := tmp_path / "only v4").mkdir()
    for name in V4:
        (folder / name).symlink_to(WEIGHTS / name)
    with mock_hub(tmp_path) as hub:
        hub.answer = lambda _: (404, {}, b"")
        with Running("serve", "--weights-dir", folder, env=hub.env) as server:
            assert "PP-OCRv4 reads alone" in server.log
            assert texts_of(server.post(png(ENGLISH))) == [ENGLISH]
            assert V6 in warnings_of(server.post(picture(GERMAN)))
            refusal = server.post(TABLE, format="markdown").json()
            assert refusal["code"] == "unknown_pipeline" and LAYOUT.name in refusal["detail"]
            # The web page falls back to plain OCR on this status.
            assert server.post(TABLE, format="ndjson", pipeline="ocr_structure", on_error="skip").status_code == 404  # fmt: skip

            hub.answer = published
            wait_for(lambda: time.sleep(1) or server.post(TABLE, format="markdown").is_success)
            wait_for(lambda: time.sleep(1) or texts_of(server.post(picture(GERMAN))) == [GERMAN])


def test_a_script_is_loaded_by_its_first_page_and_changes_no_other(tmp_path):
    with Running("serve", "--weights-dir", language_weights(tmp_path)) as server:
        before = server.post(picture(ENGLISH, GERMAN)).json()
        with ThreadPoolExecutor() as threads:
            first, second = threads.map(server.post, [picture(*RUSSIAN)] * 2)
        assert texts_of(first) == ["\n".join(RUSSIAN)]
        assert first.json() == second.json() == server.post(picture(*RUSSIAN)).json()
        assert server.post(picture(ENGLISH, GERMAN)).json() == before


def test_what_prepare_has_fetched_is_enough_offline(tmp_path):
    with mock_hub(tmp_path / "cache") as hub:
        done = ocrtet("prepare", env=hub.env)
        assert done.returncode == 0 and "without the recogniser for Korean" in done.stderr
        assert {x.file.name for x in RECOGNIZERS.values()} <= set(hub.asked)
        # Even root cannot lock these, so they stand for a cache that cannot be written.
        for lock in tmp_path.glob("cache/*/.lock"):
            lock.unlink()
        for name in ("weights", "prepared"):
            (tmp_path / "cache" / name / ".lock").mkdir()
        hub.asked.clear()
        with Running("serve", env=hub.env) as server:
            assert GERMAN in server.post(picture(GERMAN), format="markdown").text
            assert not hub.asked
            refusal = server.post(png(ENGLISH), language="ko").json()
            assert "could not be stored" in refusal["detail"]
