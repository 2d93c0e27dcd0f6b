"""What bounds the work of one page, and what lets it give way to others."""

import itertools
import threading
from types import SimpleNamespace

import numpy as np
import pypdfium2
import pytest

import hazards
from ocrtet.turns import Turns
from ocrtet_client import Options
from ocrtet_ocr.detect import detect_lines
from ocrtet_ocr.geometry import rectangle
from ocrtet_ocr.readings import Character, Reading
from ocrtet_ocr.recognize import DetectedPage, limits, recognize_lines
from ocrtet_ocr.recognize.specks import specks_among
from ocrtet_ocr.recognize.state import LineState
from ocrtet_ocr.steps import Recognize
from support.drawing import draw
from support.fake_networks import block_reader, blocks, page_of


@pytest.fixture
def read(default_model, monkeypatch):
    """Pixels to their lines, and the number of readings for each box."""
    detector, reader = default_model
    counts, real = [], reader.read
    monkeypatch.setattr(reader, "read", lambda crops: counts.append(len(crops)) or real(crops))

    def read(pixels, **options):
        counts.clear()
        quads = detect_lines(pixels, detector, Options())
        (found,) = recognize_lines([DetectedPage(pixels, quads, Options(**options))], reader)
        return found, sum(counts) / len(quads)

    return read


def speckled(count, side=1.0, size=(250, 200)):
    sheet = pypdfium2.PdfDocument(hazards.specks(count, size, side))[0]
    return sheet.render(scale=200 / 72).to_numpy()[..., :3].copy()


def codes(found):
    return [warning.code for warning in found.warnings]


@pytest.mark.parametrize("side", [1, 2.5])
def test_scattered_specks_are_read_once_and_not_returned_unless_asked_for(read, side):
    found, readings = read(speckled(600, side))
    assert (found.lines, codes(found)) == ([], ["specks"]) and readings < 1.2
    everything, _ = read(speckled(600, side), min_confidence=0)
    assert len(everything.lines) > 20 and "specks" in codes(everything)


@pytest.mark.slow
def test_a_page_of_100_000_specks_gives_the_text_among_them_and_nothing_else(read):
    pixels, label = speckled(100_000, size=(612, 792)), np.asarray(draw(["Total 1,234.56", "42"]))
    pixels[100 : 100 + len(label), 100 : 100 + label.shape[1]] = label
    found, readings = read(pixels)
    assert sorted(" ".join(line.text for line in found.lines).split()) == [
        "1,234.56",
        "42",
        "Total",
    ]
    assert codes(found) == ["specks"] and readings < 1.2


def grid(good, bad):
    """Lines that read well, and then lines that read a little too badly to be trusted."""
    corners = [(10 + 100 * (n % 10), 10 + 50 * (n // 10)) for n in range(good + bad)]
    lines = {at: blocks("abc1", doubt=0.21 * (n >= good)) for n, at in enumerate(corners)}
    image = page_of(lines, (1010, corners[-1][1] + 40))
    quads = np.array([rectangle(x - 4, y - 4, x + 64, y + 24) for x, y in corners])
    return DetectedPage(np.asarray(image), quads, Options())


def test_bad_lines_past_the_limit_are_read_once_and_named(monkeypatch):
    def crops_for(page):
        reader, recognizer = block_reader()
        (found,) = recognize_lines([page], reader)
        return found, sum(shape[0] for shape in recognizer.shapes)

    monkeypatch.setattr(limits, "MOST_BAD_LINES", 10)
    (within, few), (over, more) = crops_for(grid(5, 15)), crops_for(grid(5, 55))
    assert "unchecked_text" not in codes(within) and few > 2 * 20
    assert codes(over)[0] == "unchecked_text" and "so 40 got one" in over.warnings[0].detail
    assert more - few == 40 and len(over.lines) == 60


def test_a_later_page_is_read_in_the_middle_of_a_long_page_and_neither_changes():
    reader, recognizer = block_reader()
    long, short = grid(120, 0), grid(1, 0)
    alone = [recognize_lines([page], reader) for page in (long, short)]
    turns, calls, run, later, seen = Turns(turn_seconds=0.001), itertools.count(), recognizer.run, [], []  # fmt: skip

    def read_short():
        found = recognize_lines([short], reader)
        seen.append(next(calls))
        return found

    def run_slowly(*inputs):
        if next(calls) == 20:  # by now the long page has asked for all its lines at once
            later.append(turns.start(read_short))
        threading.Event().wait(0.002)
        return run(*inputs)

    recognizer.run = run_slowly
    assert [turns.start(lambda: recognize_lines([long], reader)).result(), later[0].result()] == alone  # fmt: skip
    assert seen[0] < next(calls) - 20


def test_only_pages_of_like_size_share_a_batch_and_a_long_one_shares_with_none():
    def key(lines, at_once=1):
        quads = np.array([rectangle(0, 0, 600, 20)] * lines).reshape(1, -1, 4, 2)
        return Recognize.batch_key(SimpleNamespace(requests_at_once=at_once), {"QUADS": quads})

    assert key(0) == key(5) != key(50) == key(70)
    assert key(2000) is None and None not in (key(5), key(50))
    assert key(50, at_once=2) is None and key(5, at_once=2) == key(5)


@pytest.mark.parametrize(
    ("texts", "among_specks", "expected"),
    [
        ([("8", 0.5)] * 40, 40, 40),
        ([("8", 0.5)] * 40, 0, 0),
        ([("8", 0.5)] * 40 + [("7", 0.95)] * 60, 100, 0),
        ([("8", 0.5)] * 100, 40, 0),
        ([("8", 0.5)] * 40 + [("Total", 0.9), ("42", 0.995), ("7", 1)], 43, 40),
    ],
    ids=["dirt", "handwriting", "figures on a dirty scan", "a few marks in an unknown script", "text in dirt"],
)  # fmt: skip
def test_boxes_are_specks_only_where_dirt_is_why_the_page_reads_badly(
    texts, among_specks, expected
):
    pixels, lines = np.full((100, 200 * len(texts), 3), 255, np.uint8), []
    pixels[::10, : 200 * among_specks : 10] = 0
    for number, (text, confidence) in enumerate(texts):
        left = 200 * number + 90
        pixels[42:58, left + 5 : left + 9] = 0
        reading = Reading([Character(x, confidence, 0, 1) for x in text])
        lines.append(LineState(rectangle(left, 40, left + 20, 60)).with_reading(reading))
    assert specks_among(lines, pixels) == set(lines[:expected])
