"""Cut a page into regions that are each read row by row.

White space alone cannot tell two columns from a receipt, so a gutter counts only where prose
runs beside it. The gutter that runs beside the most lines is cut first.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ocrtet import Array
from ocrtet_ocr.layout.sheet import Sheet, bands_of, on_rows_of

_DISPLAY_TYPE = 1.2  # times the usual size


def regions_in_order(sheet: Sheet) -> list[Sheet]:
    regions: list[Sheet] = []
    pending = _without_margins(sheet)[::-1]
    while pending:
        region = pending.pop()
        parts = _cut(region) if _may_have_columns(region) else None
        if parts:
            pending += [part for part in reversed(parts) if len(part)]
        else:
            regions.append(region)
    return list(_with_display_type_last(regions, float(np.median(sheet["size"]))))


def _with_display_type_last(regions: list[Sheet], usual: float) -> Iterator[Sheet]:
    """Large type at the foot of a column heads nothing there, and waits for the other columns."""
    held: list[Sheet] = []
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


def _without_margins(sheet: Sheet) -> list[Sheet]:
    """Set a running head and foot apart, lest their ends join the columns under them."""
    usual = np.median(sheet["size"])
    head = sheet["middle"] < sheet["middle"][0] + 0.6 * usual
    foot = sheet["middle"] > sheet["middle"][-1] - 0.6 * usual
    if (head | foot).all():
        return [sheet]
    gaps = (
        sheet["top"][~head].min() - sheet["bottom"][head].max(),
        sheet["top"][foot].min() - sheet["bottom"][~foot].max(),
    )
    steps = np.diff(sheet["middle"][~head & ~foot])
    pitch = np.median(steps[steps > 0.5 * usual]) if (steps > 0.5 * usual).any() else 0
    for margin, gap in zip((head, foot), gaps, strict=True):
        margin &= gap > max(1.3 * usual, pitch) and sheet["size"][margin].min() < 1.15 * usual
    parts = [sheet[head], sheet[~head & ~foot], sheet[foot]]
    return [part for part in parts if len(part)] if _cut(parts[1]) else [sheet]


def _may_have_columns(sheet: Sheet) -> bool:
    prose = sheet[sheet["prose"]]
    return len(prose) >= 2 and (
        prose["right"].min() < sheet["left"].max() or prose["left"].max() > sheet["right"].min()
    )


def _cut(sheet: Sheet) -> list[Sheet] | None:
    bands, places = bands_of(sheet), _gutter_places(sheet)
    for x, first, last in _clear_runs(sheet, bands, places):
        run = (bands >= first) & (bands <= last)
        run = _without_tables(sheet, bands, run, x)
        left, right = sheet[run & (sheet["right"] <= x)], sheet[run & (sheet["right"] > x)]
        if _are_columns(left, right):
            above = bands < bands[run].min()
            return [sheet[above], left, right, sheet[~above & ~run]]
    for band in np.flatnonzero(np.bincount(bands, sheet["prose"]) >= 4):
        if parts := _cut_around_intruders(sheet[bands == band]):
            return [sheet[bands < band], *parts, sheet[bands > band]]
    return None


def _gutter_places(sheet: Sheet) -> Array:
    """Where a gutter may be: just outside either end of a line of prose."""
    prose = sheet[sheet["prose"]]
    if not len(prose):
        return np.empty(0)
    step = np.median(prose["size"]) / 4
    ends = np.append(np.ceil(prose["right"] / step), np.floor(prose["left"] / step))
    places = np.unique(ends) * step
    return np.asarray(places[(places > sheet["right"].min()) & (places < sheet["left"].max())])


def _clear_runs(sheet: Sheet, bands: Array, places: Array) -> Iterator[tuple[float, int, int]]:
    """Each place with its first and last band that no line crosses, the longest runs first."""
    crossings = np.zeros((len(places) + 1, bands.max() + 1), int)
    np.add.at(crossings, (np.searchsorted(places, sheet["left"], "right"), bands), 1)
    np.add.at(crossings, (np.searchsorted(places, sheet["right"]), bands), -1)
    clear = crossings.cumsum(axis=0)[:-1] <= 0
    edges = np.diff(clear.astype(int), axis=1, prepend=0, append=0)
    (place, first), (_, end) = np.nonzero(edges == 1), np.nonzero(edges == -1)
    lines = np.append(0, np.bincount(bands).cumsum())
    prose = np.append(0, np.bincount(bands, sheet["prose"]).cumsum())
    # Of equally long runs the middle one goes first, which keeps the cutting shallow.
    off_centre = np.abs(first + end - bands.max()) + np.abs(place - len(places) / 2) / 1e4
    for run in np.lexsort((off_centre, lines[first] - lines[end])):
        if prose[end[run]] - prose[first[run]] >= 2:
            yield places[place[run]], first[run], end[run] - 1


def _without_tables(sheet: Sheet, bands: Array, run: Array, x: float) -> Array:
    """Leave out a table above or below the columns that merely has a gap in line with theirs."""
    with_prose = bands[run & sheet["prose"]]
    for end in (run & (bands < with_prose.min()), run & (bands > with_prose.max())):
        left, right = sheet[end & (sheet["right"] <= x)], sheet[end & (sheet["right"] > x)]
        if min(len(left), len(right)) < 3:
            continue
        if min(on_rows_of(left, right).mean(), on_rows_of(right, left).mean()) > 0.8:
            run = run & ~end
    return run


def _row_share(left: Sheet, right: Sheet) -> float:
    """How much of the sparser side shares its rows with the other side."""
    return float(max(on_rows_of(left, right).mean(), on_rows_of(right, left).mean()))


def _are_columns(left: Sheet, right: Sheet) -> bool:
    if not (len(left) and len(right)):
        return False
    sparse, dense = sorted((left, right), key=lambda side: side["prose"].sum())
    if sparse["prose"].sum() < 2:
        # A sidebar keeps its own rhythm. Prices and labels keep to the rows that they belong to.
        return bool(
            dense["prose"].sum() >= 4
            and len(sparse) >= max(3, 0.3 * len(dense))
            and _side_by_side(left, right)
            and on_rows_of(sparse, dense).mean() < 0.7
        )
    if _row_share(left, right) < 0.85:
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


def _side_by_side(left: Sheet, right: Sheet) -> bool:
    top = max(left["top"].min(), right["top"].min())
    return bool(top < min(left["bottom"].max(), right["bottom"].max()))


def _cut_around_intruders(sheet: Sheet) -> list[Sheet] | None:
    """Part columns whose gutter is broken, as by a pull quote, which is then read after them."""
    best, most = None, 1
    for x in _gutter_places(sheet):
        left, right = sheet["right"] <= x, sheet["left"] >= x
        sides = sheet[left & sheet["prose"]], sheet[right & sheet["prose"]]
        if not all(len(side) for side in sides):
            continue
        top = max(side["top"].min() for side in sides)
        bottom = min(side["bottom"].max() for side in sides)
        level = (sheet["middle"] > top) & (sheet["middle"] < bottom)
        beside = min((level & side & sheet["prose"]).sum() for side in (left, right))
        if (support := beside - (level & ~left & ~right).sum()) > most:
            best, most = (left, right, top, bottom), support
    if best is None:
        return None
    left, right, top, bottom = best
    middle, crossing = sheet["middle"], ~left & ~right
    above = sheet["top"] < middle[crossing & (middle <= top)].max(initial=-np.inf)
    below = sheet["bottom"] > middle[crossing & (middle >= bottom)].min(initial=np.inf)
    body = ~above & ~below
    parts = [
        sheet[part] for part in (above, body & left, body & right, body & crossing, below & ~above)
    ]
    return parts if _are_columns(parts[1], parts[2]) else None
