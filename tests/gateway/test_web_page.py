"""The page at /, in a real Chromium."""

import base64
import signal

import pikepdf
import pytest
from playwright.sync_api import expect

from ocrtet_document.text.languages import LANGUAGES
from running import Running, wait_for
from support.browser import choose, downloaded, finished, press
from support.drawing import changed, document, draw, encoded, png, sentences

pytestmark = pytest.mark.slow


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
    expect(page.get_by_role("status")).to_contain_text("Copied")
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


def test_a_key_and_a_password_are_asked_for_and_wrong_ones_are_called_wrong(page, server):
    alert = page.get_by_role("alert")
    with Running("gateway", "--triton", server.grpc, "--api-key", "sesame") as gateway:
        page.goto(gateway.url)
        choose(page, changed(document(["page one", "page two"]), encryption=pikepdf.Encryption(user="pw")))  # fmt: skip
        for words, label, typed in [
            ("scan.pdf: This server needs a key", "API key", "barley"),
            ("The key is wrong. Enter", "API key", "sesame\u200b"),
            ("U+200B", "API key", "sesame"),
            ("This PDF is locked", "PDF password", "guess"),
            ("That password is wrong", "PDF password", "pw"),
        ]:
            expect(alert).to_contain_text(words)
            expect(page.get_by_label(label)).to_be_focused()
            expect(page.get_by_label("PDF password")).to_have_value("")
            page.keyboard.type(typed + "\n")
        expect(page.locator(".text")).to_have_text(["page one", "page two"])
        expect(alert).to_be_hidden()
        expect(page.get_by_text("page one")).to_be_focused()
        assert downloaded(page, "pdf")[1].startswith(b"%PDF")


def test_a_moved_file_and_a_folder_are_not_blamed_on_the_server(page, tmp_path):
    (path := tmp_path / "moved.png").write_bytes(png("some words"))
    page.set_input_files("#file", path)
    finished(page)
    path.unlink()
    press(page, "Read again")
    expect(page.get_by_role("alert")).to_contain_text("moved.png: The file was moved")
    session, data = page.context.new_cdp_session(page), {"items": [], "files": [str(tmp_path)], "dragOperationsMask": 1}  # fmt: skip
    for kind in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": kind, "x": 300, "y": 400, "data": data})
    expect(page.get_by_role("alert")).to_contain_text(f"{tmp_path.name}: This is a folder")


def test_several_files_of_which_one_is_bad_and_the_options(page):
    page.get_by_label("Pages", exact=True).fill("2-")
    page.get_by_label("Quality").select_option("fast")
    page.get_by_label("Language").select_option("en")
    files = {"bad.png": b"not a picture", "a.pdf": document(["first", "second", "third"])}
    with page.expect_request(lambda x: all(w in x.url for w in ("quality=fast", "language=en"))):
        page.set_input_files("#file", [{"name": name, "mimeType": "", "buffer": x} for name, x in files.items()])  # fmt: skip
    expect(page.get_by_role("alert")).to_contain_text("bad.png: The file is not an image")
    press(page, "a.pdf (2 pages read)")
    expect(page.locator(".text")).to_have_text(["second", "third"])
    expect(page.get_by_role("alert")).to_be_hidden()


def test_every_language_can_be_chosen(page):
    offered = page.locator("#language option").evaluate_all("all => all.map((x) => x.value)")
    assert sorted(offered) == sorted(["auto", *LANGUAGES])


LONG = [f"sheet {n}" for n in range(31, 56)]


@pytest.mark.parametrize("stopped", ["by the user", "with the server"])
def test_a_reading_that_stops_half_way_can_be_copied_saved_and_continued(page, server, stopped):
    flags = "gateway", "--triton", server.grpc, "--max-pages-in-flight", 1
    with Running(*flags) as gateway:
        page.goto(gateway.url)
        choose(page, document(LONG))
        expect(page.locator(".text").nth(2)).to_be_attached()
        gateway.process.send_signal(signal.SIGSTOP)  # so that the rest cannot slip through
        if stopped == "by the user":
            press(page, "Stop")
        gateway.process.kill()
    finished(page, " of 25")
    count = page.locator(".text").count()
    expect(page.get_by_role("status")).to_contain_text(f"{count} of 25")
    expect(page.get_by_role("status")).to_be_in_viewport()
    expect(page.get_by_role("alert")).to_be_visible(visible=stopped == "with the server")
    assert downloaded(page, "text") == (f"scan.pages-1-{count}.ocr.txt", "\n\f\n".join(LONG[:count]).encode())  # fmt: skip
    press(page, "Copy")
    expect(page.get_by_role("status")).to_contain_text("Copied")
    with Running(*flags, env={"OCRTET_PORT": gateway.url.rpartition(":")[2]}) as gateway:
        press(page, "Continue")
        finished(page, "scan.pdf: 25 pages read")
        expect(page.locator(".text")).to_have_text(LONG)
        assert gateway.metric("pages_total") == 25 - count


