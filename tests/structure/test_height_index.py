from hypothesis import given
from hypothesis import strategies as st

from ocrtet_structure.boxes import HeightIndex, Rect

HEIGHTS = st.lists(st.floats(-300, 3000), min_size=2, max_size=2).map(sorted)


@given(st.lists(HEIGHTS, max_size=30), HEIGHTS)
def test_it_finds_what_a_full_search_would_in_the_same_order(spans, wanted):
    rects = [Rect(0, top, 1, bottom) for top, bottom in spans]

    def reaching(rects):
        return [x for x in rects if x.top <= wanted[1] and x.bottom >= wanted[0]]

    assert reaching(HeightIndex(rects).between(*wanted)) == reaching(rects)
