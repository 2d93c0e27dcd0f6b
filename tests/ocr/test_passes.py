"""The recogniser's passes, each by itself, on a fake network."""

from dataclasses import replace

import numpy as np
import pytest

from ocrtet_client import Options
from ocrtet_ocr.geometry import rectangle, turned
from ocrtet_ocr.readings import Character, Reading
from ocrtet_ocr.recognize import DetectedPage, recognize_lines
from ocrtet_ocr.recognize.draft import Draft, Line
from ocrtet_ocr.recognize.orientation import read_every_line, try_other_turns
from ocrtet_ocr.recognize.pooling import run_pooled
from ocrtet_ocr.recognize.rereading import reread_and_vote
from ocrtet_ocr.recognize.sample import choose_height, choose_turn_and_width
from ocrtet_ocr.recognize.sideways import join_fragments
from ocrtet_ocr.recognize.unsure import leave_out_unsure
from ocrtet_ocr.recognize.vertical import find_vertical_writing
from support.fake_networks import block_reader, blocks, page_of

TEXT = "abcdefgh 0123456789 beach"


def detected(*images, **options):
    """The images one below another, each in a quad with the detector's usual margin."""
    tops = np.cumsum([20, *(image.height + 30 for image in images)]).tolist()
    placed = {(20, top): image for top, image in zip(tops, images, strict=False)}
    quads = [rectangle(14, y - 6, 26 + x.width, y + x.height + 6) for (_, y), x in placed.items()]
    page = page_of(placed, (max(image.width for image in images) + 40, tops[-1]))
    return DetectedPage(np.asarray(page), np.array(quads), Options(**options))


def start(page, **traits):
    reader, _ = block_reader(**traits)
    return Draft(
        page.pixels, page.options, reader.profile, list(map(Line, page.quads))
    ), reader.read


def texts(draft):
    return [line.reading.text for line in draft.lines]


@pytest.mark.parametrize(
    ("heights", "rows", "doubt", "chosen"),
    [((48, 32), 14, 0, 32), ((48, 32), 14, 0.1, 48), ((48, 32), 2, 0, 48), ((48,), 14, 0, 48)],
    ids=["long and clear", "doubtful", "short", "a model with one height"],
)
def test_the_low_height_is_for_a_long_clear_page(heights, rows, doubt, chosen):
    draft, read = start(
        detected(*[blocks(TEXT, doubt=doubt)] * rows, quality="fast"), heights=heights
    )
    assert choose_height(draft, read).height == chosen


def test_by_default_no_page_is_read_at_the_low_height():
    assert choose_height(*start(detected(*[blocks(TEXT)] * 14), heights=(48, 32))).height == 48


def test_the_sample_finds_the_turn_and_the_width_that_the_profile_asks_for():
    upside_down = detected(*[blocks(TEXT).rotate(180)] * 5)
    assert choose_turn_and_width(*start(upside_down)).turn == 2
    assert choose_turn_and_width(*start(replace(upside_down, options=Options(orientation=False)))).turn == 0  # fmt: skip
    narrow, wide = (choose_turn_and_width(*start(upside_down, letter_width=n)) for n in (16, 24))
    assert wide.width_scale == pytest.approx(1.5 * narrow.width_scale)


def test_a_pass_leaves_its_draft_as_it_was():
    draft, read = start(detected(blocks("abc")))
    assert (texts(read_every_line(draft, read)), texts(draft)) == (["abc"], [""])


def test_one_line_is_turned_against_its_page():
    draft, read = start(detected(blocks(TEXT), blocks("bad cafe").rotate(180)))
    after = try_other_turns(read_every_line(draft, read), read)
    assert (texts(after), [line.turn for line in after.lines]) == ([TEXT, "bad cafe"], [0, 2])


def test_a_line_that_lost_letters_is_read_again_wider():
    draft, read = start(detected(blocks(TEXT)))
    profile = draft.profile.model_copy(update={"width_scales": (0.3, 1.4)})
    narrow = read_every_line(replace(draft, width_scale=0.3, profile=profile), read)
    assert texts(narrow) != [TEXT] == texts(reread_and_vote(narrow, read))


@pytest.mark.parametrize(
    ("offered", "used", "elected"),
    [
        (["18", "18", "13", "13"], 2, "18"),
        (["13", "18", "18", "13"], 3, "18"),
        (["13", "13", "13", "18"], 3, "13"),
        (["13", "18", "13", "13"], 4, "13"),
    ],
)
def test_views_are_read_only_until_one_text_has_most_of_the_votes(offered, used, elected):
    def reading(text):
        return Reading([Character(x, 0.82, n / 2, (n + 1) / 2) for n, x in enumerate(text)], 8)

    draft, _ = start(detected(blocks("18")))
    draft, unread = draft.with_lines({0: draft.lines[0].with_reading(reading("18"))}), iter(offered)
    after = reread_and_vote(draft, lambda strips: [reading(next(unread)) for _ in strips])
    assert (texts(after), list(unread)) == ([elected], offered[used:])


def test_unsure_lines_are_set_aside():
    draft, read = start(detected(blocks("abc"), blocks("def", doubt=0.4)))
    after = leave_out_unsure(read_every_line(draft, read), read)
    assert (texts(after), [line.reading.text for line in after.left_out]) == (["abc"], ["def"])


def test_fragments_of_a_sideways_line_are_joined():
    pixels = np.asarray(page_of({(100, 60): blocks("12345678").rotate(-90, expand=True)}))
    halves = np.array([rectangle(94, top - 2, 126, top + 62) for top in (60, 124)])
    draft, read = start(DetectedPage(pixels, halves, Options()))
    apart = read_every_line(replace(draft, lines=[Line(quad) for quad in halves]), read)
    apart = try_other_turns(apart, read)
    assert (texts(apart), texts(join_fragments(apart, read))) == (["1234", "5678"], ["12345678"])


@pytest.mark.parametrize(("lying", "standing"), [(0.6, 0.99), (0.99, 0.6)])
def test_writing_is_vertical_if_its_characters_read_better_standing(lying, standing):
    def reading(confidence):
        return Reading(
            [Character(x, confidence, n / 3, (n + 1) / 3) for n, x in enumerate("中文字")]
        )

    draft, _ = start(detected(blocks("abcdef")))
    column = Line(turned(draft.lines[0].quad, -1), turn=1, readings={1: reading(0.95)})
    after = find_vertical_writing(replace(draft, lines=[column]), lambda _: [reading(lying), reading(standing)])  # fmt: skip
    assert after.lines[0].vertical == (standing > lying)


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
    def read(strips):
        return [1 / (failing != "the network")] * len(strips)

    jobs = [lambda read: read([1]) + read([2]), lambda read: read([3])[0] / (failing != "a job")]
    with pytest.raises(ZeroDivisionError):
        run_pooled(jobs, read)
