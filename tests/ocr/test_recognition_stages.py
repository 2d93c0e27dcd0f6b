"""The stages of recognition, each by itself, on a fake network."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ocrtet import StepContext, bytes_tensor, read_json
from ocrtet_client import Options
from ocrtet_ocr.geometry import rectangle, rotated
from ocrtet_ocr.lines import Settings
from ocrtet_ocr.readings import Character, Reading
from ocrtet_ocr.recognize import DetectedPage, Reader, recognize_lines
from ocrtet_ocr.recognize.calibrate import calibrate_page
from ocrtet_ocr.recognize.engine.pooling import read_together, run_pooled
from ocrtet_ocr.recognize.flag import reject_low_confidence
from ocrtet_ocr.recognize.orient.rotation import read_every_line, try_other_orientations
from ocrtet_ocr.recognize.orient.sideways import join_sideways_fragments
from ocrtet_ocr.recognize.orient.vertical import find_vertical_writing
from ocrtet_ocr.recognize.reread.doubtful_words import vote_on_doubtful_words
from ocrtet_ocr.recognize.reread.spans import Span, reread_spans
from ocrtet_ocr.recognize.state import LineState, PageState
from ocrtet_ocr.steps import Recognize
from support.fake_networks import ALPHABET, block_reader, blocks, page_of

TEXT = "abcdefgh 0123456789 beach"
WORDS = st.lists(st.text(ALPHABET, min_size=1, max_size=6), min_size=1, max_size=5)


def detected(*images, **options):
    """The images one below another, each in a quad with the detector's usual margin."""
    tops = np.cumsum([20, *(image.height + 30 for image in images)]).tolist()
    placed = {(20, top): image for top, image in zip(tops, images, strict=False)}
    quads = [rectangle(14, y - 6, 26 + x.width, y + x.height + 6) for (_, y), x in placed.items()]
    page = page_of(placed, (max(image.width for image in images) + 40, tops[-1]))
    return DetectedPage(np.asarray(page), np.array(quads), Options(**options))


def start(page, **traits):
    reader, _ = block_reader(**traits)
    return PageState.start(page.pixels, page.quads, page.options, reader, read_together)


def texts(page):
    return [line.reading.text for line in page.lines]


@pytest.mark.parametrize(
    ("heights", "rows", "doubt", "chosen"),
    [((48, 32), 14, 0, 32), ((48, 32), 14, 0.1, 48), ((48, 32), 2, 0, 48), ((48,), 14, 0, 48)],
    ids=["long and clear", "doubtful", "short", "a model with one height"],
)
def test_the_low_height_is_for_a_long_clear_page(heights, rows, doubt, chosen):
    page = start(detected(*[blocks(TEXT, doubt=doubt)] * rows, quality="fast"), heights=heights)
    assert calibrate_page(page).height == chosen


def test_by_default_no_page_is_read_at_the_low_height():
    assert calibrate_page(start(detected(*[blocks(TEXT)] * 14), heights=(48, 32))).height == 48


def test_calibration_finds_the_orientation_and_the_width_that_the_profile_asks_for():
    upside_down = detected(*[blocks(TEXT).rotate(180)] * 5)
    assert calibrate_page(start(upside_down)).orientation == 2
    assert calibrate_page(start(replace(upside_down, options=Options(orientation=False)))).orientation == 0  # fmt: skip
    narrow, wide = (calibrate_page(start(upside_down, letter_width=n)) for n in (16, 24))
    assert wide.width_scale == pytest.approx(1.5 * narrow.width_scale)


def test_a_stage_leaves_its_input_as_it_was():
    page = start(detected(blocks("abc")))
    assert (texts(read_every_line(page)), texts(page)) == (["abc"], [""])


def test_one_line_is_rotated_against_its_page():
    page = start(detected(blocks(TEXT), blocks("bad cafe").rotate(180)))
    after = try_other_orientations(read_every_line(page))
    assert (texts(after), [line.orientation for line in after.lines]) == ([TEXT, "bad cafe"], [0, 2])  # fmt: skip


@given(WORDS, st.data())
def test_a_span_is_cut_out_read_and_spliced_in_without_touching_the_rest(words, data):
    chosen = data.draw(st.sets(st.sampled_from(range(len(words)))))
    page = read_every_line(start(detected(blocks(" ".join(words)))))
    (whole,) = Span.whole_lines(page)
    starts = np.cumsum([0, *(len(word) + 1 for word in words)]).tolist()
    spans = [whole.over(starts[n], starts[n + 1] - 1) for n in chosen]

    def doubled(span, readings):
        return [copy for c in readings[0].characters for copy in (c, c)]

    after = reread_spans(page, {x: [x.variant(page)] for x in spans}, doubled)
    wanted = ["".join(2 * c for c in x) if n in chosen else x for n, x in enumerate(words)]
    places = [x for c in after.lines[0].reading.characters for x in (c.start, c.end)]
    assert texts(after) == [" ".join(wanted)] and places == sorted(places)


