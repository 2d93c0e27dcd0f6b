"""Photos of curled pages and of several receipts, with the real weights."""

import json
import re

import pytest
from rapidfuzz.distance import LCSseq

from drawn.photos import photo
from ocrtet_ocr.pipeline import read_page
from photos import scores
from support.places import need_fonts, shared

_SLOW = [
    "curled_page", "curled_columns", "turned_page", "open_book", "receipts", "curled_receipts",
    "turned_receipts", "touching_receipts",
]  # fmt: skip


@pytest.mark.parametrize(
    "kind", ["curled_receipt", *(pytest.param(x, marks=pytest.mark.slow) for x in _SLOW)]
)
def test_a_photo_is_read_whole_and_in_order(model, kind):
    need_fonts()
    drawn = photo(kind, 2)
    page = read_page(drawn.data, *model)
    count = scores(drawn, page)
    assert min(count["in_order"], count["boxed"]) >= 0.93 * count["words"], page.text
    rows = LCSseq.similarity([row.lower() for row in drawn.rows], page.text.lower().split("\n"))
    assert rows >= 0.8 * count["rows"], page.text
    assert "unsupported_language" not in [warning.code for warning in page.warnings]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["curled_1.jpg", "curled_2.jpg", "two_receipts.jpg"])
def test_the_reported_photos(model, name):
    rows = map(json.loads, shared("data/defaults/index.jsonl").read_text().splitlines())
    page = read_page(shared(f"data/defaults/{name}").read_bytes(), *model)
    patterns = next(row["has"] for row in rows if row["file"] == name)
    assert all(re.search(pattern, page.text) for pattern in patterns), page.text
    assert not page.warnings