def test_one_bad_page_does_not_block_the_rest(page, server):
    pages = [draw(["first"]), draw(["huge"], canvas=(1500, 1500)), draw(["third"])]
    with Running("gateway", "--triton", server.grpc, "--max-pixels", 10**6) as gateway:
        page.goto(gateway.url)
        choose(page, encoded(pages[0], "TIFF", save_all=True, append_images=pages[1:]))
        finished(page, "2 of 3 pages read, 1 could not be")
    expect(page.locator(".text")).to_have_text(["first", "", "third"])
    expect(page.get_by_role("button", name="Continue")).to_be_hidden()
    page.keyboard.press("n")
    expect(page.locator(".warning")).to_be_focused()


def test_a_long_page_zooms_to_its_full_resolution_and_the_panes_follow_each_other(page):
    lines = sentences(60, words=3)
    choose(page, png(*lines, canvas=(700, 6000), pitch=3.5), "long.png")
    finished(page)
    press(page, "Full resolution")
    size = "async () => (await createImageBitmap(document.querySelector('image'))).height === 6000"
    page.wait_for_function("() => document.querySelector('svg').clientWidth === 700")
    wait_for(lambda: page.evaluate(f"({size})().catch(() => false)"))
    press(page, "Zoom in")
    page.mouse.move(300, 500), page.mouse.down(), page.mouse.move(200, 300), page.mouse.up()
    assert page.locator("#viewer").evaluate("pane => pane.scrollLeft") > 100
    press(page, "Fit")
    boxes, spans = page.locator("polygon"), page.locator(".text > span")
    boxes.last.hover()
    expect(spans.last).to_be_in_viewport()
    spans.first.hover()
    expect(boxes.first).to_be_in_viewport()
    page.get_by_label("Boxes").uncheck()
    expect(boxes.nth(1)).to_have_css("fill", "rgba(0, 0, 0, 0)")
    page.get_by_label("Search").press_sequentially(
        f"{lines[40].split()[-1]} {lines[41][:4]}".upper()
    )
    expect(page.locator(".found")).to_have_text([lines[40]])
    expect(boxes.nth(40)).to_be_in_viewport()


def test_a_rotated_page_is_shown_upright(page):
    choose(page, encoded(draw(sentences(3)).rotate(90, expand=True)))
    finished(page)
    for is_upright in (True, False):
        page.get_by_label("Upright").set_checked(is_upright)
        first, second = (page.locator("polygon").nth(n).bounding_box() for n in (0, 1))
        assert (first["width"] > first["height"] and first["y"] < second["y"]) == is_upright


def try_out(page, path):
    block = page.locator(".opblock-post").filter(has=page.locator(f"[data-path='{path}']"))
    block.locator(".opblock-summary-control").click()
    block.get_by_role("button", name="Try it out").click()
    return block


def test_the_api_docs_ask_for_the_key_once_and_their_requests_work(browser, server):
    credentials = {"username": "", "password": "se</script>same"}
    with (
        Running(
            "gateway", "--triton", server.grpc, "--api-key", credentials["password"]
        ) as gateway,
        browser.new_context(http_credentials=credentials) as context,
    ):
        page, asked = context.new_page(), []
        page.on("request", lambda request: asked.append(request.url))
        page.goto(f"{gateway.url}/docs")
        block = try_out(page, "/ocr")
        block.locator("[data-param-name=format] select").select_option("pdf")
        expect(block.locator("input[type=password]")).to_have_value("")
        file = {"name": "a.png", "mimeType": "image/png", "buffer": png("some words")}
        block.locator("input[type=file]").set_input_files(file)
        block.get_by_role("button", name="Execute").click()
        with page.expect_download() as download:
            block.get_by_role("link", name="Download file").click()
        with pikepdf.open(download.value.path()) as pdf:
            assert pdf.check_pdf_syntax() == []
        for path, words in (
            ("/compat/paddlex/ocr", "Success"),
            ("/compat/rapidocr/ocr", "some words"),
        ):
            block = try_out(page, path)
            if "rapidocr" in path:
                block.locator("input[type=file]").set_input_files(file)
            block.get_by_role("button", name="Execute").click()
            expect(block.locator(".live-responses-table")).to_contain_text(words)
    assert all(url.startswith((gateway.url, "data:", "blob:")) for url in asked)