@given(WORDS)
def test_a_reading_covers_the_ink_of_its_own_characters_only(words):
    page = read_every_line(start(detected(blocks(" ".join(words) + " abcdefgh"))))
    (line,) = page.lines
    ink, last_word = page.ink(line), line.reading.characters[-8:]
    without = ink.coverage(Reading(line.reading.characters[:-8]))
    assert len(ink.glyphs) == len(line.reading.text.replace(" ", ""))
    assert ink.coverage(line.reading).fraction > 0.9
    assert without.between(last_word[0].middle, 1) == 0 and without.least_covered(3)[2] > 2


def test_a_line_that_lost_letters_is_read_again_wider():
    page = start(detected(blocks(TEXT)), width_scales=(0.3, 1.4))
    narrow = read_every_line(replace(page, width_scale=0.3))
    assert texts(narrow) != [TEXT] == texts(vote_on_doubtful_words(narrow))


@pytest.mark.parametrize(
    ("offered", "used", "winner"),
    [
        (["18", "18", "13", "13"], 2, "18"),
        (["13", "18", "18", "13"], 3, "18"),
        (["13", "13", "13", "18"], 3, "13"),
        (["13", "18", "13", "13"], 4, "13"),
    ],
)
def test_views_are_read_only_until_one_text_has_most_of_the_votes(offered, used, winner):
    def reading(text):
        return Reading([Character(x, 0.82, n / 2, (n + 1) / 2) for n, x in enumerate(text)], 8)

    page, unread = start(detected(blocks("18"))), iter(offered)
    page = page.with_lines([page.lines[0].with_reading(reading("18"))])
    after = vote_on_doubtful_words(replace(page, read=lambda crops: [reading(next(unread)) for _ in crops]))  # fmt: skip
    assert (texts(after), list(unread)) == ([winner], offered[used:])


def test_lines_of_low_confidence_are_rejected():
    page = start(detected(blocks("abc"), blocks("def", doubt=0.4), min_confidence=0.75))
    after = reject_low_confidence(read_every_line(page))
    assert (texts(after), [line.reading.text for line in after.rejected]) == (["abc"], ["def"])


@pytest.mark.parametrize(("parameters", "text"), [({}, ""), ({"rejected_text": "true"}, "def")])
def test_a_later_step_gets_the_rejected_lines_and_their_text_only_on_request(
    monkeypatch, parameters, text
):
    monkeypatch.setattr(Reader, "open", lambda *_: block_reader()[0])
    page = detected(blocks("abc"), blocks("def", doubt=0.4), min_confidence=0.75)
    settings = Settings(options=page.options, width=page.pixels.shape[1], height=len(page.pixels))
    tensors = {"PAGE": page.pixels[None], "QUADS": page.quads[None], "SETTINGS": bytes_tensor(settings.model_dump_json())}  # fmt: skip
    lines = read_json(Recognize(StepContext(parameters)).run(tensors)["LINES"])
    (rejected,) = lines["rejected"]
    assert (rejected["text"], rejected["quad"]) == (text, page.quads[1].tolist())
    assert json.dumps(lines).count('"def"') == bool(text) and len(lines["lines"]) == 1


def test_fragments_of_a_sideways_line_are_joined():
    pixels = np.asarray(page_of({(100, 60): blocks("12345678").rotate(-90, expand=True)}))
    halves = np.array([rectangle(94, top - 2, 126, top + 62) for top in (60, 124)])
    apart = try_other_orientations(read_every_line(start(DetectedPage(pixels, halves, Options()))))
    assert (texts(apart), texts(join_sideways_fragments(apart))) == (["1234", "5678"], ["12345678"])


@pytest.mark.parametrize(("lying", "standing"), [(0.6, 0.99), (0.99, 0.6)])
def test_writing_is_vertical_if_its_characters_read_better_standing(lying, standing):
    def reading(confidence):
        return Reading(
            [Character(x, confidence, n / 3, (n + 1) / 3) for n, x in enumerate("中文字")]
        )

    page = start(detected(blocks("abcdef")))
    column = LineState(rotated(page.lines[0].quad, -1), orientation=1, readings={1: reading(0.95)})
    page = replace(page, lines=[column], read=lambda _: [reading(lying), reading(standing)])
    assert find_vertical_writing(page).lines[0].vertical == (standing > lying)


def test_pages_share_batches_and_read_as_they_do_alone():
    pages = [detected(blocks(f"abc{n}").rotate(180 * (n % 2))) for n in range(20)]
    reader, recognizer = block_reader()
    alone = [recognize_lines([page], reader)[0] for page in pages]
    calls, recognizer.shapes = len(recognizer.shapes), []
    assert recognize_lines(pages, reader) == alone
    assert len(recognizer.shapes) < calls / 2
    assert [found.lines[0].text for found in alone] == [f"abc{n}" for n in range(20)]


@pytest.mark.parametrize("failing", ["a job", "the network"])
def test_a_failure_in_a_pool_is_raised_and_nothing_hangs(failing):
    def read(crops):
        return [1 / (failing != "the network")] * len(crops)

    jobs = [lambda read: read([1]) + read([2]), lambda read: read([3])[0] / (failing != "a job")]
    with pytest.raises(ZeroDivisionError):
        run_pooled(jobs, read)
