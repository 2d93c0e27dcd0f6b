"""Cut a page into regions that are each read row by row.

White space alone cannot tell two columns from a receipt, so a gutter counts only where prose
runs beside it. The gutter that runs beside the most lines is cut first.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ocrtet import Array
from ocrtet_ocr.layout.boxes import LineBoxes, bands_of, on_rows_of
from ocrtet_ocr.layout.tables import outside_tables

_DISPLAY_TYPE = 1.2  # times the usual size


def regions_in_order(boxes: LineBoxes) -> list[LineBoxes]:
    regions: list[LineBoxes] = []
    pending = _without_margins(boxes)[::-1]
    while pending:
        region = pending.pop()
        parts = _cut(region) if _may_have_columns(region) else None
        if parts:
            pending += [part for part in reversed(parts) if len(part)]
        else:
            regions.append(region)
    return list(_with_display_type_last(regions, float(np.median(boxes["size"]))))


def _with_display_type_last(regions: list[LineBoxes], usual: float) -> Iterator[LineBoxes]:
    """Large type at the foot of a column is no heading there, so it follows the other columns."""
    held: list[LineBoxes] = []
    for region, following in zip(regions, [*regions[1:], None], strict=True):
        while held and held[0]["top"].min() < region["top"].min():
            yield held.pop(0)
        body = np.flatnonzero(region["size"] < _DISPLAY_TYPE * usual)
        foot = body[-1] + 1 if len(body) else 0
        new_column = following is not None and following["top"].min() < region["top"][foot - 1]
        if (
            new_column
            and 0 < foot < len(region)
            and region["top"][foot] - region["bottom"][foot - 1] > 2 * usual
        ):
            held.append(region[foot:])
            yield region[:foot]
        else:
            yield region
    yield from held


def _without_margins(boxes: LineBoxes) -> list[LineBoxes]:
    """Set a running head and foot apart, so that their ends do not join the columns under them."""
    usual = np.median(boxes["size"])
    head = boxes["middle"] < boxes["middle"][0] + 0.6 * usual
    foot = boxes["middle"] > boxes["middle"][-1] - 0.6 * usual
    if (head | foot).all():
        return [boxes]
    gaps = (
        boxes["top"][~head].min() - boxes["bottom"][head].max(),
        boxes["top"][foot].min() - boxes["bottom"][~foot].max(),
    )
    steps = np.diff(boxes["middle"][~head & ~foot])
    pitch = np.median(steps[steps > 0.5 * usual]) if (steps > 0.5 * usual).any() else 0
    for margin, gap in zip((head, foot), gaps, strict=True):
        margin &= gap > max(1.3 * usual, pitch) and boxes["size"][margin].min() < 1.15 * usual
    parts = [boxes[head], boxes[~head & ~foot], boxes[foot]]
    return [part for part in parts if len(part)] if _cut(parts[1]) else [boxes]


def _may_have_columns(boxes: LineBoxes) -> bool:
    prose = boxes[boxes["prose"]]
    return len(prose) >= 2 and (
        prose["right"].min() < boxes["left"].max() or prose["left"].max() > boxes["right"].min()
    )


def _cut(boxes: LineBoxes) -> list[LineBoxes] | None:
    bands, places = bands_of(boxes), _gutter_places(boxes)
    for x, first, last in _clear_runs(boxes, bands, places):
        run = (bands >= first) & (bands <= last)
        run = outside_tables(boxes, bands, run, x)
        left, right = boxes[run & (boxes["right"] <= x)], boxes[run & (boxes["right"] > x)]
        if _are_columns(left, right):
            above = bands < bands[run].min()
            return [boxes[above], left, right, boxes[~above & ~run]]
    for band in np.flatnonzero(np.bincount(bands, boxes["prose"]) >= 4):
        if parts := _cut_around_insets(boxes[bands == band]):
            return [boxes[bands < band], *parts, boxes[bands > band]]
    return None


def _gutter_places(boxes: LineBoxes) -> Array:
    """Where a gutter may be: just outside either end of a line of prose."""
    prose = boxes[boxes["prose"]]
    if not len(prose):
        return np.empty(0)
    step = np.median(prose["size"]) / 4
    ends = np.append(np.ceil(prose["right"] / step), np.floor(prose["left"] / step))
    places = np.unique(ends) * step
    return np.asarray(places[(places > boxes["right"].min()) & (places < boxes["left"].max())])


def _clear_runs(boxes: LineBoxes, bands: Array, places: Array) -> Iterator[tuple[float, int, int]]:
    """Each place with its first and last band that no line crosses, the longest runs first."""
    crossings = np.zeros((len(places) + 1, bands.max() + 1), int)
    np.add.at(crossings, (np.searchsorted(places, boxes["left"], "right"), bands), 1)
    np.add.at(crossings, (np.searchsorted(places, boxes["right"]), bands), -1)
    clear = crossings.cumsum(axis=0)[:-1] <= 0
    edges = np.diff(clear.astype(int), axis=1, prepend=0, append=0)
    (place, first), (_, end) = np.nonzero(edges == 1), np.nonzero(edges == -1)
    lines = np.append(0, np.bincount(bands).cumsum())
    prose = np.append(0, np.bincount(bands, boxes["prose"]).cumsum())
    # Of equally long runs the middle one goes first, which keeps the cutting shallow.
    off_centre = np.abs(first + end - bands.max()) + np.abs(place - len(places) / 2) / 1e4
    for run in np.lexsort((off_centre, lines[first] - lines[end])):
        if prose[end[run]] - prose[first[run]] >= 2:
            yield places[place[run]], first[run], end[run] - 1


def _fraction_on_shared_rows(left: LineBoxes, right: LineBoxes) -> float:
    """How much of the sparser side shares its rows with the other side."""
    return float(max(on_rows_of(left, right).mean(), on_rows_of(right, left).mean()))


def _are_columns(left: LineBoxes, right: LineBoxes) -> bool:
    if not (len(left) and len(right)):
        return False
    sparse, dense = sorted((left, right), key=lambda side: side["prose"].sum())
    if sparse["prose"].sum() < 2:
        # A sidebar has its own line spacing, while prices and labels share their rows.
        return bool(
            dense["prose"].sum() >= 4
            and len(sparse) >= max(3, 0.3 * len(dense))
            and _side_by_side(left, right)
            and on_rows_of(sparse, dense).mean() < 0.7
        )
    if _fraction_on_shared_rows(left, right) < 0.85:
        return _side_by_side(left, right) or right["top"].min() < left["top"].min()
    both = np.concatenate([left, right])
    prose = both[both["prose"]]
    gutter = right["left"].min() - left["right"].max()
    long_lines = np.median(prose["words"]) >= 5
    narrow_gutter = gutter < 0.4 * np.median(prose["right"] - prose["left"])
    if len(prose) > 0.5 * len(both) and (long_lines or narrow_gutter):
        return True
    # A page's columns are as wide as one another, which a table's seldom are.
    narrow, wide = sorted(side["right"].max() - side["left"].min() for side in (left, right))
    return bool(len(prose) >= max(10, 0.8 * len(both)) and narrow > max(0.8 * wide, gutter))


def _side_by_side(left: LineBoxes, right: LineBoxes) -> bool:
    top = max(left["top"].min(), right["top"].min())
    return bool(top < min(left["bottom"].max(), right["bottom"].max()))


def _cut_around_insets(boxes: LineBoxes) -> list[LineBoxes] | None:
    """Part columns whose gutter is broken, as by a pull quote, which is then read after them."""
    best, most = None, 1
    for x in _gutter_places(boxes):
        left, right = boxes["right"] <= x, boxes["left"] >= x
        sides = boxes[left & boxes["prose"]], boxes[right & boxes["prose"]]
        if not all(len(side) for side in sides):
            continue
        top = max(side["top"].min() for side in sides)
        bottom = min(side["bottom"].max() for side in sides)
        in_band = (boxes["middle"] > top) & (boxes["middle"] < bottom)
        beside = min((in_band & side & boxes["prose"]).sum() for side in (left, right))
        if (support := beside - (in_band & ~left & ~right).sum()) > most:
            best, most = (left, right, top, bottom), support
    if best is None:
        return None
    left, right, top, bottom = best
    middle, crossing = boxes["middle"], ~left & ~right
    above = boxes["top"] < middle[crossing & (middle <= top)].max(initial=-np.inf)
    below = boxes["bottom"] > middle[crossing & (middle >= bottom)].min(initial=np.inf)
    body = ~above & ~below
    parts = [
        boxes[part] for part in (above, body & left, body & right, body & crossing, below & ~above)
    ]
    return parts if _are_columns(parts[1], parts[2]) else None
