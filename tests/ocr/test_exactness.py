"""Faults that change or lose a figure, on freshly drawn pages, with the real weights."""

import io
import re
from collections import Counter

import pytest
from PIL import Image, ImageDraw, ImageFilter

import drawn
from support.drawing import draw, font, sentences, texts_of
from support.places import need_fonts

OVERPRINTED = {"watermarked": "do not share DRAFT COPY"}
"""Text that is on the page, though the rows leave it out."""


def rows_of(text):
    """Without dot leaders, and with a minus that stands apart joined to its number."""
    rows = (re.sub(r"[.…]{2,}|…", " ", row) for row in text.split("\n") if row)
    return [re.sub(r"- (?=\d)", "-", " ".join(row.split())) for row in rows]


@pytest.fixture
def check_rows(read):
    """At least 85% of some pages' rows must come back exactly, and few others may appear."""
    need_fonts()

    def check(kind, seeds, tidy=lambda row: row):
        wanted, found = Counter(), Counter()
        for sample in (drawn.sample(kind, seed) for seed in seeds):
            wanted.update(map(tidy, rows_of("\n".join(sample.rows))))
            found.update(map(tidy, rows_of(read(Image.open(io.BytesIO(sample.data)))["text"])))
        assert (wanted & found).total() >= 0.85 * wanted.total(), (wanted - found, found - wanted)
        invented = [x for x in (found - wanted).elements() if x not in OVERPRINTED.get(kind, "")]
        assert len(invented) <= 0.15 * wanted.total(), invented

    return check


LARGE_KINDS = ["statement", "quantities", "contents", "watermarked"]


@pytest.mark.parametrize(
    "kind",
    ["digit_grid", "tight_digits", "signs", "sealed", *(pytest.param(x, marks=pytest.mark.slow) for x in LARGE_KINDS)],
)  # fmt: skip
def test_rows_come_back_exactly(check_rows, kind):
    check_rows(kind, seeds=[501, 502])


def test_digits_in_a_comb(check_rows):
    check_rows("comb", seeds=[501, 502, 503], tidy=lambda row: row.replace(" ", ""))


def test_vertical_japanese_keeps_its_small_kana_and_stops(server_v6):
    need_fonts()
    sample = drawn.sample("vertical_japanese", 501)
    (text,) = texts_of(server_v6.post(sample.data))
    assert text.count("。") == 4 and len(text.replace("\n", "")) == len("".join(sample.rows))


def test_names_codes_and_addresses_near_common_words_stay_as_printed(read):
    lines = [
        "Please send this letter with the signed order",
        "Write to Wamer and Smyth about ITEM5 today",
        "Their address is tumer@tumer.example or bit.ly/35o7",
    ]
    page = read(draw(lines, 30))
    assert page["text"] == "\n".join(lines) and page["warnings"] == []
    assert not any(word["corrected"] for line in page["lines"] for word in line["words"])


def test_a_faint_decimal_point_is_put_back_and_a_speck_is_not(read):
    image, face = draw(["Total 4718.29 and 562.34 paid", "Order 471829 and 56234 sent"]), font(28)
    pen = ImageDraw.Draw(image)
    for before in ("Total 4718", "Total 4718.29 and 562"):
        box = pen.textbbox((30 + round(face.getlength(before)), 24), ".", face)
        image.paste(image.crop(box).point(lambda level: max(level, 150)), box)
    pen.point((30 + face.getlength("Order 4718"), 97), "grey")
    assert read(image)["text"] == "Total 4718.29 and 562.34 paid\nOrder 471829 and 56234 sent"


@pytest.mark.parametrize("amount", ["4718.2", "47.182", "4.718"])
def test_a_faint_point_is_put_back_whatever_the_number_of_decimals(read, amount):
    image, face = draw([f"Total {amount} paid"]), font(28)
    left = 30 + round(face.getlength("Total " + amount.partition(".")[0]))
    box = ImageDraw.Draw(image).textbbox((left, 24), ".", face)
    image.paste(image.crop(box).point(lambda level: max(level, 150)), box)
    assert read(image)["text"] == f"Total {amount} paid"


def test_a_table_of_lone_digits_and_dashes_keeps_every_cell(read):
    rows = [
        ["copper", "1", "-", "-12.50"],
        ["window", "-", "7", "4.75"],
        ["basket", "4", "1", "-"],
    ] * 2
    image = Image.new("RGB", (760, 330), "white")
    for number, row in enumerate(rows):
        for x, cell in zip((160, 320, 480, 700), row, strict=True):
            ImageDraw.Draw(image).text((x, 50 + 46 * number), cell, 0, font(24), "rs")
    assert rows_of(read(image)["text"]) == rows_of("\n".join(map(" ".join, rows)))


def test_a_broken_rule_and_the_edge_of_the_scan_add_no_digit(read):
    lines = sentences(8, words=2)
    image = draw(lines, canvas=(520, 430))
    for x in (460, 519):
        ImageDraw.Draw(image).line((x, 0, x, 430), "#aaa", 2)
        for top in range(30, 420, 95):
            ImageDraw.Draw(image).line((x, top, x, top + 20), "black", 2)
    assert rows_of(read(image)["text"]) == lines


def test_every_word_that_the_list_changed_is_marked(read):
    worn = draw([" ".join(drawn.words.WORDS[n : n + 7]) for n in range(0, 56, 4)])
    worn = worn.convert("L").resize(
        (worn.width * 2 // 5, worn.height * 2 // 5), Image.Resampling.BOX
    )
    worn = worn.filter(ImageFilter.GaussianBlur(0.5)).point(lambda level: 255 * (level > 180))
    plain, listed = (
        [word for line in read(worn, dictionary=x)["lines"] for word in line["words"]]
        for x in (False, True)
    )
    changed = [a["text"] != b["text"] for a, b in zip(plain, listed, strict=True)]
    assert any(changed) and changed == [word["corrected"] for word in listed]
    right = [word["text"] in drawn.words.WORDS for word in listed if word["corrected"]]
    assert sum(right) >= 0.8 * len(right)
