"""Only text that crosses the rest at an angle of its own is taken for a watermark."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ocrtet_document.slants import is_overlaid

GRID = np.array([(x, y) for x in range(0, 500, 50) for y in range(0, 700, 50)], float)


def stretches(starts, degrees):
    angles = np.radians(np.broadcast_to(degrees, len(starts)))
    return np.stack([starts, starts + 20 * np.column_stack([np.cos(angles), np.sin(angles)])], 1)


@given(st.integers(-10, 10), st.sampled_from([-45, -30, 20, 60]), st.integers(2, 9))
def test_a_watermark_is_found_and_a_second_sheet_is_not(skew, slant, every):
    text, others = stretches(GRID, skew), stretches(GRID[::every], skew + slant)
    found = is_overlaid(np.concatenate([text, others]))
    assert found.tolist() == [False] * len(text) + [True] * len(others)
    assert not is_overlaid(np.concatenate([text, others + np.array([560, 0])])).any()


@given(st.integers(0, 45), st.sampled_from([1, 2, 3]))
def test_a_bend_is_no_watermark(steepest, power):
    assert not is_overlaid(stretches(GRID, steepest * (GRID[:, 0] / 225 - 1) ** power)).any()
