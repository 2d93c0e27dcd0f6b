"""The step `ocr_vlm` against a mock server that invents, loops, stalls and fails."""

import base64
import io
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from ocrtet import StepContext, bytes_tensor, json_tensor, read_bytes
from ocrtet_client import Cell, InvalidOptions, Page, PageWarning, Region
from ocrtet_client.results import box_of
from ocrtet_vlm.models import NoAnswer
from ocrtet_vlm.steps import ReadRegions
from ocrtet_vlm.tables import cells_in
from running import free_port
from support.drawing import encoded
from support.pages import SIDE, line, page_of

PAPER = encoded(Image.new("RGB", (SIDE, SIDE), "white"))


@contextmanager
def mock_server(answer, status=200, finish_reason="stop"):
    """With no `answer` it stalls. Yields its URL, and each request's path, key and body."""
    asked, ended = [], threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            asked.append((self.path, self.headers["Authorization"], body))
            if answer is None:
                return ended.wait()
            reply = {"choices": [{"message": {"content": answer}, "finish_reason": finish_reason}]}
            self.send_response(status)
            self.end_headers()
            return self.wfile.write(json.dumps(reply).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        ended.set()
        server.shutdown()


def step_for(url, **parameters):
    return ReadRegions(
        StepContext({"model": "PaddlePaddle/PaddleOCR-VL", "url": url, **parameters})
    )


def run(step, page, **options):
    inputs = {"IMAGE": bytes_tensor(PAPER), "RESULT": json_tensor(page.model_dump()), "OPTIONS": json_tensor(options)}  # fmt: skip
    return Page.model_validate_json(read_bytes(step.run(inputs)["NEW_RESULT"]))


def read(page, answer, **options):
    with mock_server(answer) as (url, _):
        return run(step_for(url), page, **options)


def formula_page(**more):
    lines = [line("y = x2 + 15", 300, 100), line("(3)", 700, 100)]
    region = Region(kind="formula", box=box_of(290, 90, 740, 130), lines=[0, 1], style="unread")
    warning = PageWarning(code="formula_unread", detail="Start it with --vlm.", box=region.box)
    return page_of(lines, regions=[region], warnings=[warning], **more)


def paragraph_page(text, **more):
    only = line(text, 10, 100)
    return page_of([only], regions=[Region(kind="paragraph", box=only.box, lines=[0])], **more)


def codes(page):
    return [warning.code for warning in page.warnings]


@pytest.mark.parametrize("form", ["{}", "$${}$$", "\\[ {} \\]", "```latex\n{}\n```", "<formula><loc_0>{}</formula>"])  # fmt: skip
def test_a_formula_that_ocr_supports_is_sure_and_keeps_its_number(form):
    page = read(formula_page(), form.format("y = x^2 + 15"))
    assert (page.regions[0].latex, page.regions[0].style, codes(page)) == (r"y = x^2 + 15 \tag{3}", None, [])  # fmt: skip


@pytest.mark.parametrize("answer", ["y = x^2 + 16", "y = x^2 - 15", "y = x^2 + 15 z w"])
def test_another_digit_sign_or_letter_makes_it_doubtful(answer):
    page = read(formula_page(), answer)
    assert (page.regions[0].style, codes(page)) == ("doubtful", ["formula_doubtful"])


@pytest.mark.parametrize(
    ("server", "cause"),
    [
        (("I cannot help with that.",), "differs from what OCR read"),
        (("y = x^{2 + 15",), "no LaTeX"),
        ((r"y = \href{x}{2} + 15",), "no LaTeX"),
        (("y = x^2 + 15", 200, "length"), "did not come to an end"),
        (("y = x^2 + 15", 401), "status 401; check"),
        (("y = x^2 + 15", 307), "status 307"),
        (("y = x^2 + 15", 503), "Send the page again"),
        ((["y"],), "not that of OpenAI's chat API"),
        ((None,), "took too long"),
    ],
)
def test_a_bad_answer_costs_only_its_region(server, cause):
    with mock_server(*server) as (url, _):
        page = run(step_for(url, question_timeout="0.5"), formula_page())
    assert page.regions == formula_page().regions and codes(page) == ["formula_unread"]
    assert cause in page.warnings[0].detail and url not in page.warnings[0].detail


def test_a_dead_server_is_reported_and_a_stalled_one_is_left_alone_for_a_while():
    page = run(step_for(f"http://127.0.0.1:{free_port()}"), formula_page())
    assert "could not be reached" in page.warnings[0].detail
    with mock_server(None) as (url, asked):
        step = step_for(url, question_timeout="1")
        assert [codes(run(step, formula_page())) for _ in range(2)] == [["formula_unread"]] * 2
    assert len(asked) == 1


@pytest.mark.parametrize("path", ["", "/v1/", "/v1/chat/completions"])
def test_the_request_has_the_profiles_prompt_the_key_and_only_the_region(path, monkeypatch):
    monkeypatch.setenv("OCRTET_VLM_KEY", "secret")
    monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{free_port()}")
    with mock_server("y") as (url, asked):
        run(step_for(url + path), formula_page())
    ((path, key, body),) = asked
    picture, prompt = body["messages"][0]["content"]
    assert (path, key, prompt["text"]) == ("/v1/chat/completions", "Bearer secret", "Formula Recognition:")  # fmt: skip
    sent = Image.open(io.BytesIO(base64.b64decode(picture["image_url"]["url"].partition(",")[2])))
    assert sent.width < 400 and sent.height < 60 and body["max_tokens"] < 400


def test_prose_plain_numbers_and_masked_text_are_never_sent():
    unsure = paragraph_page("Call Ada", redactions=[])
    unsure.lines[0].words[1].confidence = 0.5
    with mock_server("y") as (url, asked):
        step = step_for(url)
        prose = paragraph_page("With n = 25 and 5 µm, the α-helix holds (HR=0.63, 95%).")
        assert run(step, prose) == prose
        assert run(step, formula_page(), vlm_reads="none") == formula_page()
        masked = run(step, formula_page(redactions=[box_of(390, 100, 410, 120)]))
        assert "masks text" in masked.warnings[0].detail
        assert codes(run(step, unsure, vlm_reads="handwriting")) == ["handwriting_doubtful"]
    assert not asked


@pytest.mark.parametrize(("answer", "is_used"), [(r"x_1 = \alpha^2 ,", True), (r"x_1 = \alpha^3", False), (r"\dot{x}_1 = \alpha^2", False)])  # fmt: skip
def test_an_inline_formula_is_used_only_if_ocr_supports_all_of_it(answer, is_used):
    page = read(paragraph_page("Then x1 = α2, as we saw."), answer)
    found = [(x.text, x.latex) for x in page.regions[0].formulas]
    assert found == [("x1 = α2", r"x_1 = \alpha^2")] * is_used
    assert codes(page) == ["formula_unread"] * (not is_used)


@pytest.mark.parametrize(
    ("answer", "text"),
    [("Pay Anna 40 euros", "Pay Anna 40 euros"), ("Pay Anna 48 euros", None), ("Ask Anna 40 euros", None)],
)  # fmt: skip
def test_handwriting_changes_only_unsure_words_and_no_digit(answer, text):
    before = paragraph_page("Pay Amna 40 euros")
    for word in before.lines[0].words[1:3]:
        word.confidence = 0.6
    page = read(before, answer, vlm_reads="handwriting")
    assert page.text == page.lines[0].text == (text or before.text)
    assert codes(page) == ["handwriting_doubtful"]
    assert [word.corrected for word in page.lines[0].words] == [False, bool(text), False, False]


def test_a_task_at_which_the_model_is_worse_than_ocr_is_refused():
    step = step_for(f"http://127.0.0.1:{free_port()}", model="ibm-granite/granite-docling-258M")
    with pytest.raises(InvalidOptions, match="reads handwriting worse than OCR"):
        run(step, formula_page(), vlm_reads="formulas,handwriting")


def table_page(confidence=0.6):
    """All of its words have landed in one cell."""
    lines = [line("Price list", 150, 100), line("Tea", 100, 140), line("14.50", 250, 140), line("Buns", 100, 180), line("2.25", 250, 180)]  # fmt: skip
    box = box_of(90, 90, 320, 210)
    words = [(n, place) for n, x in enumerate(lines) for place in range(len(x.words))]
    cell = Cell(row=0, column=0, box=box, text="Price list\nTea 14.50\nBuns 2.25", words=words)
    table = Region(kind="table", box=box, lines=list(range(5)), cells=[cell], confidence=confidence)
    return page_of(lines, regions=[table])


OTSL = "<otsl><ched>Price list<lcel><nl><fcel>Tea<fcel>{}<nl><fcel>Buns<fcel>{}<nl></otsl>"


def test_a_hard_table_gets_the_models_grid_and_keeps_its_own_digits():
    page = read(table_page(), OTSL.format("14.60", "2.25"), vlm_reads="tables")
    cells = [(x.text, x.column_span, x.header) for x in page.regions[0].cells]
    assert cells == [("Price list", 2, True), *((x, 1, False) for x in ("Tea", "14.50", "Buns", "2.25"))]  # fmt: skip
    settled = table_page(confidence=1)
    assert read(settled, OTSL.format("14.50", "2.25"), vlm_reads="tables") == settled


@pytest.mark.parametrize("answer", [OTSL.format("2.25", "14.50"), OTSL.format("14.50", ""), "<fcel>Tea<nl>"])  # fmt: skip
def test_a_grid_that_moves_or_drops_a_word_is_not_used(answer):
    page = read(table_page(), answer, vlm_reads="tables")
    assert page.regions == table_page().regions and codes(page) == ["table_doubtful"]


@given(st.lists(st.lists(st.sampled_from(["<fcel>a", "<ecel>", "<lcel>", "<ucel>", "<xcel>"]), min_size=2, max_size=3), max_size=3))  # fmt: skip
def test_any_otsl_is_a_whole_grid_or_is_refused(rows):
    try:
        cells = cells_in("".join("".join(row) + "<nl>" for row in rows))
    except NoAnswer:
        assert len(rows) < 2 or len(set(map(len, rows))) > 1 or any("l" in x[1] or "u" in x[1] or "x" in x[1] for row in rows for x in row)  # fmt: skip
        return
    places = sorted(place for cell in cells for place in product(cell.rows, cell.columns))
    assert places == list(product(range(len(rows)), range(len(rows[0]))))
